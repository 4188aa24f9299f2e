"""What instructions compute, as pure functions of symbolic values: no registers, and no engine."""
