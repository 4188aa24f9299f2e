"""A small compiler from tensor expressions to AArch64 assembly text. `compiler.py` lists its stages."""
