"""SVE's moves between lanes. Those that Advanced SIMD has too are in isa/semantics/vector.py."""

from collections.abc import Callable

from isa.semantics.lanewise import Operation
from isa.semantics.predicates import first_lanes, lane_numbers, lanes_before_first, lanes_through_last
from isa.semantics.vector import ext
from isa.values import Value, where


def reversed_lanes(n: Value) -> Value:
    return n.pick(reversed(range(n.lanes)))


def unpacked(half: int) -> Callable[[Value], Value]:
    """Extends the lanes of the low half, 0, or of the high half, 1."""
    return lambda n: n.pick(range(half * n.lanes // 2, (half + 1) * n.lanes // 2)).widen()


def insr(d: Value, scalar: Value) -> Value:
    return d.pick([d.lanes, *range(d.lanes - 1)], scalar.resize(d.bits))


def ext_or_first(n: Value, m: Value, first: int) -> Value:
    """A position past the end of the vector counts as 0."""
    return ext(n, m, first if first < n.lanes else 0)


def splice(active: Value, n: Value, m: Value) -> Value:
    """The lanes of n from the first active one to the last, and then those of m."""
    start = lanes_before_first(active)
    length = where(active.any(), lanes_through_last(active) - start, 0)
    numbers = lane_numbers(n.bits, n.lanes)
    head, tail = n.lookup(numbers + start.resize(n.bits)), m.lookup(numbers - length.resize(n.bits))
    return where(first_lanes(length, n.lanes, n.node.size), head, tail)


def _moved(n: Value, places: int) -> Value:
    """Toward the higher lanes, or the lower if negative. Zeros come in."""
    return n.pick((i - places if 0 <= i - places < n.lanes else n.lanes for i in range(n.lanes)), n.like(0))


def compact(active: Value, n: Value) -> Value:
    """Each active lane falls by the number of inactive ones below it, a power of two at a time. So none collide."""
    steps = [1 << power for power in range(n.lanes.bit_length() - 1)]
    gaps = (~active).resize(n.bits)
    for step in steps:
        gaps += _moved(gaps, step)
    n, gaps = where(active, n, 0), where(active, gaps, 0)
    for step in steps:
        falls = gaps & step != 0
        n, gaps = (where(falls, 0, each) | _moved(where(falls, each, 0), -step) for each in (n, gaps))
    return n


def lasta(active: Value, n: Value) -> Value:
    """The lane after the last active one. Both this and `lastb` wrap round."""
    return n.lookup(lanes_through_last(active) & n.lanes - 1)


def lastb(active: Value, n: Value) -> Value:
    return n.lookup(lanes_through_last(active) - 1 & n.lanes - 1)


def if_any_active(extract: Operation) -> Callable[[Value, Value, Value], Value]:
    """With no active lane, the destination stays, though a scalar is cut down to an element."""

    def choose(active: Value, d: Value, m: Value) -> Value:
        return where(active.any(), d.resize(m.bits).like(extract(active, m)), d.resize(m.bits))

    return choose
