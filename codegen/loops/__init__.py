"""A graph as loop nests of instructions."""
