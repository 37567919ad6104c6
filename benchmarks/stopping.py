"""How promptly a fit that cannot finish stops: noise of 200,000 rows by 20 features."""

import signal
import threading
import time
import warnings
from contextlib import suppress

import numpy as np
from common import Table, print_header, print_machine, print_row
from sklearn.exceptions import ConvergenceWarning
from sklearn.tree import DecisionTreeClassifier

from certree import DilemmaTreeClassifier, OptimalTreeClassifier

SECONDS = 2


def fit_until_ctrl_c(model, table: Table) -> None:
    timer = threading.Timer(SECONDS, signal.pthread_kill, [threading.get_ident(), signal.SIGINT])
    timer.start()
    with suppress(KeyboardInterrupt):
        model.fit(*table)
    timer.cancel()


def main() -> None:
    rng = np.random.default_rng(0)
    X, y = rng.random((200_000, 20)), rng.integers(2, size=200_000)
    warnings.simplefilter("ignore", ConvergenceWarning)
    signal.signal(signal.SIGINT, signal.default_int_handler)

    print_machine("scikit-learn")
    print_header("Fit", "Depth", "Seconds", "Errors")
    for depth in (4, 30):
        limited = OptimalTreeClassifier(depth, time_limit=SECONDS)
        for name, model in [
            ("CART, to its end", DecisionTreeClassifier(max_depth=depth, random_state=0)),
            (f"Optimal, `time_limit={SECONDS}`", limited),
            (f"Optimal, Ctrl-C after {SECONDS} s", OptimalTreeClassifier(depth)),
            (f"Dilemma, `time_limit={SECONDS}`", DilemmaTreeClassifier(depth, time_limit=SECONDS)),
            (f"Dilemma, Ctrl-C after {SECONDS} s", DilemmaTreeClassifier(depth)),
        ]:
            started = time.perf_counter()
            if "Ctrl-C" in name:
                fit_until_ctrl_c(model, (X, y))
            else:
                model.fit(X, y)
            seconds = time.perf_counter() - started
            print_row([name, depth, f"{seconds:.2f}", (model.predict(X) != y).sum()])


if __name__ == "__main__":
    main()
