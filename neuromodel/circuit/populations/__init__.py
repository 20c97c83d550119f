"""One file for each population, with its equations at the top. `network.py` joins them."""
