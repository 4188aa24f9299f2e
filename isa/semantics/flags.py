"""NZCV, as one four-bit value. A few primitives make and test it, so that an engine can put off computing it."""

from collections.abc import Callable

from isa.primitives import Primitive
from isa.values import Node, Value, constant

N, Z, C, V = 8, 4, 2, 1


def add_flags(n: Value, m: Value | int) -> Value:
    return n.unsigned.apply(Primitive.ADDFLAGS, m, bits=4)


def sub_flags(n: Value, m: Value | int) -> Value:
    return n.unsigned.apply(Primitive.SUBFLAGS, m, bits=4)


def holds(flags: Value, condition: int) -> Value:
    return Value(Node(Primitive.HOLDS, (flags.node,), 1, 1, condition))


def carry(flags: Value) -> Value:
    return holds(flags, 0b0010)


def pack_flags(n: Value, z: Value, c: Value, v: Value) -> Value:
    return n.resize(4) << 3 | z.resize(4) << 2 | c.resize(4) << 1 | v.resize(4)


def rmif(n: Value, shift: int, mask: int, flags: Value) -> Value:
    return flags ^ (flags ^ n.rotate_right(shift).resize(4)) & mask


def setf(bits: int) -> Callable[[Value, Value], Value]:
    """The flags of a narrow sum that was computed in 32 bits. C stays."""

    def narrow_flags(n: Value, flags: Value) -> Value:
        low = n.resize(bits)
        return pack_flags(low.signed < 0, low == 0, carry(flags), (n ^ n >> 1) & 1 << bits - 1 != 0)

    return narrow_flags


def axflag(flags: Value) -> Value:
    """From the flags of Arm's floating-point comparison to x86's, where unordered sets Z."""
    return (flags | flags << 2) & Z | flags & ~(flags << 1) & C


def xaflag(flags: Value) -> Value:
    z, c = flags & Z != 0, carry(flags)
    return pack_flags(~c & ~z, z & c, c | z, ~c & z)


def succeed(number: Value) -> tuple[Value, Value]:
    """A random number comes with clear flags, which say that it is a good one."""
    return number, constant(0, 4)


def truth_table(condition: int) -> int:
    """Bit i says whether the condition holds when NZCV is i."""
    table = 0
    for flags in range(16):
        n, z, c, v = (bool(flags & flag) for flag in (N, Z, C, V))
        even = (z, c, n, v, c and not z, n == v, n == v and not z, True)[condition >> 1]
        table |= (even != (condition & 1 and condition < 15)) << flags
    return table
