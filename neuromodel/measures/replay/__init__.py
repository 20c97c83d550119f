"""Finds replay in a recording, and measures how often the same method finds it where there is none."""
