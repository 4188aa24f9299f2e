"""How much of the floating point that FPCR asks for the host can do. Code is compiled apart for each mode."""

from enum import IntEnum

from simulator.execution.softfloat import DEFAULT_NAN, FLUSH, FLUSH_HALF


class Mode(IntEnum):
    DEFAULT = 0
    # Flush-to-zero and default-NaN change nothing until a NaN or a tiny number appears. Then the interpreter steps in.
    GUARDED = 1
    # Directed rounding changes any result, so the interpreter does all floating point.
    INTERPRETED = 2


def mode_of(fpcr: int) -> Mode:
    if fpcr & ~(DEFAULT_NAN | FLUSH | FLUSH_HALF):
        return Mode.INTERPRETED
    return Mode.GUARDED if fpcr else Mode.DEFAULT
