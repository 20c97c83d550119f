"""Arenas, the objects in them, and paths through them."""
