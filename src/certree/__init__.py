"""Decision trees that are provably optimal, better than greedy, or bound by rules.

The names in `__init__.pyi` are the public interface; the modules behind them are not. Each is
imported on first use, so that `certree --help` does not wait for scikit-learn.
"""

import lazy_loader

__version__ = "0.1.0"
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
