"""NZCV, as one four-bit value. A few primitives make and test it, so that an engine can put off computing it."""

from isa.primitives import Primitive
from isa.values import Node, Value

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


def truth_table(condition: int) -> int:
    """Bit i says whether the condition holds when NZCV is i."""
    table = 0
    for flags in range(16):
        n, z, c, v = (bool(flags & flag) for flag in (N, Z, C, V))
        even = (z, c, n, v, c and not z, n == v, n == v and not z, True)[condition >> 1]
        table |= (even != (condition & 1 and condition < 15)) << flags
    return table
