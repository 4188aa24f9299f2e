"""A case for an expression that comes with no vectors: seeded random inputs, and numpy's answer."""

import math
from collections.abc import Iterator, Mapping
from functools import partial
from itertools import product

import numpy as np

from codegen.compiler import compile_expression
from codegen.graph.sizes import Size
from codegen.graph.tensors import DTYPES, DType, TensorType
from common.characters import as_utf8
from optab.checking import rounded_once
from optab.checking.cases import Array, Case, Trial
from optab.checking.operations import REDUCING, operations_in, parse
from optab.checking.reference import evaluate
from optab.kernel import require_room, type_of, types_of

DEFAULT_SIZE = 127  # One short of a power of two, so that a main loop and each of its tails run.
_ZERO_SPACING = 13
_SIGNS = ((1, 1), (-1, -1), (1, -1), (-1, 1))
_MOST_LITERALS = 3
_LARGE = (2**5, 2**8, 2**14, 2**30, 2**62)  # Enough for `exp` to overflow, and for each width of integer to saturate.

Pair = tuple[float, ...]  # A number for the even inputs, and one for the odd.


def expression_case(expression: str, inputs: Mapping[str, str | Array], size: int) -> Case:
    """An input that is given as an array keeps its values. `size` stands for each `?`."""
    text = " ".join(as_utf8(expression).split())
    # The plain kernel is quick to make. It gives the signature, and makes a bad expression an error and not a skip.
    function = compile_expression(text, types_of(inputs), opt=0)
    sizes: dict[Size, Size] = dict.fromkeys(function.sizes, size)
    # Building the types refuses a size that is past the limit, before its memory is spent.
    *fixed, output = (type_.substituted(sizes) for type_ in (*function.inputs.values(), function.output))
    require_room([*fixed, output])
    # One division by zero before a matmul or a reduction would leave nothing but NaNs to compare.
    zeros = not any(each.op in ("matmul", *REDUCING) for each in operations_in(parse(text, inputs)))
    arrays = {
        key: _random_array(type_, seed, zeros) if isinstance(given, str) else np.asarray(given, type_.dtype.numpy)
        for seed, ((key, given), type_) in enumerate(zip(inputs.items(), fixed, strict=True))
    }
    random = tuple(key for key, given in inputs.items() if isinstance(given, str))
    return Case(text, text, function.inputs, arrays, evaluate(text, arrays), random)


def redrawn(case: Case) -> Iterator[Trial]:
    """Other values for a case's random inputs, since a zero, a NaN or a clamp can hide one wrong element."""
    if not case.random:
        return
    operations = list(operations_in(parse(case.expression, case.inputs)))
    ops = {operation.op for operation in operations}
    operands = [operand for operation in operations for operand in operation.operands]
    literals = sorted({each for each in operands if isinstance(each, int | float) and 0 < abs(each) < math.inf})
    generator = np.random.default_rng(len(case.inputs))
    factors: list[Pair] = list(_SIGNS)
    if ops & {"min", "max"} and literals:
        # Far enough to reach a bound, whether the inputs are multiplied or divided.
        far = max(max(abs(each), 1 / abs(each)) for each in literals)
        factors += [(even * far, odd * scale) for even, odd in _SIGNS for scale in (far, 1)]
    if ops & {"exp", *DTYPES}:
        factors += [(sign * size, 1) for size in _LARGE for sign in (1, -1)]
    # Random numbers are seldom equal, and never infinite.
    fills: list[Pair] = []
    if "eq" in ops:
        fills += product([0, 1, *literals[:_MOST_LITERALS]], repeat=2)
    if ops & {"div_no_nan", "mul_no_nan"}:
        fills += product([0, math.inf], repeat=2)
    if ops & {"round", *DTYPES}:
        fills += [(tie, 1) for tie in (2.5, -3.5)]
    if ops & {"maximum", "minimum", *DTYPES}:
        fills += [(math.nan, 1), (1, math.nan)]
    for make, pairs in ((partial(_scaled, generator), factors), (_filled, fills)):
        for pair in pairs:
            with np.errstate(all="ignore"):
                drawn = {key: make(case.inputs[key], pair[index % 2]) for index, key in enumerate(case.random)}
            arrays = {**case.inputs, **drawn}
            yield Trial(arrays, evaluate(case.expression, arrays))


def _scaled(generator: np.random.Generator, like: Array, factor: float) -> Array:
    """Random numbers with the factor's sign and no zeros. Floats also take its size, where that is finite."""
    dtype = type_of("input", like).dtype
    values = _random(generator, like.size, dtype).reshape(like.shape)
    if like.dtype.kind != "b":
        values[values == 0] = 1
    if like.dtype.kind not in "buc":
        values = np.abs(values) if factor > 0 else -np.abs(values)
    if dtype.is_float:
        scaled = (values.astype(np.float64) * abs(factor)).astype(like.dtype)
        values = np.where(np.isfinite(scaled), scaled, values)
    return np.asarray(values)


def _filled(like: Array, value: float) -> Array:
    return rounded_once.cast(np.full(like.shape, value), like.dtype)


def _random_array(type_: TensorType, seed: int, zeros: bool) -> Array:
    values = _random(np.random.default_rng(seed), math.prod(type_.fixed_shape), type_.dtype)
    if zeros:
        values[5 + seed :: _ZERO_SPACING + seed] = 0
    return values.reshape(type_.fixed_shape)


def _random(generator: np.random.Generator, count: int, dtype: DType) -> Array:
    if dtype.is_integer:
        # Every length of number is as likely, or nearly all quotients would be -1, 0 or 1.
        bits = generator.integers(0, 256, count * dtype.size, np.uint8).view(dtype.numpy)
        return np.asarray(bits >> generator.integers(0, 8 * dtype.size - 3, count, dtype.numpy))
    if dtype.is_complex:
        return (4 * generator.standard_normal(2 * count)).view(np.complex128).astype(dtype.numpy)
    if dtype.is_float:
        return (4 * generator.standard_normal(count)).astype(dtype.numpy)  # Wide enough to pass relu6's bound.
    return generator.integers(0, 2, count, np.bool_)
