"""Fields, numbers and tensors as vector files write them."""

import math
import re
from typing import Any, TypeVar

import numpy as np

from codegen.tensors import DTYPES, DType, TensorType
from isa.errors import Error
from optab.checking.cases import Array

T = TypeVar("T")

_KINDS = {list: "a list", dict: "an object", str: "a string", bool: "true or false"}
_DTYPES = {dtype.numpy_name: dtype for dtype in DTYPES.values()}


class Unsupported(Error):
    """The case is well formed, but needs something that we lack."""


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
        if re.fullmatch(r"[-+]?[0-9]{1,100}n?", value):
            return int(value.removesuffix("n"))
        if re.fullmatch(r"NaN|[-+]?(Infinity|[0-9]+(\.[0-9]*)?([eE][-+]?[0-9]+)?)", value):
            return float(value)
    raise Error(f"{value!r:.40} is not a number")


def tensor(description: object) -> Array:
    """`{shape, type, data}`, or `{descriptor: {shape, dataType}, data}`."""
    if not isinstance(description, dict):
        raise Error("a tensor must be an object")
    descriptor, dtype_key = (
        (description["descriptor"], "dataType") if "descriptor" in description else (description, "type")
    )
    if (name := field(descriptor, dtype_key, str)) not in _DTYPES:
        raise Unsupported(f"the type {name!r} is not supported")
    shape = tuple(field(descriptor, "shape", list))
    if not all(type(extent) is int and extent >= 0 for extent in shape):
        raise Error("a 'shape' must be a list of sizes")
    type_ = TensorType(shape, _DTYPES[name])
    data = description.get("data")
    if not isinstance(data, list):
        return np.broadcast_to(elements([data], type_.dtype).reshape(()), shape)
    if len(data) != math.prod(shape):
        raise Error(f"a tensor of {type_} has {len(data)} values in its 'data'")
    return elements(data, type_.dtype).reshape(shape)


def elements(values: list[Any], dtype: DType) -> Array:
    """Floats are written as doubles, and are rounded to `dtype`. Integers must fit it."""
    try:
        numbers = [_complex(value) if dtype.is_complex else number(value) for value in values]
        if dtype.is_float or dtype.is_complex:
            with np.errstate(over="ignore"):
                return np.array(numbers, complex if dtype.is_complex else float).astype(dtype.numpy)
    except (Error, OverflowError) as error:
        raise Error(f"a tensor's 'data' must be a number or a flat list of numbers: {error}") from None
    low, high = (np.iinfo(dtype.numpy).min, np.iinfo(dtype.numpy).max) if dtype.is_integer else (0, 1)
    for value in numbers:
        if not low <= value.real <= high or value.real % 1:
            raise Error(f"{value!r:.40} is not a value of {dtype.numpy_name}")
    return np.array([int(value.real) for value in numbers], dtype.numpy)


def _complex(value: object) -> complex:
    """A real number, or `[real, imaginary]`."""
    return complex(*map(number, value)) if isinstance(value, list) and len(value) == 2 else complex(number(value))
