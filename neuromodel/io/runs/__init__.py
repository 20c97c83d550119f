"""A run's HDF5 file. `docs/dataset.md` gives the layout."""
