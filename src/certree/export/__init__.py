"""One module per format; each takes a plain tree, column names and class labels."""
