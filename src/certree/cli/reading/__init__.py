"""From a data file, as people save it, to typed columns."""

from certree.cli.reading.new_rows import NewRows, Wanted, read_new_rows
from certree.cli.reading.options import ReadOptions
from certree.cli.reading.rules_file import read_rules
from certree.cli.reading.training import TrainingTable, read_training_table

__all__ = [
    "NewRows",
    "ReadOptions",
    "TrainingTable",
    "Wanted",
    "read_new_rows",
    "read_rules",
    "read_training_table",
]
