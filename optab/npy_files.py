"""Reads an array as `numpy.save` writes it, trusting nothing in its header."""

import math
import warnings
from io import BytesIO
from typing import TYPE_CHECKING, Any

from codegen.graph.tensors import DTYPES, TensorType, dtype_from_numpy
from common.errors import Error
from optab.files import display_name, read_input

if TYPE_CHECKING:
    from numpy.typing import NDArray

_NOT_AN_ARRAY = "not an array as numpy.save writes it"


def read_array(path: str) -> "NDArray[Any]":
    data = read_input(path)
    try:
        return _array(data)
    except Error as error:
        raise Error(f"{display_name(path)}: error: {error}") from None


def _array(data: bytes) -> "NDArray[Any]":
    import numpy as np

    file = BytesIO(data)
    shape, column_major, dtype = _header(file)
    if dtype.hasobject:
        raise Error("it holds Python objects, not numbers; save it with a numeric dtype")
    if dtype == np.dtype("V2"):  # The format has no name for bf16, which numpy saves as two raw bytes.
        dtype = DTYPES["bf16"].numpy
    if not all(type(extent) is int and extent >= 0 for extent in shape):
        raise Error(f"{_NOT_AN_ARRAY}: its shape is not made of sizes")
    type_ = TensorType(shape, dtype_from_numpy(dtype.name))
    if (held := len(data) - file.tell()) != type_.nbytes:
        raise Error(f"{_NOT_AN_ARRAY}: its header says {type_}, of {type_.nbytes:,} bytes, but {held:,} follow")
    return np.frombuffer(data, dtype, math.prod(shape), file.tell()).reshape(shape, order="F" if column_major else "C")


def _header(file: BytesIO) -> Any:
    """The shape, whether the order is Fortran's, and the dtype."""
    from tokenize import TokenError

    from numpy.lib import format as npy

    try:
        with warnings.catch_warnings(action="ignore"):
            major, _ = npy.read_magic(file)
            return (npy.read_array_header_1_0 if major == 1 else npy.read_array_header_2_0)(file)
    except (ValueError, TypeError, LookupError, SyntaxError, TokenError, RecursionError, MemoryError) as error:
        cause = str(error).partition("\n")[0]
        raise Error(f"{_NOT_AN_ARRAY}: {cause:.100}") from None
