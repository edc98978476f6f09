"""The two jobs that are not sequential, on Dask: keyed logs, and several learners on one log."""
