"""Checks of the replay analysis on data whose truth is known."""
