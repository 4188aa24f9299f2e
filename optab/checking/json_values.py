"""Fields, numbers and tensors as vector files write them."""

import math
import re
import reprlib
from typing import Any, TypeGuard, TypeVar

import numpy as np

from codegen.graph.tensors import DTYPES_BY_NUMPY_NAME, DType, TensorType, TooLarge
from common.characters import first_oddity
from common.errors import Error
from optab.checking.cases import Array

T = TypeVar("T")

_KINDS = {list: "a list", dict: "an object", str: "a string", bool: "true or false"}


class Unsupported(Error):
    """The case is well formed, but needs something that we lack."""


class _Shortener(reprlib.Repr):
    def repr_int(self, x: int, level: int) -> str:
        """A file can write in hex a number that is too long for Python to print in decimal."""
        return super().repr_int(x, level) if x.bit_length() <= 1024 else f"{hex(x)[:20]}..."


_shown = _Shortener().repr


def field(parent: object, key: str, kind: type[T], default: T | None = None) -> T:
    value = parent.get(key, default) if isinstance(parent, dict) else None
    if not isinstance(value, kind):
        raise Error(f"{key!r} is missing, or is not {_KINDS[kind]}")
    return value


def number(value: object) -> int | float:
    """A number may be a string: "NaN", "-Infinity", or a big integer such as "9007199254740995n"."""
    if isinstance(value, int | float):
        return value
    if isinstance(value, str):
        if value != "-0" and re.fullmatch(r"[-+]?[0-9]{1,100}n?", value):
            return int(value.removesuffix("n"))
        if re.fullmatch(r"NaN|[-+]?(Infinity|[0-9]+(\.[0-9]*)?([eE][-+]?[0-9]+)?)", value):
            return float(value)
    raise Error(f"{_shown(value)} is not a number{first_oddity(value) if isinstance(value, str) else ''}")


def tensor(description: object) -> Array:
    """`{shape, type, data}`, or `{descriptor: {shape, dataType}, data}`."""
    if not isinstance(description, dict):
        raise Error("a tensor must be an object")
    descriptor, dtype_key = (
        (description["descriptor"], "dataType") if "descriptor" in description else (description, "type")
    )
    if (name := field(descriptor, dtype_key, str)) not in DTYPES_BY_NUMPY_NAME:
        raise Unsupported(f"the type {name!r} is not supported")
    shape = tuple(map(_extent, field(descriptor, "shape", list)))
    type_ = TensorType(shape, DTYPES_BY_NUMPY_NAME[name])
    data = description.get("data")
    if not isinstance(data, list):
        return np.broadcast_to(elements([data], type_.dtype).reshape(()), shape)
    return elements(_row_major(data, type_), type_.dtype).reshape(shape)


def _extent(value: object) -> int:
    """Some tools write every number with a point."""
    if isinstance(value, bool) or not isinstance(value, int | float) or value < 0 or value % 1:
        raise Error(f"a 'shape' must be a list of sizes, and {_shown(value)} is not one")
    if value >= 1 << 64:
        raise TooLarge(f"a size of {_shown(value)} is past the limit of 2^28 elements")
    return int(value)


def _row_major(data: list[Any], type_: TensorType) -> list[Any]:
    """`data` is flat, or is nested exactly as the shape is."""
    shape = type_.fixed_shape
    count, first = math.prod(shape), data[0] if data else None
    is_pair = type_.dtype.is_complex and len(data) == count and _is_pair(first)
    if is_pair or not isinstance(first, list):
        if len(data) != count:
            raise Error(f"a tensor of {type_} has {len(data)} values in its 'data'")
        return data
    rows = [data]
    for axis, extent in enumerate(shape):
        if not all(isinstance(row, list) and len(row) == extent for row in rows):
            raise Error(f"a tensor of {type_} has nested 'data', whose lists on axis {axis} must have {extent} items")
        rows = [item for row in rows for item in row]
    return rows


def elements(values: list[Any], dtype: DType) -> Array:
    """Floats are written as doubles, and are rounded to `dtype`. Integers must fit it."""
    try:
        numbers = [_complex(value) if dtype.is_complex else number(value) for value in values]
        if dtype.is_float or dtype.is_complex:
            with np.errstate(over="ignore"):
                return np.array(numbers, complex if dtype.is_complex else float).astype(dtype.numpy)
    except (Error, OverflowError) as error:
        raise Error(f"a tensor's 'data' must be a number or a list of numbers: {error}") from None
    low, high = dtype.limits
    for value in numbers:
        if not low <= value.real <= high or value.real % 1:
            raise Error(f"{_shown(value)} is not a value of {dtype.numpy_name}")
    return np.array([int(value.real) for value in numbers], dtype.numpy)


def _complex(value: object) -> complex:
    """A real number, or `[real, imaginary]`."""
    return complex(*map(number, value)) if _is_pair(value) else complex(number(value))


def _is_pair(value: object) -> TypeGuard[list[Any]]:
    return isinstance(value, list) and len(value) == 2 and not isinstance(value[0], list)
