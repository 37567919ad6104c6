"""How promptly a fit that cannot finish stops: noise of 200,000 rows by 20 features, depth 4."""

import signal
import threading
import time
import warnings

import numpy as np
from common import print_header, print_machine, print_row
from sklearn.exceptions import ConvergenceWarning
from sklearn.tree import DecisionTreeClassifier

from certree import OptimalTreeClassifier

SECONDS = 2


def main() -> None:
    rng = np.random.default_rng(0)
    X, y = rng.random((200_000, 20)), rng.integers(2, size=200_000)
    warnings.simplefilter("ignore", ConvergenceWarning)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    ctrl_c = threading.Timer(SECONDS, signal.pthread_kill, [threading.get_ident(), signal.SIGINT])
    runs = [
        ("CART, to its end", DecisionTreeClassifier(max_depth=4, random_state=0), None),
        (f"certree, `time_limit={SECONDS}`", OptimalTreeClassifier(4, time_limit=SECONDS), None),
        (f"certree, Ctrl-C after {SECONDS} s", OptimalTreeClassifier(4), ctrl_c),
    ]

    print_machine("scikit-learn")
    print_header("Fit", "Seconds", "Errors")
    for name, model, timer in runs:
        started = time.perf_counter()
        try:
            if timer:
                timer.start()
            model.fit(X, y)
        except KeyboardInterrupt:
            if not timer:
                raise
        seconds = time.perf_counter() - started
        print_row([name, f"{seconds:.2f}", (model.predict(X) != y).sum()])


if __name__ == "__main__":
    main()
