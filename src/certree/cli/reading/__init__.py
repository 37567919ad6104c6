"""From a data file, as people save it, to typed columns."""
