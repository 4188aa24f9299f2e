"""A function that is ready to print: its parameters, code, registers, stack and data."""

from typing import NamedTuple

from codegen.instructions import Register
from codegen.tensors import TensorType


class Parameter(NamedTuple):
    name: str
    type: TensorType | None  # of the array that it points to; None for a run-time size
    register: Register
