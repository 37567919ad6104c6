"""From settings and a training set to a tree: which problem, and which method."""
