"""The arguments of a call that Python has no type for, and what messages call each part of an argument."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

MAX_NESTING = 16


@dataclass(frozen=True, eq=False)
class Struct:
    """A pointer to a C struct."""

    members: tuple[object, ...]


@dataclass(frozen=True, eq=False)
class ByValue:
    """A struct itself, or an array that is a struct's member, where there would otherwise be a pointer to it."""

    content: Struct | NDArray[Any]


@dataclass(frozen=True)
class Vector:
    """The 8 or 16 bytes of a SIMD register."""

    data: bytes


@dataclass(frozen=True, eq=False)
class Interior:
    """A pointer `offset` bytes into an array. Unlike a view, it leaves the bytes before it within bounds."""

    array: NDArray[Any]
    offset: int


def named(arguments: Sequence[object]) -> dict[str, object]:
    return {f"argument {index}": value for index, value in enumerate(arguments, 1)}


def parts_of(name: str, whole: Struct | list[object]) -> dict[str, object]:
    noun, parts = ("member", whole.members) if isinstance(whole, Struct) else ("entry", whole)
    return {f"{noun} {index} of {name}": part for index, part in enumerate(parts, 1)}


def arrays_in(values: Mapping[str, object]) -> Iterator[tuple[str, NDArray[Any]]]:
    """Each array that a callee can reach through a pointer, with its name."""
    for name, value in values.items():
        match value:
            case np.ndarray() as array:
                yield name, array
            case Interior(array):
                yield name, array
            case (Struct() | list()) as whole:
                yield from arrays_in(parts_of(name, whole))
            case ByValue(Struct() as whole):
                yield from arrays_in(parts_of(name, whole))
