"""Runs a grid of settings and seeds on Dask, and gathers the results. `docs/sweeps.md` is the manual."""
