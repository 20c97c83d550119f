"""Learned policies f(state) = action (Methods 4 and 8). Using one needs only NumPy; training needs JAX."""
