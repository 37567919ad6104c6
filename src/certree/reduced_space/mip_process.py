"""The solver's process. It reads a table and a first tree, and prints a line for each report."""

import json
import os
import pickle
import sys
import threading

from certree.reduced_space.formulation import Program
from certree.reduced_space.table import Cuts


def _report(cuts: Cuts | None, bound: int, n_nodes: int) -> None:
    print(json.dumps([cuts, bound, n_nodes]), flush=True)


def _end_with_the_parent() -> None:
    """Exits when standard input closes, which happens however the parent process ends."""
    os.read(sys.stdin.fileno(), 1)
    os._exit(1)


def _main() -> None:
    table, start = pickle.load(sys.stdin.buffer)
    threading.Thread(target=_end_with_the_parent, daemon=True).start()
    program = Program(table)
    program.start_from(start)
    program.solve(_report)


if __name__ == "__main__":
    _main()
