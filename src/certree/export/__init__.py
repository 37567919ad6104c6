"""One module per format; each takes a `Predictor`, which is a fitted model as plain data."""
