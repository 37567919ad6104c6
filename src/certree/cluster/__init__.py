"""Runs a search's jobs on a dask.distributed cluster. It knows no trees."""
