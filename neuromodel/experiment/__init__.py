"""Runs a list of phases, step by step, with any agent."""
