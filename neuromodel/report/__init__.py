"""A run as one self-contained page. Plots take the results of measures."""
