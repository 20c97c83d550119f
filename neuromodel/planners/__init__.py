"""Replay planners: what an agent imagines doing."""
