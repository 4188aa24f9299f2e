"""Arithmetic on complex integers: a real part in each even lane, and its imaginary part in the next."""

from isa.semantics.dot_products import pair_products
from isa.semantics.lanewise import Operation, parted
from isa.values import Value


def _complex(real: Value, imaginary: Value) -> Value:
    return real.pick([i + i % 2 * real.lanes for i in range(real.lanes)], imaginary)


def cadd(add: Operation, subtract: Operation) -> Operation:
    """Adds m, turned by 90 or 270 degrees."""

    def turn_and_add(n: Value, m: Value, degrees: int) -> Value:
        crossed = m.pick(i ^ 1 for i in range(m.lanes))
        plus, minus = add(n, crossed), subtract(n, crossed)
        return _complex(minus, plus) if degrees == 90 else _complex(plus, minus)

    return turn_and_add


def cmla(add_product: Operation, subtract_product: Operation) -> Operation:
    """Half of a complex multiplication: adds m, turned, times n's real part, or at 90 and 270 its imaginary part."""

    def multiply(d: Value, n: Value, m: Value, degrees: int) -> Value:
        part = int(degrees in (90, 270))
        factors = n.pick(i & ~1 | part for i in range(n.lanes)), m.pick(i ^ part for i in range(m.lanes))
        plus, minus = add_product(d, *factors), subtract_product(d, *factors)
        return _complex(minus if degrees in (90, 180) else plus, minus if degrees in (180, 270) else plus)

    return multiply


def cdot(n: Value, m: Value, degrees: int) -> Value:
    """The real part, or at 90 and 270 the imaginary part, of two products. At 180 and 270, n is conjugated."""
    (real, imaginary), parts = parted(n.signed), parted(m.signed)
    first, second = parts[::-1] if degrees in (90, 270) else parts
    left, right = pair_products(real, first), pair_products(imaginary, second)
    return left + right if degrees in (90, 180) else left - right
