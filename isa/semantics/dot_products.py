"""Integer dot products and matrix products. Each operand is signed or unsigned in its own right."""

from operator import add

from isa.semantics.lanewise import Operation, parted
from isa.semantics.vector import pairwise
from isa.values import Value


def signed_first(product: Operation) -> Operation:
    return lambda n, m: product(n.signed, m)


def signed_second(product: Operation) -> Operation:
    return lambda n, m: product(n, m.signed)


def pair_products(n: Value, m: Value) -> Value:
    """The sums of neighbouring signed products, at twice the width."""
    if n.bits == 16:  # LLVM makes one x86 instruction, pmaddwd, of just this graph.
        return pairwise(add)(n.signed.widen() * m.signed.widen())
    (n_even, n_odd), (m_even, m_odd) = parted(n.signed), parted(m.signed)
    return n_even * m_even + n_odd * m_odd


def dot(n: Value, m: Value) -> Value:
    """Each lane, of four times the width, is the sum of the products of its four pairs of elements."""
    (n_even, n_odd), (m_even, m_odd) = parted(n), parted(m)
    return pair_products(n_even, m_even) + pair_products(n_odd, m_odd)


def _quads(n: Value, order: tuple[int, ...]) -> Value:
    """The four groups of four bytes in each 128-bit segment, rearranged."""
    quads = n.as_lanes(32)
    return quads.pick(i & ~3 | order[i & 3] for i in range(quads.lanes)).as_lanes(8)


def mmla(n: Value, m: Value) -> Value:
    """In each 128-bit segment, the 2 by 2 dot products of n's two rows of eight bytes with m's."""
    return dot(n, _quads(m, (0, 3, 0, 3))) + dot(_quads(n, (1, 0, 3, 2)), _quads(m, (1, 2, 1, 2)))
