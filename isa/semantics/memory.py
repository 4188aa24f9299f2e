"""What atomic and structure accesses do to the data that they move."""

from collections.abc import Callable

from isa.values import Value, concatenate, constant, where

UNTAGGED = (1 << 56) - 1  # The bits of an address that count. Linux has the processor ignore the top byte.


def zero() -> Value:
    return constant(0, 64)


def store_exclusive(*operands: Value) -> tuple[Value, list[Value]]:
    """The status, which is 0 for success, and the data."""
    *data, reserved = operands
    return ~reserved, data


def fetch_and(operation: Callable[[Value, Value], Value]) -> Callable[[Value, Value], tuple[Value, Value]]:
    """The register gets what memory held, and memory gets `operation(old, s)`."""
    return lambda s, old: (old, operation(old, s))


def compare_and_swap(expected: Value, desired: Value, old: Value) -> tuple[Value, Value]:
    return old, where(old == expected, desired, old)


def compare_and_swap_pair(s: Value, s2: Value, t: Value, t2: Value, old: list[Value]) -> list[Value | list[Value]]:
    same = (old[0] == s) & (old[1] == s2)
    return [*old, [where(same, t, old[0]), where(same, t2, old[1])]]


def deinterleave(pieces: list[Value]) -> list[Value]:
    """From consecutive pieces of an array of structures to one vector for each member."""
    whole = concatenate(*pieces)
    return [whole.pick(range(member, whole.lanes, len(pieces))) for member in range(len(pieces))]


def interleave(members: list[Value]) -> list[Value]:
    whole, lanes = concatenate(*members), members[0].lanes
    order = [member * lanes + lane for lane in range(lanes) for member in range(len(members))]
    return [whole.pick(order[start : start + lanes]) for start in range(0, whole.lanes, lanes)]
