"""A profile for a terminal or a browser."""
