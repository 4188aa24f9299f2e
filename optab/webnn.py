"""Reads WebNN test vectors, in the layout of web-platform-tests' `test_data` files."""

import math
import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import pyjson5
from numpy.typing import NDArray

from codegen.tensors import TensorType, dtype_from_numpy
from isa.errors import Error
from optab.files import read_input

MAX_FILE_BYTES = 256 << 20

T = TypeVar("T")
Inputs = Mapping[str, NDArray[Any]]


@dataclass(frozen=True)
class Operator:
    """A WebNN operator as an expression over `a` and `b`, with the error in ULP that WebNN allows it."""

    expression: str
    tolerance: Callable[[Inputs], int]


OPERATORS = {
    "div": Operator("a / b", lambda inputs: 2),
    "mul": Operator("a * b", lambda inputs: 1),
    "matmul": Operator("a @ b", lambda inputs: 2 * inputs["a"].shape[-1]),
}
UNSUPPORTED_OPERATORS = ("add", "sub", "sqrt", "reciprocal", "relu", "clamp", "gemm")


@dataclass(frozen=True)
class Case:
    name: str
    operator: Operator
    inputs: Inputs
    expected: NDArray[Any]


@dataclass(frozen=True)
class Unsupported:
    """A case that is well formed, but cannot be run."""

    name: str
    reason: str


def find_files(paths: Iterable[str | os.PathLike[str]]) -> list[Path]:
    """The paths, with each folder replaced by the .json files under it."""
    return [
        file for path in map(Path, paths) for file in (sorted(path.rglob("*.json")) if os.path.isdir(path) else [path])
    ]


def read_cases(files: Iterable[Path], op: str | None = None) -> list[Case | Unsupported]:
    """`op` selects the cases of that op, and is taken as the op of any case that names none."""
    if op is not None and op not in OPERATORS:
        raise Error(f"the op is one of {', '.join(OPERATORS)}, not {op!r}")
    return [case for file in files for case in _file_cases(file, op)]


def _file_cases(path: Path, op: str | None) -> Iterable[Case | Unsupported]:
    where = "the file"
    document = _read_json(path)
    try:
        for number, test in enumerate(_field(document, "tests", list), 1):
            where = f"case {number}"
            name = _field(test, "name", str)
            words = (*name.split()[:1], path.stem)
            found = next((word for word in words if word in (*OPERATORS, *UNSUPPORTED_OPERATORS)), op)
            if op in (None, found):
                yield _case(name, found, test)
    except Error as error:
        raise Error(f"{path}: error: in {where}, {error}") from None


def _read_json(path: Path) -> object:
    try:
        text = read_input(str(path), MAX_FILE_BYTES).decode("utf-8-sig")
        return pyjson5.decode(text)
    except UnicodeDecodeError:
        raise Error(f"{path}: error: the file is not UTF-8 text") from None
    except pyjson5.Json5Exception as error:
        first_line = text.lstrip().partition("\n")[0].rstrip()
        cause = error.message
        if first_line and not first_line.startswith(("{", "/")):
            cause = f"it starts with {first_line[:30]!r}; remove the text before the first '{{'"
        raise Error(f"{path}: error: not JSON: {cause}") from None


def _case(name: str, op: str | None, test: dict[str, Any]) -> Case | Unsupported:
    if op is None:
        return Unsupported(name, "neither its name nor its file's names a known op; give one with --op")
    if op not in OPERATORS:
        return Unsupported(name, f"{op} is not supported")
    if "graph" in test:
        return Unsupported(name, "the 'graph' layout is not supported")
    operands = list(_field(test, "inputs", dict).values())
    if len(operands) != 2:
        raise Error(f"{op} takes 2 inputs, not {len(operands)}")
    tensors = [*operands, _field(test, "expected", dict)]
    for tensor in tensors:
        if (dtype := _field(tensor, "type", str)) != "float32":
            return Unsupported(name, f"{dtype} is not supported")
    a, b, expected = map(_array, tensors)
    return Case(name, OPERATORS[op], {"a": a, "b": b}, expected)


def _array(tensor: dict[str, Any]) -> NDArray[Any]:
    shape = tuple(_field(tensor, "shape", list))
    if not all(type(extent) is int and extent >= 0 for extent in shape):
        raise Error("a 'shape' must be a list of sizes")
    type_ = TensorType(shape, dtype_from_numpy(tensor["type"]))
    data = tensor.get("data")
    if not isinstance(data, list):
        return np.broadcast_to(_numbers([data], type_)[0], shape)
    if len(data) != math.prod(shape):
        raise Error(f"a tensor of {type_} has {len(data)} values in its 'data'")
    return _numbers(data, type_).reshape(shape)


def _numbers(values: list[Any], type_: TensorType) -> NDArray[Any]:
    """The values are written as doubles, or as strings such as "NaN", and are rounded to the tensor's type."""
    try:
        with np.errstate(over="ignore"):
            return np.array([float(value) for value in values]).astype(type_.dtype.numpy_name)
    except (TypeError, ValueError, OverflowError):
        raise Error("a tensor's 'data' must be a number or a flat list of numbers") from None


def _field(parent: object, key: str, kind: type[T]) -> T:
    value = parent.get(key) if isinstance(parent, dict) else None
    if not isinstance(value, kind):
        wanted = {"list": "a list", "dict": "an object", "str": "a string"}[kind.__name__]
        raise Error(f"{key!r} is missing, or is not {wanted}")
    return value
