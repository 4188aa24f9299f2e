"""A case for an expression that comes with no vectors: seeded random inputs, and numpy's answer."""

import math
from collections.abc import Iterator, Mapping

import numpy as np

from codegen.compiler import compile_expression
from codegen.graph.sizes import Size
from codegen.graph.tensors import DType, TensorType
from common.characters import as_utf8
from optab.checking.cases import Array, Case, Trial
from optab.checking.reference import evaluate
from optab.kernel import require_room, type_of, types_of

DEFAULT_SIZE = 127  # One short of a power of two, so that a main loop and each of its tails run.
_ZERO_SPACING = 13
_SIGNS = ((1, 1), (-1, -1), (1, -1), (-1, 1))  # Of the even and the odd inputs.


def expression_case(expression: str, inputs: Mapping[str, str | Array], size: int) -> Case:
    """An input that is given as an array keeps its values. `size` stands for each `?`."""
    text = " ".join(as_utf8(expression).split())
    # The plain kernel is quick to make. It gives the signature, and makes a bad expression an error and not a skip.
    function = compile_expression(text, types_of(inputs), opt=0)
    sizes: dict[Size, Size] = dict.fromkeys(function.sizes, size)
    # Building the types refuses a size that is past the limit, before its memory is spent.
    *fixed, output = (type_.substituted(sizes) for type_ in (*function.inputs.values(), function.output))
    require_room([*fixed, output])
    # One division by zero before a matmul would leave a whole row with nothing but NaNs to compare.
    zeros = "@" not in text
    arrays = {
        key: _random_array(type_, seed, zeros) if isinstance(given, str) else np.asarray(given, type_.dtype.numpy)
        for seed, ((key, given), type_) in enumerate(zip(inputs.items(), fixed, strict=True))
    }
    random = tuple(key for key, given in inputs.items() if isinstance(given, str))
    return Case(text, text, function.inputs, arrays, evaluate(text, arrays), random)


def redrawn(case: Case) -> Iterator[Trial]:
    """New random inputs of fixed signs and no zeros, since a zero, a NaN or a clamp can hide one wrong element."""
    generator = np.random.default_rng(len(case.inputs))
    for signs in _SIGNS if case.random else ():
        arrays = dict(case.inputs)
        for index, key in enumerate(case.random):
            example = arrays[key]
            values = _random(generator, example.size, type_of(key, example).dtype)
            if example.dtype.kind != "b":
                values[values == 0] = 1
            if example.dtype.kind not in "buc":
                values = np.abs(values) if signs[index % 2] > 0 else -np.abs(values)
            arrays[key] = values.reshape(example.shape)
        yield Trial(arrays, evaluate(case.expression, arrays))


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
