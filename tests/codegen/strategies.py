"""Hypothesis strategies for whole kernels: an expression, its inputs' types and values, a core and a level."""

import math
import re
from typing import NamedTuple

import ml_dtypes
import numpy as np
from hypothesis import strategies as st

from codegen.graph.tensors import DTYPES
from tests.strategies import QUICK

FLOATS = ("f16", "bf16", "f32", "f64")
INTEGERS = tuple(f"{sign}{bits}" for sign in "iu" for bits in (8, 16, 32, 64))
COMPLEX = ("c64", "c128")
MATMUL_DTYPES = (*FLOATS, "i32")

_ARITHMETIC = ("a / b", "a * b", "a + b", "a - b", "(a - b) * a / b")
_CLAMPS = ("relu(a)", "relu6(a / b)", "clamp(a, 2, 100)", "clamp(a, b, 50)")
_NO_NAN = ("div_no_nan(a, b)", "mul_no_nan(a, b)")
_ON_FLOATS = ("sqrt(a)", "rsqrt(a)", "reciprocal(a)", "-a / 4", "a / 3", "a / sqrt(b)", "clamp(a, nan, b)")
_ON_INTEGERS = ("a % b", "a == b", "a / 7", "a % 10", "a % 6 == 0", "a / 16 + b % 4")
_ON_REALS = ("abs(a)", "round(a)", "maximum(a, b)", "minimum(a, 3)", "fma(a, b, a)")
if QUICK:
    _ON_REALS = ("maximum(abs(a), round(b))",)
ELEMENTWISE = {
    **dict.fromkeys(FLOATS, _ARITHMETIC + _CLAMPS + _NO_NAN + _ON_FLOATS + _ON_REALS + ("exp(a)",)),
    **dict.fromkeys(INTEGERS, _ARITHMETIC + _CLAMPS + _ON_INTEGERS + _ON_REALS),
    **dict.fromkeys(COMPLEX, _ARITHMETIC + _NO_NAN),
    "bool": ("a / b", "maximum(a, b)", "minimum(a, b)"),
}

targets = st.fixed_dictionaries(
    {
        "core": st.sampled_from(["cortex-a53", "neoverse-n1", "cortex-a72", "neoverse-v2", None]),
        "opt": st.sampled_from([2, 2, 0]),
    }
)


class Axis(NamedTuple):
    size: int
    at_run_time: bool = False


class Call(NamedTuple):
    """The values follow from the seed, so a failing example prints short."""

    expression: str
    dtype: str
    shapes: dict[str, list[Axis]]
    seed: int = 0
    special: bool = True

    @property
    def types(self):
        return {
            key: "x".join([*("?" if axis.at_run_time else str(axis.size) for axis in axes), self.dtype])
            for key, axes in self.shapes.items()
        }

    @property
    def arrays(self):
        generator = np.random.default_rng(self.seed)
        make = awkward_values if self.special else plain_values
        shapes = {key: [axis.size for axis in axes] for key, axes in self.shapes.items()}
        return {key: make(generator, math.prod(shape), self.dtype).reshape(shape) for key, shape in shapes.items()}


def plain_values(generator, count, name):
    return (10 * generator.standard_normal(count)).astype(DTYPES[name].numpy)


def awkward_values(generator, count, name):
    """A third each of edge cases, random bits and small numbers."""
    dtype = DTYPES[name].numpy
    if name == "bool":
        return generator.integers(0, 2, count, bool)
    if name in COMPLEX:
        return awkward_values(generator, 2 * count, "f32" if name == "c64" else "f64").view(dtype)
    if name in INTEGERS:
        limits = np.iinfo(dtype)
        edges = np.array([0, 1, 2, limits.min, limits.min + 1, limits.max, limits.max - 1], dtype)
        edges, small = np.append(edges, ~edges), generator.integers(-100, 100, count).astype(dtype)
    else:
        limits = ml_dtypes.finfo(dtype)
        edges = np.array([0, 1, 6, np.inf, np.nan, limits.max, limits.tiny, limits.smallest_subnormal], dtype)
        edges, small = np.append(edges, -edges), plain_values(generator, count, name)
    bits = generator.integers(0, 256, count * dtype.itemsize, np.uint8).view(dtype)
    return np.stack([generator.choice(edges, count), bits, small])[generator.integers(0, 3, count), np.arange(count)]


def _axes(sizes):
    return st.builds(Axis, st.sampled_from(sizes), st.booleans())


_outer_axes = st.lists(_axes([2, 3, 1, 5, 0]), max_size=2)
_inner_axis = _axes([37, 67, 16, 15, 131, 7, 4, 3, 2, 1, 0])
_matrix_axis = _axes([13, 21, 8, 5, 16, 4, 3, 2, 1, 0])
_seeds = st.integers(0, 2**16)


@st.composite
def broadcasting_to(draw, axes):
    kept = axes[draw(st.sampled_from([0, 0, 0, 1, 2, 3])) :]
    return [draw(st.sampled_from([axis, axis, axis, Axis(1)])) for axis in kept]


def names_in(expression):
    return [name for name in "abc" if name in compile(expression, "", "eval").co_names]


@st.composite
def elementwise_calls(draw, dtype):
    expression = draw(st.sampled_from(ELEMENTWISE[dtype]))
    axes = [*draw(_outer_axes), draw(_inner_axis)]
    return Call(expression, dtype, {key: draw(broadcasting_to(axes)) for key in names_in(expression)}, draw(_seeds))


@st.composite
def mixed_calls(draw):
    """An operation in one dtype, between casts from and to others."""
    old, middle, new = (draw(st.sampled_from([*FLOATS, *INTEGERS, "bool"])) for _ in range(3))
    call = draw(elementwise_calls(middle))
    inner = re.sub(r"\b[ab]\b", rf"{middle}(\g<0>)", call.expression)
    if draw(st.booleans()):
        inner, call = re.sub(r"\ba\b", "a.T", inner), call._replace(shapes={**call.shapes, "a": call.shapes["a"][::-1]})
    return call._replace(expression=f"{new}({inner})", dtype=old)


@st.composite
def matmul_calls(draw, dtype):
    m, k, n = (draw(_matrix_axis) for _ in range(3))
    batch = draw(_outer_axes)
    left, right, addend = ([*draw(broadcasting_to(batch))] for _ in range(3))
    expression, *shapes = draw(
        st.sampled_from(
            [
                ("a @ b", [*left, m, k], [*right, k, n]),
                ("a @ b", [k], [*right, k, n]),
                ("a @ b", [*left, m, k], [k]),
                ("a @ b", [k], [k]),
                ("a.T @ b", [k, m], [*right, k, n]),
                ("a @ b.T", [*left, m, k], [n, k]),
                ("2 * (a.T @ b.T) + 3 * c", [k, m], [n, k], draw(broadcasting_to([m, n]))),
                ("relu(a @ b + c)", [*batch, m, k], [*right, k, n], [*addend, Axis(1), n]),
                ("(a @ b) @ c", [m, k], [k, n], [n, m]),
            ]
        )
    )
    # Any order of summing is right, and a sum near overflow would come out differently in each.
    return Call(expression, dtype, dict(zip("abc", shapes, strict=False)), draw(_seeds), special=dtype == "i32")
