"""Operand classes. Each owns its text, range checks and bit fields, and how its value is read or written."""
