"""Counts the cycles of a trace on a core. `docs/timing.md` describes the model."""

from simulator.timing.model import CAUSES
from simulator.timing.timing import Account, Timing

__all__ = ["CAUSES", "Account", "Timing"]
