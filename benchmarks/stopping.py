"""How promptly a fit that cannot finish stops: noise of 200,000 rows by 20 features."""

import signal
import threading
import warnings
from contextlib import suppress
from functools import partial

import numpy as np
from harness import Table, count_errors, run, seconds_of
from sklearn.exceptions import ConvergenceWarning
from sklearn.tree import DecisionTreeClassifier

from certree import DilemmaTreeClassifier, OptimalTreeClassifier

SECONDS = 2


def fit_until_ctrl_c(model, X: np.ndarray, y: np.ndarray) -> None:
    timer = threading.Timer(SECONDS, signal.pthread_kill, [threading.get_ident(), signal.SIGINT])
    timer.start()
    with suppress(KeyboardInterrupt):
        model.fit(X, y)
    timer.cancel()


def main() -> None:
    rng = np.random.default_rng(0)
    X, y = rng.random((200_000, 20)), rng.integers(2, size=200_000)
    warnings.simplefilter("ignore", ConvergenceWarning)
    signal.signal(signal.SIGINT, signal.default_int_handler)

    table = Table("Fit", {"Depth": "", "Seconds": ".2f", "Errors": ""})
    for depth in (4, 30):
        limited = OptimalTreeClassifier(depth, time_limit=SECONDS)
        for name, model in [
            ("CART, to its end", DecisionTreeClassifier(max_depth=depth, random_state=0)),
            (f"Optimal, `time_limit={SECONDS}`", limited),
            (f"Optimal, Ctrl-C after {SECONDS} s", OptimalTreeClassifier(depth)),
            (f"Dilemma, `time_limit={SECONDS}`", DilemmaTreeClassifier(depth, time_limit=SECONDS)),
            (f"Dilemma, Ctrl-C after {SECONDS} s", DilemmaTreeClassifier(depth)),
        ]:
            fit = partial(fit_until_ctrl_c, model) if "Ctrl-C" in name else model.fit
            table.add(name, depth, seconds_of(fit, X, y), count_errors(model, (X, y)))


if __name__ == "__main__":
    run(main, "scikit-learn")
