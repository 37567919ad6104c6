"""One module per format; each takes a plain tree, its columns and its classes or targets."""
