import pytest


@pytest.fixture
def path(tmp_path):
    """Where a test keeps its checkpoint."""
    return tmp_path / "search.json"
