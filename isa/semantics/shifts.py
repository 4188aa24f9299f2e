"""SIMD shifts. Their amounts can reach and pass the width of a lane, which those of the primitives cannot."""

from isa.semantics.lanewise import Operation, blend, minimum, xtn
from isa.values import Value, where

Amount = Value | int


def shift_left(n: Value, amount: Amount) -> Value:
    if isinstance(amount, int):
        return n << amount
    return where(amount < n.bits, n << (amount & n.bits - 1), 0)


def shift_right(n: Value, amount: Amount) -> Value:
    if isinstance(amount, int):
        return n >> amount if amount < n.bits else n >> n.bits - 1 >> 1
    shifted = n >> minimum(amount, n.bits - 1)
    return shifted if n.is_signed else where(amount < n.bits, shifted, 0)


def round_right(n: Value, amount: Amount) -> Value:
    """Rounds halves up. The last bit shifted out is added afterwards, since adding a half first could overflow."""
    nearly = shift_right(n, amount - 1)
    return (nearly >> 1) + (nearly & 1)


def directions(m: Value) -> tuple[Value, Value, Value]:
    """A register's amount is its signed low byte. Gives whether that is negative, and the amounts left and right."""
    return m & 0x80 != 0, m.unsigned & 0xFF, -m.unsigned & 0xFF


def either_way(right_shift: Operation) -> Operation:
    """A shift by a register: left, or for a negative amount right."""

    def shift(n: Value, m: Value) -> Value:
        negative, left, right = directions(m)
        return where(negative, right_shift(n, right), shift_left(n, left))

    return shift


def narrowed(shift: Operation) -> Operation:
    return lambda n, amount: xtn(shift(n, amount))


def shll(n: Value, amount: int) -> Value:
    return n.widen() << amount


def sli(d: Value, n: Value, amount: int) -> Value:
    return blend(n.like(-1 << amount), n << amount, d)


def sri(d: Value, n: Value, amount: int) -> Value:
    return blend(n.like(n.highest >> amount), shift_right(n, amount), d)
