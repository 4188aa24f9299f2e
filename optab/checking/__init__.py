"""`optab check`: cases come from vector files or an expression, and `checker.py` runs and judges them."""
