"""A finished function as assembly text."""
