"""A training set in the core's terms, and the coordinator that runs any method on it."""
