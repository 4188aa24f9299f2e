"""Operations that move data between lanes."""

from collections.abc import Callable
from operator import add

from isa.semantics.integer import reversed_elements
from isa.values import Value, where


def pairwise(operation: Callable[[Value, Value], Value]) -> Callable[..., Value]:
    """Combines neighbouring lanes of one operand, or of two laid end to end."""

    def combine(n: Value, m: Value | None = None) -> Value:
        count = n.lanes if m is None else 2 * n.lanes
        return operation(n.pick(range(0, count, 2), m), n.pick(range(1, count, 2), m))

    return combine


def across(operation: Callable[[Value, Value], Value]) -> Callable[[Value], Value]:
    """Combines all the lanes, as a tree of neighbours: the order in which the manual has a NaN come through."""

    def reduce(n: Value) -> Value:
        while n.lanes > 1:
            n = pairwise(operation)(n)
        return n

    return reduce


def long_total(n: Value) -> Value:
    return across(add)(n.widen())


def reversed_within(container: int) -> Callable[[Value], Value]:
    return lambda n: reversed_elements(n.bits, container)(n)


# `part` is 0 for the instruction whose name ends in 1, and 1 for the one that ends in 2.


def unzipped(part: int) -> Callable[[Value, Value], Value]:
    return lambda n, m: n.pick(range(part, 2 * n.lanes, 2), m)


def zipped(part: int) -> Callable[[Value, Value], Value]:
    return lambda n, m: n.pick([(part * n.lanes + i) // 2 + i % 2 * n.lanes for i in range(n.lanes)], m)


def transposed(part: int) -> Callable[[Value, Value], Value]:
    return lambda n, m: n.pick([i // 2 * 2 + part + i % 2 * n.lanes for i in range(n.lanes)], m)


def ext(n: Value, m: Value, first: int) -> Value:
    return n.pick(range(first, first + n.lanes), m)


def tbl(table: Value, indices: Value) -> Value:
    return table.lookup(indices)


def tbx(d: Value, table: Value, indices: Value) -> Value:
    return where(indices <= table.lanes - 1, table.lookup(indices), d)
