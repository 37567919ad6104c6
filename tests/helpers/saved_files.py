"""Where the model files and checkpoints of earlier releases are kept."""

from pathlib import Path

FIXTURES = Path(__file__).parents[1] / "fixtures"
