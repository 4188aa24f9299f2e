"""Counts the cycles of a trace on a core. `docs/timing.md` describes the model."""
