"""A fitted model as plain data: trees, columns, targets and the result of the search."""
