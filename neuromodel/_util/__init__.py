"""Plumbing that knows nothing of the model."""
