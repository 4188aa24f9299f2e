"""The integer operations that SVE has and Advanced SIMD lacks."""

from collections.abc import Callable
from operator import add
from typing import TypeVar

from isa.semantics.integer import extend
from isa.semantics.lanewise import Operation, absolute, maximum, minimum, pair_sums
from isa.semantics.saturating import Saturating
from isa.semantics.shifts import Amount, shift_right
from isa.semantics.vector import transposed
from isa.values import Value, where

T = TypeVar("T")


def swapped(operation: Callable[[Value, Value], T]) -> Callable[[Value, Value], T]:
    return lambda n, m: operation(m, n)


def no_qc(operation: Saturating) -> Operation:
    """SVE saturates without setting FPSR.QC."""
    return lambda *operands: operation(*operands)[0]


def extended(how: str) -> Operation:
    return lambda n: extend(n, how)


def index(first: Value | int, step: Value | int, numbers: Value) -> Value:
    first, step = (each if isinstance(each, int) else each.resize(numbers.bits) for each in (first, step))
    return numbers * step + first


# Shifts


def asr(n: Value, amount: Amount) -> Value:
    return shift_right(n.signed, amount)


def asrd(n: Value, amount: int) -> Value:
    """Rounds toward zero, as a division does."""
    size = shift_right(absolute(n), amount)
    return where(n.signed < 0, -size, size)


def by_wide(shift: Operation) -> Operation:
    """Each 64-bit amount serves all the elements that lie beside it."""

    def shift_all(n: Value, amounts: Value) -> Value:
        limited = minimum(amounts, n.bits).as_lanes(n.bits)
        return shift(n, limited.pick(i - i % (64 // n.bits) for i in range(n.lanes)))

    return shift_all


def by_element(shift: Callable[[Value, Value], T]) -> Callable[[Value, Value], T]:
    """SVE2 heeds the whole of a signed amount, where Advanced SIMD's shifts see only its low byte."""
    return lambda n, m: shift(n, minimum(maximum(m.signed, -128), 127))


def xar(n: Value, m: Value, amount: int) -> Value:
    return (n ^ m).rotate_right(amount % n.bits)


# Pairs of lanes. `part` is 0 for the bottom, or even, lane of each pair, and 1 for the top.


def interleaved_pairs(operation: Operation) -> Operation:
    """The even lanes combine the pairs of n, and the odd lanes those of m."""
    return lambda n, m: operation(transposed(0)(n, m), transposed(1)(n, m))


def eor_into(part: int) -> Operation:
    """One lane of each pair becomes that lane of n with the other lane of m."""

    def eor(d: Value, n: Value, m: Value) -> Value:
        crossed = n ^ m.pick(i ^ 1 for i in range(m.lanes))
        return d.pick([i + d.lanes * (i % 2 == part) for i in range(d.lanes)], crossed)

    return eor


def adcl(part: int, inverted: bool = False) -> Operation:
    """Each pair is a sum, then its carry. It adds d's bottom lane, one of n's, and the low bit of m's top lane."""

    def add_with_carry(d: Value, n: Value, m: Value) -> Value:
        addend = transposed(part)(n, n)
        partial = d + (~addend if inverted else addend)
        total = partial + (transposed(1)(m, m) & 1)
        return transposed(0)(total, ((partial < d) | (total < partial)).resize(d.bits))

    return add_with_carry


# Reductions of the active lanes


def _folded(operation: Operation, n: Value) -> Value:
    """Halves are cheaper than neighbours for a host to combine, and to integers the order is all the same."""
    while n.lanes > 1:
        n = operation(n.pick(range(n.lanes // 2)), n.pick(range(n.lanes // 2, n.lanes)))
    return n


def addv(active: Value, n: Value) -> Value:
    n = where(active, n, 0)
    while n.bits < 64:
        n = pair_sums(n)
    return _folded(add, n)


def maxv(active: Value, n: Value) -> Value:
    return _folded(maximum, where(active, n, n.lowest))


def minv(active: Value, n: Value) -> Value:
    return _folded(minimum, where(active, n, n.highest))


def bitwise_across(operation: Operation, neutral: int) -> Operation:
    return lambda active, n: _folded(operation, where(active, n, neutral))


# Histograms


def histcnt(active: Value, n: Value, m: Value) -> Value:
    """How many of m's active lanes, up to and including its own, equal each lane of n."""
    weights, count = active.resize(n.bits), n.like(0)
    for distance in range(n.lanes):
        earlier = [i - distance if i >= distance else n.lanes for i in range(n.lanes)]
        count += where(n == m.pick(earlier, m.like(0)), weights.pick(earlier, weights.like(0)), 0)
    return count


def histseg(n: Value, m: Value) -> Value:
    """How many of m's bytes in the same 128-bit segment equal each byte of n."""
    count = n.like(0)
    for place in range(16):
        count += (n == m.pick(i & ~15 | place for i in range(m.lanes))).resize(8)
    return count
