"""Integer SIMD arithmetic that wraps. An operation follows the signedness of its operands."""

from collections.abc import Callable

from isa.values import Value, where

Operation = Callable[..., Value]


def mask_of(test: Operation) -> Operation:
    """All ones in the lanes where a comparison holds, and zero in the others."""
    return lambda n, m: test(n, m).signed.resize(n.bits)


def shares_bits(n: Value, m: Value) -> Value:
    return n & m != 0


def maximum(n: Value, m: Value | int) -> Value:
    return where(n > m, n, m)


def minimum(n: Value, m: Value | int) -> Value:
    return where(n < m, n, m)


def absolute(n: Value) -> Value:
    return where(n.signed < 0, -n, n)


def distance(n: Value, m: Value) -> Value:
    return maximum(n, m) - minimum(n, m)


def blend(mask: Value, ones: Value, zeros: Value) -> Value:
    """Each bit comes from `ones` where the mask has a 1, and from `zeros` where it has a 0."""
    return ones & mask | zeros & ~mask


# The carries and borrows are kept apart from the other bits, so that halving needs no wider lane.


def hadd(n: Value, m: Value) -> Value:
    return (n & m) + ((n ^ m) >> 1)


def rhadd(n: Value, m: Value) -> Value:
    return (n | m) - ((n ^ m) >> 1)


def hsub(n: Value, m: Value) -> Value:
    return ((n ^ m) >> 1) - (~n & m)


def pmul(n: Value, m: Value, bits: int = 8) -> Value:
    """The product, without carries, by the low `bits` of m."""
    product = n.like(0)
    for position in range(bits):
        product = where(shares_bits(m, m.like(1 << position)), n << position, 0) ^ product
    return product


def pmull(n: Value, m: Value) -> Value:
    return pmul(n.widen(), m.widen(), m.bits)


def long(operation: Operation) -> Operation:
    """The operation on both operands, extended to twice their width."""
    return lambda n, m: operation(n.widen(), m.widen())


def wide(operation: Operation) -> Operation:
    """The operation on a first operand that is wide already, and a second that is extended."""
    return lambda n, m: operation(n, m.widen())


def high_half(operation: Operation, rounded: bool = False) -> Operation:
    def narrow(n: Value, m: Value) -> Value:
        bits = n.bits // 2
        return (operation(n, m) + (rounded << bits - 1) >> bits).resize(bits)

    return narrow


def xtn(n: Value) -> Value:
    return n.resize(n.bits // 2)


def added(operation: Operation) -> Operation:
    """Adds the result to the destination, which is the first operand."""
    return lambda d, *sources: d + operation(*sources)


def subtracted(operation: Operation) -> Operation:
    return lambda d, *sources: d - operation(*sources)


def parted(n: Value) -> tuple[Value, Value]:
    """The even and the odd lanes, extended. Neighbours share a wide lane, so shifts part them and no lane moves."""
    pairs = n.as_lanes(2 * n.bits)
    return pairs << n.bits >> n.bits, pairs >> n.bits


def pair_sums(n: Value) -> Value:
    """The sums of neighbouring lanes, at twice the width."""
    even, odd = parted(n)
    return even + odd
