"""Runs, a lab's recordings, and exports."""
