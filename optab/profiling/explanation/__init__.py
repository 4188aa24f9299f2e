"""Finds the largest costs, and says what causes them."""
