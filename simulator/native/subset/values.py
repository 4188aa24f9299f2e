"""What an expression can be while it is being compiled."""

from collections.abc import Callable
from typing import Any, NamedTuple

from simulator.native.structs import Struct, StructField

ScalarType = type[int] | type[Struct]


class OutsideSubset(Exception):
    """The source is outside the subset."""


class Scalar(NamedTuple):
    """An integer or a reference to a struct, in an IR value."""

    name: str
    type: ScalarType = int

    def __str__(self) -> str:
        return f"{ir_type(self.type)} {self.name}"


class Elements(NamedTuple):
    """An array."""

    field: StructField
    start: str
    length: Scalar


class Method(NamedTuple):
    function: Callable[..., Any]
    receiver: Scalar


class Known(NamedTuple):
    """A function or a module, which the compiler has in hand."""

    value: object


class Listener:
    """A board's listener, or one of its methods."""


class Lvalue(NamedTuple):
    """Something that can be read and assigned: a local variable, a field or an element."""

    pointer: str
    type: ScalarType = int
    metadata: str = ""


Evaluated = Scalar | Elements | Method | Known | Listener | list[Scalar]  # A list stands for a tuple.


def ir_type(type: ScalarType) -> str:
    return "i64" if type is int else "ptr"
