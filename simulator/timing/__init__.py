"""Counts the cycles of a trace on a core. `docs/timing.md` describes the model."""

from simulator.timing.in_order import CAUSES
from simulator.timing.timing import Account, Timing

__all__ = ["CAUSES", "Account", "Timing"]
