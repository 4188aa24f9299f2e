"""Tensor types, as in `3x4xf32`."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING, Any, TypeAlias

from codegen.graph.sizes import Size, Unknown
from common.characters import first_oddity
from common.errors import Error, quoted

if TYPE_CHECKING:
    import numpy as np

MAX_RANK = 8
MAX_ELEMENTS = 2**28

Shape: TypeAlias = tuple[Size, ...]


class TooLarge(Error):
    """A tensor is past a limit."""


@dataclass(frozen=True)
class DType:
    name: str
    numpy_name: str
    size: int

    @property
    def is_float(self) -> bool:
        return "float" in self.numpy_name

    @property
    def is_complex(self) -> bool:
        return "complex" in self.numpy_name

    @property
    def is_integer(self) -> bool:
        return "int" in self.numpy_name

    @property
    def is_signed(self) -> bool:
        """Whether this is a signed integer type."""
        return self.numpy_name.startswith("int")

    @property
    def limits(self) -> tuple[int, int]:
        """The lowest and the highest value of an integer type or bool."""
        count = 1 << 8 * self.size if self.is_integer else 2
        return (-count // 2, count // 2 - 1) if self.is_signed else (0, count - 1)

    @property
    def numpy(self) -> "np.dtype[Any]":
        import numpy as np

        if self.name == "bf16":
            import ml_dtypes  # noqa: F401  (it teaches numpy the name)
        return np.dtype(self.numpy_name)


def float_limits(dtype: "np.dtype[Any]") -> Any:
    """numpy's `finfo`, for bf16 too. ml_dtypes takes a second to import, so only that type waits for it."""
    return import_module("ml_dtypes" if dtype.name == "bfloat16" else "numpy").finfo(dtype)


DTYPES = {
    dtype.name: dtype
    for dtype in (
        DType("f16", "float16", 2),
        DType("bf16", "bfloat16", 2),
        DType("f32", "float32", 4),
        DType("f64", "float64", 8),
        *(DType(f"i{bits}", f"int{bits}", bits // 8) for bits in (8, 16, 32, 64)),
        *(DType(f"u{bits}", f"uint{bits}", bits // 8) for bits in (8, 16, 32, 64)),
        DType("bool", "bool", 1),
        DType("c64", "complex64", 8),
        DType("c128", "complex128", 16),
    )
}
DTYPES_BY_NUMPY_NAME = {dtype.numpy_name: dtype for dtype in DTYPES.values()}
PART_TYPES = {"c64": DTYPES["f32"], "c128": DTYPES["f64"]}


def integer_type(size: int, *, signed: bool) -> DType:
    return DTYPES[f"{'i' if signed else 'u'}{8 * size}"]


@dataclass(frozen=True)
class TensorType:
    """A contiguous row-major array."""

    shape: Shape
    dtype: DType

    def __post_init__(self) -> None:
        if len(self.shape) > MAX_RANK:
            raise TooLarge(f"a tensor of rank {len(self.shape)} is past the limit of {MAX_RANK}")
        if math.prod(max(extent, 1) for extent in self.shape if isinstance(extent, int)) > MAX_ELEMENTS:
            raise TooLarge(f"{self} is past the limit of 2^28 elements")

    @property
    def fixed_shape(self) -> tuple[int, ...]:
        """The shape of a type that has no run-time size."""
        shape = tuple(extent for extent in self.shape if isinstance(extent, int))
        assert shape == self.shape
        return shape

    @property
    def nbytes(self) -> int:
        return math.prod(self.fixed_shape) * self.dtype.size

    @property
    def unknowns(self) -> list[Unknown]:
        return [extent for extent in self.shape if isinstance(extent, Unknown)]

    def substituted(self, sizes: Mapping[Size, Size]) -> "TensorType":
        return TensorType(tuple(sizes.get(extent, extent) for extent in self.shape), self.dtype)

    def __str__(self) -> str:
        return "x".join(
            [*(quoted(extent) if isinstance(extent, int) else "?" for extent in self.shape), self.dtype.name]
        )


def parse_type(text: str) -> TensorType:
    """Each `?` is an unknown of its own."""
    match = re.fullmatch(r"((?:(?:[0-9]{1,20}|\?)x)*)(\w+)", text.strip())
    if not match or match[2] not in DTYPES:
        advice = f"write sizes, as in 3x4xf32 or ?xi32, and one of {' '.join(DTYPES)}"
        raise Error(f"{text!r:.80} is not a type: {advice}{first_oddity(text).replace('*', 'x')}")
    extents = match[1].split("x")[:-1]
    shape = tuple(Unknown(axis) if extent == "?" else int(extent) for axis, extent in enumerate(extents))
    return TensorType(shape, DTYPES[match[2]])


def dtype_from_numpy(name: str) -> DType:
    if name not in DTYPES_BY_NUMPY_NAME:
        raise Error(f"{name!r} is not a tensor dtype")
    return DTYPES_BY_NUMPY_NAME[name]
