import pytest
from threadpoolctl import threadpool_limits


@pytest.fixture(autouse=True, scope="session")
def _one_blas_thread():
    """The oracle's matrix products are small, and idle BLAS threads spin."""
    with threadpool_limits(1):
        yield
