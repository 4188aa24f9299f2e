"""BFloat16, whose numbers are the top halves of singles."""

from isa.primitives import Primitive
from isa.semantics.floating import fcvt, fmla
from isa.values import Value

bfcvt = fcvt(16, half="bfloat")


def bfmlal(a: Value, n: Value, m: Value) -> Value:
    return fmla(a, n.widen() << 16, m.widen() << 16)


def bfdot(a: Value, n: Value, m: Value) -> Value:
    """Each lane gains the products of its two pairs of elements."""
    return a.apply(Primitive.BFDOT, n.as_lanes(32), m.as_lanes(32))


def bfmmla(a: Value, n: Value, m: Value) -> Value:
    """In each 128 bits, the 2 by 2 matrix a gains the product of n, which is 2 by 4, and of m transposed."""
    rows, columns, lanes = n.as_lanes(32), m.as_lanes(32), range(a.lanes)
    for pair in (0, 1):
        a = bfdot(a, rows.pick(i & ~1 | pair for i in lanes), columns.pick(i & ~3 | i % 2 * 2 | pair for i in lanes))
    return a
