"""Chooses the listing's rows and the diagram's instructions."""
