"""The exact search over threshold intervals."""
