"""A model's way through a file, and through a database."""

import sqlite3
from contextlib import closing

import certree


def reloaded(model, tmp_path):
    model.save(tmp_path / "model.json")
    return certree.load(tmp_path / "model.json")


def run_sql(model, frame):
    with closing(sqlite3.connect(":memory:")) as database:
        frame.to_sql("data", database, index=False)
        return [label for (label,) in database.execute(f"SELECT {model.to_sql()} FROM data")]
