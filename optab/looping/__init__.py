"""Times a loop body that has no program round it."""
