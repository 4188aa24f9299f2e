"""The model's only data structure: an array of 64-bit integers, which both Python and numba index."""

from array import array
from typing import TypeAlias

Cells: TypeAlias = "array[int]"


def filled(count: int, value: int = 0) -> Cells:
    return array("q", [value]) * count
