"""Typed, bounded settings: the one place where a default is written."""
