"""A cache of pipeline states: a trace segment that is met in the same state is not simulated again."""
