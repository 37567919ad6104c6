"""Searches whose jobs come back late, twice or never, on a made-up link with its own clock."""

import heapq
import itertools
import pickle
import random

import pytest
from class_problems import NAMES, make_case
from clusters import assert_proven, long_case
from regression_problems import NAMES as REGRESSIONS
from regression_problems import regression_case
from sweeps import sweep

from certree import _core
from certree.cluster.dispatcher import Answer, Dispatcher
from certree.solve import searches

pytestmark = pytest.mark.filterwarnings("ignore:The cluster had no workers")


class UnreliableLink:
    is_sending_table = False

    def __init__(self, recipe, n_threads, share_lost):
        self.n_threads, self._share_lost = n_threads, share_lost
        self._run, self._random = recipe(_core.StopSignal()), random.Random(n_threads)
        self._time, self._due, self._order = 0.0, [], itertools.count()

    def now(self):
        return self._time

    def send(self, requests):
        draw = self._random
        for number, jobs, _ in requests:
            if draw.random() < self._share_lost:
                if said := draw.choice([None, "lost", "killed"]):
                    self._say(1, number, said)
                continue
            if draw.random() < 0.1:
                self._say(0.05, number, "stuck")
            jobs = pickle.loads(pickle.dumps(jobs[: draw.choice([1, len(jobs), len(jobs)])]))
            answer = Answer(list(map(self._run, jobs)), [draw.choice([0.01, 0.3])] * len(jobs))
            for _ in range(draw.choice([1, 1, 2])):
                self._say(draw.choice([0.1, 0.1, 0.1, 30]) * draw.random(), number, answer)

    def _say(self, delay, *news):
        heapq.heappush(self._due, (self._time + delay, next(self._order), news))

    def receive(self, seconds):
        self._time += 10 * seconds  # so that the long waits take few turns
        if self._due and self._due[0][0] <= self._time:
            return heapq.heappop(self._due)[2]
        return None

    def close(self):
        pass


def fit(case, n_threads, share_lost, monkeypatch):
    def connect(address, recipe, seconds):
        return Dispatcher(UnreliableLink(recipe, n_threads, share_lost), recipe)

    monkeypatch.setattr(searches, "connect", connect)
    result = case.estimator(scheduler="made-up").fit(case.X, case.y, case.sample_weight).result_
    assert_proven(result, case)
    return result.statistics


@sweep("name", NAMES[::3])
def test_classification(name, monkeypatch, divide_all):
    for n_threads in 2, 50:
        fit(make_case(name), n_threads, 0.2, monkeypatch)


@sweep("name", REGRESSIONS[::5])
def test_regression(name, monkeypatch):
    for n_threads in 2, 50:
        fit(regression_case(name), n_threads, 0.2, monkeypatch)


@pytest.mark.parametrize("n_threads", [2, 50])
def test_a_long_search_sends_jobs_again(n_threads, monkeypatch):
    counts = fit(long_case(), n_threads, 0.2, monkeypatch)
    assert counts["cluster_jobs"] > counts["resent_jobs"] / 10 > 0


def test_a_search_ends_though_no_job_ever_comes_back(monkeypatch):
    counts = fit(make_case("medium-1"), 2, 1, monkeypatch)
    assert counts["cluster_jobs"] == 0 < counts["local_jobs"]
