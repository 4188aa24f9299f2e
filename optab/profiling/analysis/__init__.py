"""Finds a run's functions and loops."""
