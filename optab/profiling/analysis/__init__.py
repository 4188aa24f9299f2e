"""Finds a run's functions and loops, and makes its profile."""
