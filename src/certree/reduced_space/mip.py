"""Solves the whole program in a process of its own, as SCIP heeds no stop within a long LP."""

import json
import os
import pickle
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress

from certree.errors import SolverError
from certree.problems.incumbent import Incumbent, Stop
from certree.reduced_space.table import Cut, Table
from certree.reduced_space.trees import Candidate, CartStartedMethod, counted

MOST_COEFFICIENTS = 5 * 10**6
_POLL_SECONDS = 0.01
_COMMAND = sys.executable, "-P", "-m", "certree.reduced_space.mip_process"


class MipMethod(CartStartedMethod):
    # Within its tolerances, SCIP may send a row the wrong way and prove a cost that no tree has.
    may_give_up = True

    def __init__(self, table: Table) -> None:
        super().__init__(table)
        size = table.n_rows * table.n_leaves * table.depth * (len(table.ranks) + 2)
        if size > MOST_COEFFICIENTS:
            raise ValueError(
                f'method="mip" takes at most {MOST_COEFFICIENTS:,} routing coefficients, and this '
                f'fit has {size:,}. Lower the depth, or use method="interval"'
            )
        self.statistics = {"nodes": 0}

    def improve(self, best: Incumbent[Candidate], stop: Stop) -> None:
        if stop.stopped or best.is_settled:
            return
        with tempfile.TemporaryFile() as complaints:
            process = subprocess.Popen(
                _COMMAND,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=complaints,
                env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
                start_new_session=True,  # a terminal's Ctrl-C is for this process alone
            )
            guard = threading.Thread(target=_end_on_stop, args=(process, stop), name="certree")
            guard.start()
            with suppress(BrokenPipeError), process:
                self._follow(process, best)
            guard.join()
            if process.returncode and not (stop.stopped or best.is_settled):
                complaints.seek(0)
                last_line = complaints.read().decode(errors="replace").strip().rpartition("\n")[2]
                raise SolverError(f"SCIP ended with code {process.returncode}. {last_line}".strip())

    def _follow(self, process: "subprocess.Popen[bytes]", best: Incumbent[Candidate]) -> None:
        assert process.stdin and process.stdout  # noqa: PT018
        pickle.dump((self.table, best.tree.cuts), process.stdin)
        process.stdin.flush()
        for line in process.stdout:
            if line.startswith(b"[") and line.endswith(b"\n"):
                found, bound, self.statistics["nodes"] = json.loads(line)
                cuts = {int(node): Cut(*cut) for node, cut in (found or {}).items()}
                best.update(counted(self.table, cuts) if cuts else best.tree, bound)


def _end_on_stop(process: "subprocess.Popen[bytes]", stop: Stop) -> None:
    while process.poll() is None and not stop.stopped:
        time.sleep(_POLL_SECONDS)
    process.kill()
