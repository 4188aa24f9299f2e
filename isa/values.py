"""Symbolic values. A semantic function computes with these, and so records a graph that each engine can run.

A value is `lanes` bit patterns of `bits` bits each. Every operation works lane by lane unless it says otherwise, so
one function serves the scalar and the vector forms of an instruction. isa/primitives.py lists the primitives.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

from isa.primitives import Primitive


class Node:
    """One primitive, applied to `inputs`. `detail` is its compile-time part, such as a constant or lane indices."""

    __slots__ = ("bits", "detail", "inputs", "lanes", "op")

    def __init__(self, op: Primitive, inputs: tuple[Node, ...], bits: int, lanes: int, detail: Any = None) -> None:
        if type(op) is not Primitive:
            raise TypeError(f"{op!r} is not a member of Primitive")
        if len(inputs) != len(op.takes) and op is not Primitive.SHUFFLE:
            raise TypeError(f"{op} takes {len(op.takes)} inputs, not {len(inputs)}")
        self.op = op
        self.inputs = inputs
        self.bits = bits
        self.lanes = lanes
        self.detail = detail

    @property
    def size(self) -> int:
        return self.bits * self.lanes


class Value:
    """A node, seen as signed or unsigned. That choice picks the comparison, right shift, division and extension."""

    __slots__ = ("bits", "is_signed", "lanes", "node")

    def __init__(self, node: Node, is_signed: bool = False) -> None:
        self.node = node
        self.bits = node.bits
        self.lanes = node.lanes
        self.is_signed = is_signed

    def apply(self, op: Primitive, *others: Value | int, bits: int = 0, detail: Any = None) -> Value:
        """The primitive `op` of this value and `others`, which have its type."""
        inputs = (self.node, *[self.like(other).node for other in others])
        return Value(Node(op, inputs, bits or self.bits, self.lanes, detail), self.is_signed and bits != 1)

    def like(self, other: Value | int) -> Value:
        """`other` with this value's type: a number becomes a constant, and a scalar fills every lane."""
        if isinstance(other, int):
            return Value(constant(other, self.bits, self.lanes).node, self.is_signed)
        assert other.bits == self.bits and other.lanes in (1, self.lanes), "the operands' types differ"
        return other if other.lanes == self.lanes else other.splat(self.lanes)

    @property
    def known(self) -> int | None:
        """The number in every lane, if this is such a constant."""
        detail = self.node.detail
        return detail if self.node.op == Primitive.CONST and isinstance(detail, int) else None

    @property
    def signed(self) -> Value:
        return Value(self.node, True)

    @property
    def unsigned(self) -> Value:
        return Value(self.node, False)

    @property
    def lowest(self) -> int:
        return -(1 << self.bits - 1) if self.is_signed else 0

    @property
    def highest(self) -> int:
        return (1 << self.bits - self.is_signed) - 1

    def _unless_zero(self, op: Primitive, other: Value | int) -> Value:
        other = self.like(other)
        return self if other.known == 0 else self.apply(op, other)

    def __add__(self, other: Value | int) -> Value:
        return self._unless_zero(Primitive.ADD, other)

    def __sub__(self, other: Value | int) -> Value:
        return self._unless_zero(Primitive.SUB, other)

    def __rsub__(self, other: int) -> Value:
        return self.like(other) - self

    def __neg__(self) -> Value:
        return 0 - self

    def __mul__(self, other: Value | int) -> Value:
        return self.apply(Primitive.MUL, other)

    def quotient(self, divisor: Value | int) -> Value:
        """Truncates toward zero. The divisor must not be 0, nor -1 when signed."""
        return self.apply(Primitive.SDIV if self.is_signed else Primitive.UDIV, divisor)

    def __and__(self, other: Value | int) -> Value:
        return self.apply(Primitive.AND, other)

    def __or__(self, other: Value | int) -> Value:
        if self.known == 0:
            return Value(self.like(other).node, self.is_signed)
        return self._unless_zero(Primitive.OR, other)

    def __xor__(self, other: Value | int) -> Value:
        return self._unless_zero(Primitive.XOR, other)

    def __invert__(self) -> Value:
        return self ^ -1

    def __lshift__(self, amount: Value | int) -> Value:
        """The amount of any shift must be less than `bits`, even in a lane that is thrown away."""
        return self._unless_zero(Primitive.SHL, amount)

    def __rshift__(self, amount: Value | int) -> Value:
        return self._unless_zero(Primitive.ASHR if self.is_signed else Primitive.LSHR, amount)

    def rotate_right(self, amount: Value | int) -> Value:
        return self._unless_zero(Primitive.ROR, amount)

    def rotate_left(self, amount: int) -> Value:
        return self.rotate_right(self.bits - amount)

    def __eq__(self, other: Value | int) -> Value:  # type: ignore[override]
        return self.apply(Primitive.EQ, other, bits=1)

    def __ne__(self, other: Value | int) -> Value:  # type: ignore[override]
        return self.apply(Primitive.NE, other, bits=1)

    def __lt__(self, other: Value | int) -> Value:
        return self.apply(Primitive.SLT if self.is_signed else Primitive.ULT, other, bits=1)

    def __le__(self, other: Value | int) -> Value:
        return self.apply(Primitive.SLE if self.is_signed else Primitive.ULE, other, bits=1)

    def __gt__(self, other: Value | int) -> Value:
        return Value(self.like(other).node, self.is_signed) < self

    def __ge__(self, other: Value | int) -> Value:
        return Value(self.like(other).node, self.is_signed) <= self

    def __bool__(self) -> bool:
        raise TypeError("a symbolic value has no truth value: use where()")

    def resize(self, bits: int) -> Value:
        """Truncates each lane, or extends it as its signedness says."""
        if bits == self.bits:
            return self
        extension = Primitive.SEXT if self.is_signed else Primitive.ZEXT
        return self.apply(Primitive.TRUNC if bits < self.bits else extension, bits=bits)

    def widen(self) -> Value:
        return self.resize(2 * self.bits)

    def leading_zeros(self) -> Value:
        return self.apply(Primitive.CLZ)

    def count_ones(self) -> Value:
        return self.apply(Primitive.POPCOUNT)

    def reverse_bits(self) -> Value:
        return self.apply(Primitive.BITREVERSE)

    # The rest work across lanes.

    def as_lanes(self, bits: int) -> Value:
        """The same bits, cut into lanes of another width. Lane 0 is the least significant."""
        if bits == self.bits:
            return self
        return Value(Node(Primitive.BITCAST, (self.node,), bits, self.node.size // bits), self.is_signed)

    def joined(self) -> Value:
        return self.as_lanes(self.node.size)

    def pick(self, indices: Iterable[int], then: Value | None = None) -> Value:
        """The lanes at `indices`, numbered through this value and on through `then`."""
        chosen = tuple(indices)
        if chosen == tuple(range(self.lanes)):
            return self
        inputs = (self.node,) if then is None else (self.node, self.like(then).node)
        return Value(Node(Primitive.SHUFFLE, inputs, self.bits, len(chosen), chosen), self.is_signed)

    def lane(self, index: int) -> Value:
        return self.pick([index])

    def splat(self, lanes: int) -> Value:
        return self.pick([0] * lanes)

    def with_lane(self, index: int, value: Value) -> Value:
        return self.pick([self.lanes if i == index else i for i in range(self.lanes)], value)

    def lookup(self, indices: Value) -> Value:
        """The lanes at run-time `indices`, and zero for an index past the end."""
        return Value(Node(Primitive.LOOKUP, (self.node, indices.node), self.bits, indices.lanes))

    def any(self) -> Value:
        """Whether some lane of a condition holds."""
        return self if self.lanes == 1 else Value(Node(Primitive.ANY, (self.node,), 1, 1))


def constant(number: int, bits: int, lanes: int = 1) -> Value:
    return Value(Node(Primitive.CONST, (), bits, lanes, number & (1 << bits) - 1))


def constant_lanes(numbers: Sequence[int], bits: int) -> Value:
    if len(numbers) == 1:
        return constant(numbers[0], bits)
    return Value(Node(Primitive.CONST, (), bits, len(numbers), tuple(number & (1 << bits) - 1 for number in numbers)))


def where(condition: Value, then: Value | int, otherwise: Value | int) -> Value:
    """Both arms are evaluated. One of them must be a Value, and gives the type."""
    model = then if isinstance(then, Value) else otherwise
    assert isinstance(model, Value) and condition.bits == 1
    inputs = (condition.splat(model.lanes) if condition.lanes == 1 else condition, *map(model.like, (then, otherwise)))
    node = Node(Primitive.SELECT, tuple(value.node for value in inputs), model.bits, model.lanes)
    return Value(node, model.is_signed)


def concatenate(*parts: Value) -> Value:
    """The lanes of up to four values of one type, the first lowest."""
    if len(parts) == 1:
        return parts[0]
    if len(parts) == 2:
        return parts[0].pick(range(2 * parts[0].lanes), parts[1])
    low, high = concatenate(*parts[:2]), concatenate(parts[2], parts[-1])
    return low.pick(range(len(parts) * parts[0].lanes), high)
