"""One module per format; each takes a `Subject`, which is a fitted model as plain data."""
