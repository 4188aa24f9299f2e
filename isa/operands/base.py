"""What every operand class offers."""

from typing import Any

from isa.arguments import Argument
from isa.pattern import parse_field
from isa.recorder import Recorder
from isa.shapes import Shape

Fields = dict[str, int]


class Unfit(Exception):
    """An argument of the right kind and the wrong value. `wanted` completes "operand 2 of add must be ..."."""

    def __init__(self, wanted: str) -> None:
        self.wanted = wanted
        self.index = 0


class Reserved(Exception):
    """The fields hold a combination that this operand class does not stand for."""


class Operand:
    """`fields` are those that it fills, written as in a pattern.

    `use` has "r" if the semantics take its value, and "w" if they give one.
    """

    visible = True  # An implicit operand, such as the flags, has no text.
    dependent = False  # Whether `encode` looks at the fields of earlier operands.
    can_be_reserved = True  # If not, a template need not hold what `decode` makes of the fields.
    relocation = ""  # The kind of field, where a linker can fill it in.

    def __init__(self, name: str, fields: str = "", use: str = "r") -> None:
        self.name = name
        self.widths = dict(map(parse_field, fields.split()))
        self.fields = tuple(self.widths)
        self.reads = "r" in use
        self.writes = "w" in use

    def __repr__(self) -> str:
        return self.name

    def kinds(self, shape: Shape) -> tuple[str, ...]:
        """The kinds of argument that `encode` may be given, the usual one first."""
        raise NotImplementedError

    def encode(self, argument: Any, shape: Shape, fields: Fields) -> None:
        """Adds to `fields`, which has those of the earlier operands. Raises Unfit."""
        raise NotImplementedError

    def decode(self, fields: Fields, shape: Shape) -> Argument:
        """Raises Reserved."""
        raise NotImplementedError

    def prepare(self, cpu: Recorder) -> None:
        """Comes before any operand is read."""

    def read(self, cpu: Recorder) -> Any:
        raise NotImplementedError

    def write(self, cpu: Recorder, value: Any) -> None:
        raise NotImplementedError


def within(value: int, low: int, high: int, what: str = "", step: int = 1) -> int:
    """`value // step`, if it is a multiple of `step` from `low` to `high`."""
    if not low <= value <= high or value % step:
        span = f"{low}" if low == high else f"from {low} to {high}"
        raise Unfit(" ".join(filter(None, (what, f"a multiple of {step}" if step > 1 else "", span))))
    return value // step


def sign_extend(value: int, bits: int) -> int:
    """The low `bits` of a number, as two's complement."""
    return (value + (1 << bits - 1)) % (1 << bits) - (1 << bits - 1)


def reserved_if(condition: object) -> None:
    if condition:
        raise Reserved
