"""SVE's steps by a number of elements."""

from collections.abc import Callable

from isa.semantics.integer import signed
from isa.semantics.predicates import count_true
from isa.semantics.saturating import qadd, qsub
from isa.values import Value

Step = Callable[[Value, Value], Value]


def uqinc(d: Value, count: Value) -> Value:
    return qadd(d, count)[0]


def uqdec(d: Value, count: Value) -> Value:
    return qsub(d, count)[0]


sqinc, sqdec = signed(uqinc), signed(uqdec)


def by_true_lanes(step: Step) -> Step:
    return lambda d, truths: step(d, count_true(truths).resize(d.bits))


def swapped(step: Step) -> Step:
    return lambda first, second: step(second, first)


def cntp(active: Value, n: Value) -> Value:
    return count_true(active & n)
