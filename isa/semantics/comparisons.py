"""SVE's integer comparisons, of vectors and of a loop's scalars."""

from collections.abc import Callable
from functools import reduce
from operator import or_

from isa.semantics.flags import C, N, V, Z, carry
from isa.semantics.lanewise import Operation, distance
from isa.values import Value, constant, where

_EVERY_LANE = -1  # As a count, more than any vector has.


def against_wide(test: Operation) -> Operation:
    """Compares each lane with the 64-bit one that it lies in. A number too wide for it is past all values alike."""

    def compare(n: Value, m: Value) -> Value:
        def spread(truths: Value) -> Value:
            return truths.signed.resize(m.bits).as_lanes(n.bits) < 0

        low = m.as_lanes(n.bits).pick(i - i % (m.bits // n.bits) for i in range(n.lanes))
        fits = m.resize(n.bits).resize(m.bits) == m
        return where(spread(fits), test(n, low), spread(test(m.like(0), m)))

    return compare


def match(n: Value, m: Value) -> Value:
    """Whether a lane's value is anywhere in the same 128 bits of m."""
    segment = 128 // n.bits
    return reduce(or_, (n == m.pick(i ^ other for i in range(m.lanes)) for other in range(segment)))


# Each of the next four gives the number of true lanes, which may be more than there are.


def steps_below(n: Value, limit: Value) -> Value:
    return where(n < limit, limit - n, 0).unsigned


def steps_through(n: Value, limit: Value) -> Value:
    """A counter wraps round, and so never passes the end of its range."""
    return _steps_between(n, limit, endless=limit == limit.highest)


def steps_above(n: Value, limit: Value) -> Value:
    return steps_below(limit, n)


def steps_down_through(n: Value, limit: Value) -> Value:
    return _steps_between(limit, n, endless=limit == limit.lowest)


def _steps_between(low: Value, high: Value, endless: Value) -> Value:
    return where(endless, _EVERY_LANE, where(low <= high, high - low + 1, 0)).unsigned


def whilewr(n: Value, m: Value, element_bytes: int) -> Value:
    return _free_of_conflict(steps_below(n, m), element_bytes)


def whilerw(n: Value, m: Value, element_bytes: int) -> Value:
    return _free_of_conflict(distance(n, m), element_bytes)


def _free_of_conflict(gap: Value, element_bytes: int) -> Value:
    """How many elements can be done at once, when two addresses are this far apart."""
    return where(gap < element_bytes, _EVERY_LANE, gap >> element_bytes.bit_length() - 1)


def terminating(test: Operation) -> Callable[[Value, Value, Value], Value]:
    """N says that the test ends the loop, and V that the lanes have run out."""

    def flags(n: Value, m: Value, before: Value) -> Value:
        return before & (Z | C) | where(test(n, m), N, where(carry(before), 0, constant(V, 4)))

    return flags
