"""The operand classes of SVE."""
