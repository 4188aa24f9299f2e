"""What compiled code assumes of the guest. Code is compiled apart for each mode."""

from enum import IntEnum
from functools import cache
from typing import NamedTuple

from simulator.execution.softfloat import DEFAULT_NAN, FLUSH, FLUSH_HALF


class Floating(IntEnum):
    """How much of the floating point that FPCR asks for the host can do."""

    DEFAULT = 0
    # Flush-to-zero and default-NaN change nothing until a NaN or a tiny number appears. Then the interpreter steps in.
    GUARDED = 1
    # Directed rounding changes any result, so the interpreter does all floating point.
    INTERPRETED = 2


class Mode(NamedTuple):
    floating: Floating
    tagged: bool  # Whether addresses lose their top byte before they are checked. Otherwise one with a tag fails.


@cache
def mode_of(fpcr: int, tagged: bool) -> Mode:
    if fpcr & ~(DEFAULT_NAN | FLUSH | FLUSH_HALF):
        return Mode(Floating.INTERPRETED, tagged)
    return Mode(Floating.GUARDED if fpcr else Floating.DEFAULT, tagged)
