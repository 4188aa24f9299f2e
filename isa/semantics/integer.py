"""Integer arithmetic, logic and bit manipulation."""

from collections.abc import Callable
from typing import Any, TypeVar

from isa.arguments import ELEMENT_BITS
from isa.semantics.flags import add_flags, carry, pack_flags, sub_flags
from isa.values import Value, where

T = TypeVar("T")
Flagged = tuple[Value, Value]  # A result and its NZCV.


def copy(value: T) -> T:
    return value


def both(first: Value, second: Value) -> list[Value]:
    return [first, second]


def nothing(*_: object) -> None:
    return None


def _as_signed(operand: Any) -> Any:
    if isinstance(operand, list):
        return [value.signed for value in operand]
    return operand.signed if isinstance(operand, Value) else operand


def signed(function: Callable[..., T]) -> Callable[..., T]:
    """The same operation, on operands taken as signed."""
    return lambda *operands: function(*map(_as_signed, operands))


def adds(n: Value, m: Value) -> Flagged:
    return n + m, add_flags(n, m)


def subs(n: Value, m: Value) -> Flagged:
    return n - m, sub_flags(n, m)


def ands(n: Value, m: Value) -> Flagged:
    # Adding zero sets N and Z from the value, and clears C and V.
    result = n & m
    return result, add_flags(result, 0)


def adc(n: Value, m: Value, flags: Value) -> Value:
    return n + m + carry(flags).resize(n.bits)


def adcs(n: Value, m: Value, flags: Value) -> Flagged:
    partial = n + m
    total = partial + carry(flags).resize(n.bits)
    overflow = ((total ^ n) & (total ^ m)).signed < 0
    return total, pack_flags(total.signed < 0, total == 0, (partial < n) | (total < partial), overflow)


def ccmp(n: Value, m: Value | int, otherwise: int, condition: Value) -> Value:
    return where(condition, sub_flags(n, m), otherwise)


def ccmn(n: Value, m: Value | int, otherwise: int, condition: Value) -> Value:
    return where(condition, add_flags(n, m), otherwise)


def select(change: Callable[[Value], Value]) -> Callable[[Value, Value, Value], Value]:
    """The first operand if the condition holds, else the second after `change`."""
    return lambda n, m, condition: where(condition, n, change(m))


def movk(d: Value, placed: tuple[int, int]) -> Value:
    halfword, position = placed
    return d & ~(0xFFFF << position) | halfword << position


def shift(value: Value, how: str, amount: Value | int) -> Value:
    if how == "ror":
        return value.rotate_right(amount)
    return value << amount if how == "lsl" else ((value.signed if how == "asr" else value) >> amount).unsigned


def shift_by_register(how: str) -> Callable[[Value, Value], Value]:
    return lambda n, m: shift(n, how, m & n.bits - 1)


def extend(value: Value, how: str) -> Value:
    """uxtb to sxtx, within the value's own width."""
    low = value.resize(min((ELEMENT_BITS | {"w": 32, "x": 64})[how[-1]], value.bits))
    return (low.signed if how[0] == "s" else low).resize(value.bits).unsigned


def bitfield(n: Value, immr: int, imms: int) -> Value:
    """Bits imms to 0 of n, extended, and then moved down by immr or up by bits - immr."""
    spare = n.bits - 1 - imms
    if imms >= immr:
        return n << spare >> spare + immr
    return n << spare >> immr - imms - 1


def bfm(d: Value, n: Value, immr: int, imms: int) -> Value:
    field = (1 << imms + 1) - 1
    replaced = field >> immr if imms >= immr else field << n.bits - immr
    return d & ~replaced | bitfield(n, immr, imms)


def extr(n: Value, m: Value, position: int) -> Value:
    return m >> position | n << n.bits - position if position else m


def reversed_elements(element: int, container: int = 0) -> Callable[[Value], Value]:
    """Reverses the order of the elements within each container, which by default is the whole value."""

    def reverse(n: Value) -> Value:
        elements = n.as_lanes(element)
        last = (container or n.bits) // element - 1
        return elements.pick(i ^ last for i in range(elements.lanes)).as_lanes(n.bits)

    return reverse


def cls(n: Value) -> Value:
    return (n ^ n.signed >> 1).leading_zeros() - 1


def madd(n: Value, m: Value, a: Value) -> Value:
    product = n.resize(a.bits) * m.resize(a.bits)
    return product if a.known == 0 else a + product


def msub(n: Value, m: Value, a: Value) -> Value:
    return a - n.resize(a.bits) * m.resize(a.bits)


def mulh(n: Value, m: Value) -> Value:
    return (n.widen() * m.widen() >> n.bits).resize(n.bits)


def udiv(n: Value, m: Value) -> Value:
    # Both arms of `where` are evaluated, and the host traps on x/0.
    zero = m == 0
    return where(zero, 0, n.quotient(where(zero, 1, m)))


def sdiv(n: Value, m: Value) -> Value:
    # The host traps on MIN/-1 too. For a divisor of 0 or -1, the product is the answer.
    trivial = m + 1 <= 1
    return where(trivial, n * m, n.signed.quotient(where(trivial, 1, m)))
