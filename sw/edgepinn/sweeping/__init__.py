"""Grids of fits and quantizations, run on Dask and judged on samples that they never saw."""
