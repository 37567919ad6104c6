"""A model's way through a file, and through the programs that run its exports."""

import sqlite3
from contextlib import closing

import numpy as np
import pandas as pd

import certree


def reloaded(model, tmp_path):
    model.save(tmp_path / "model.json")
    return certree.load(tmp_path / "model.json")


def _answers(rows):
    return [row[0] if len(row) == 1 else list(row) for row in rows]


def run_sql(model, frame):
    with closing(sqlite3.connect(":memory:")) as database:
        frame.to_sql("data", database, index=False)
        return _answers(database.execute(f"SELECT {model.to_sql()} FROM data"))


def run_duckdb(model, frame):
    import duckdb

    with duckdb.connect(config={"threads": 1, "autoinstall_known_extensions": False}) as database:
        database.register("data", frame)
        return _answers(database.execute(f"SELECT {model.to_sql()} FROM data").fetchall())


def function_of(source):
    scope = {}
    exec(source, scope)
    assert scope.keys() == {"__builtins__", "predict"}
    return scope["predict"]


def run_python(model, frame):
    answers = map(function_of(model.to_python()), frame.to_dict("records"))
    return [list(answer) if isinstance(answer, tuple) else answer for answer in answers]


def run_onnx(graph, frame):
    """Feeds it as the manual says."""
    import onnxruntime

    session = onnxruntime.InferenceSession(graph, providers=["CPUExecutionProvider"])
    inputs = session.get_inputs()
    if [one.name for one in inputs] == ["X"]:
        return session.run(None, {"X": frame.to_numpy(np.float64, na_value=np.nan)})
    tensors = {}
    for one, (_, column) in zip(inputs, frame.items(), strict=True):
        if one.type == "tensor(string)":
            values = column.astype(object).fillna("").to_numpy(object)
        elif one.type == "tensor(int64)":
            times = pd.to_datetime(column, utc=True).dt.tz_localize(None)
            values = times.to_numpy("datetime64[us]").view(np.int64)
        else:
            values = column.to_numpy(np.float64, na_value=np.nan)
        tensors[one.name] = values.reshape(-1, 1)
    return session.run(None, tensors)


def onnx_outputs(model, frame):
    import onnx

    graph = model.to_onnx()
    onnx.checker.check_model(graph, full_check=True)
    return run_onnx(graph.SerializeToString(), frame)
