"""The fewest cycles that an iteration of a loop can take, by its dependencies, its pipes and the core's width."""
