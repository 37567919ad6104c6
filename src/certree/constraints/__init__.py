"""Rules about predictions, the sets that they allow, and the best point in such a set."""
