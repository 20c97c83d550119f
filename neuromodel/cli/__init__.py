"""The ``neuromodel`` command."""
