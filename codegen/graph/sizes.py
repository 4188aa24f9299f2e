"""Extents, trip counts and distances: numbers, or polynomials in the sizes that a kernel is given at run time."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import TypeAlias

# The indices of the unknowns that a term multiplies, in order.
Monomial: TypeAlias = tuple[int, ...]


class Polynomial:
    """A size that depends on an unknown. Arithmetic in which the unknowns cancel gives an `int`."""

    def __init__(self, terms: Mapping[Monomial, int]) -> None:
        self.terms = dict(sorted(terms.items()))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Polynomial) and self.terms == other.terms

    def __hash__(self) -> int:
        return hash(tuple(self.terms.items()))

    def __add__(self, other: "Size") -> "Size":
        return _sum([*self.terms.items(), *terms_of(other).items()])

    def __mul__(self, other: "Size") -> "Size":
        return _sum((tuple(sorted(a + b)), x * y) for a, x in self.terms.items() for b, y in terms_of(other).items())

    __radd__ = __add__
    __rmul__ = __mul__

    def __neg__(self) -> "Size":
        return self * -1

    def __sub__(self, other: "Size") -> "Size":
        return self + -other

    def __rsub__(self, other: "Size") -> "Size":
        return -self + other

    def __repr__(self) -> str:
        products = (
            [str(factor)] * (factor != 1 or not monomial) + [f"n{index}" for index in monomial]
            for monomial, factor in reversed(self.terms.items())
        )
        return " + ".join(map("*".join, products))


class Unknown(Polynomial):
    """The run-time size of this index. It is not negative, and may be zero."""

    def __init__(self, index: int) -> None:
        super().__init__({(index,): 1})
        self.index = index


Size: TypeAlias = int | Polynomial


def terms_of(size: Size) -> Mapping[Monomial, int]:
    return size.terms if isinstance(size, Polynomial) else {(): size}


def evaluate(size: Size, values: Sequence[int] | Mapping[int, int]) -> int:
    """`values` has the value of each unknown, by its index."""
    return sum(factor * math.prod(values[index] for index in monomial) for monomial, factor in terms_of(size).items())


def product(sizes: Iterable[Size]) -> Size:
    result: Size = 1
    for size in sizes:
        result *= size
    return result


def _sum(terms: Iterable[tuple[Monomial, int]]) -> Size:
    factors: Counter[Monomial] = Counter()
    for monomial, factor in terms:
        factors[monomial] += factor
    left = {monomial: factor for monomial, factor in factors.items() if factor}
    match list(left.items()):
        case [] | [((), _)]:
            return factors[()]
        case [((index,), 1)]:
            return Unknown(index)
    return Polynomial(left)
