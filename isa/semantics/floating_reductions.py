"""SVE's floating-point reductions, in which only the active lanes count."""

from collections.abc import Callable
from math import inf, nan

from isa.semantics.floating import (
    FRACTION_BITS,
    Binary,
    fabs,
    fadd,
    float_like,
    fmax,
    fmaxnm,
    fmin,
    fminnm,
    fneg,
    fsub,
    infinity_like,
)
from isa.semantics.vector import across
from isa.values import Value, where


def _as_tree(operation: Binary, inactive: float) -> Callable[[Value, Value], Value]:
    return lambda active, n: across(operation)(where(active, n, float_like(n, inactive)))


faddv = _as_tree(fadd, 0.0)
fmaxv, fminv = _as_tree(fmax, -inf), _as_tree(fmin, inf)
fmaxnmv, fminnmv = _as_tree(fmaxnm, nan), _as_tree(fminnm, nan)


def fadda(active: Value, start: Value, m: Value) -> Value:
    """Adds the lanes in order. An inactive one adds the zero that changes no sum, which keeps the graph one chain."""
    one, mask = float_like(start, 1.0), active.joined()
    neutral = fneg(fsub(one, one))  # It is -0, except when rounding down.
    # Adding it makes a signalling start quiet too early, so a NaN in the first active lane is then left out.
    signals = fabs(start) - infinity_like(start) - 1 < (1 << FRACTION_BITS[start.bits] - 1) - 1
    beaten = (mask & -mask & signals.signed.resize(mask.bits)).as_lanes(1)
    is_nan = fabs(m) > infinity_like(m)
    addends = where(active & ~(beaten & is_nan), m, neutral)
    total = where(mask != 0, start, 0)
    for lane in range(m.lanes):
        total = fadd(total, addends.lane(lane))
    return where(mask != 0, total, start)
