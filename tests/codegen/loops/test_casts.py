"""Casts and `fma` round once. Exact rationals judge the checker's reference, and that judges the kernels."""

import math
from fractions import Fraction

import ml_dtypes
import numpy as np
import pytest

import optab
from codegen.graph.tensors import DTYPES
from optab.checking.reference import evaluate
from tests.codegen.loops.test_operations import assert_same_floats, run
from tests.codegen.strategies import FLOATS, INTEGERS, awkward_values
from tests.strategies import thorough

REAL = (*FLOATS, *INTEGERS, "bool")
# With neither FP16 nor BF16; with both; and in general registers.
TARGETS = [("cortex-a53", 2), ("neoverse-v2", 2), ("cortex-a53", 0)]
pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


def rounded(exact, name):
    """A rational number in a dtype, by the rules of the manual."""
    dtype = DTYPES[name]
    if not dtype.is_float:
        return exact != 0 if name == "bool" else min(max(math.trunc(exact), dtype.limits[0]), dtype.limits[1])
    limits = ml_dtypes.finfo(dtype.numpy)
    power = abs(exact).numerator.bit_length() - exact.denominator.bit_length()
    power -= abs(exact) < Fraction(2) ** power
    spacing = Fraction(2) ** (max(power, limits.minexp) - limits.nmant)
    nearest = round(exact / spacing) * spacing
    return float(nearest) if abs(nearest) <= float(limits.max) else math.inf if exact > 0 else -math.inf


def near_ties(name):
    """Numbers at and beside the ties of each narrower float, the limits of each integer, and NaNs of any payload."""
    dtype = DTYPES[name].numpy
    others = awkward_values(np.random.default_rng(0), 63, name)
    if name == "bool":
        return others
    shares = [1 + Fraction(odd, 2**digits) for digits in (8, 11, 24, 53) for odd in (1, 3)]
    exact = [Fraction(2) ** power * share for power in (-14, 0, 12, 30, 54, 62, 63) for share in shares]
    exact += [Fraction(2) ** power for power in (-150, -134, -25, -1, 7, 8, 15, 16, 31, 32, 63, 64)] + [65520, 2.5]
    middles = np.array([rounded(sign * Fraction(each), name) for each in exact for sign in (1, -1)], dtype)
    bits = middles.view(f"u{dtype.itemsize}")
    values = np.concatenate([middles, (bits + 1).view(dtype), (bits - 1).view(dtype), others])
    return np.resize(values, values.size | 31)


def assert_same(actual, expected, label):
    assert actual.dtype == expected.dtype
    if actual.dtype.kind in "iubc":
        np.testing.assert_array_equal(actual, expected, label)
    else:
        assert_same_floats(actual, expected, label)


def assert_right(expression, target, **arrays):
    assert_same(run(expression, target, **arrays), evaluate(expression, arrays).values, expression)


@thorough
@pytest.mark.parametrize("old", REAL)
def test_the_reference_casts_as_exact_arithmetic_does(old):
    a = near_ties(old)
    a = a[np.isfinite(a)]
    exact = [Fraction(each) for each in (a.astype(float) if old in FLOATS else a).tolist()]
    for new in FLOATS if old in INTEGERS else REAL:
        expected = np.array([rounded(each, new) for each in exact], DTYPES[new].numpy)
        assert np.array_equal(evaluate(f"{new}(a)", {"a": a}).values, expected), new


@thorough
@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("old", REAL)
def test_every_cast(old, target):
    a = near_ties(old)
    for new in REAL:
        assert_right(f"{new}(a)", target, a=a)


@pytest.mark.parametrize(("old", "new"), [("f64", "f16"), ("f32", "bf16"), ("i32", "bf16"), ("u64", "bf16")])
def test_a_cast_does_not_round_twice(old, new):
    assert_right(f"{new}(a)", TARGETS[0], a=near_ties(old))


def test_a_float_saturates_with_nan_as_zero_and_an_integer_wraps():
    a = np.array([np.nan, np.inf, -np.inf, 300.7, -1.9], np.float32)
    assert run("i8(a)", a=a).tolist() == [0, 127, -128, 127, -1]
    assert run("u8(i32(a))", a=a).tolist() == [0, 255, 0, 44, 255]


@thorough
@pytest.mark.parametrize("target", TARGETS[1:])
@pytest.mark.parametrize(("old", "new"), [("i16", "c64"), ("f32", "c128"), ("c64", "c128"), ("c128", "c64")])
def test_casts_to_complex(old, new, target):
    a = awkward_values(np.random.default_rng(0), 63, old)
    assert_same(run(f"{new}(a)", target, a=a), a.astype(DTYPES[new].numpy), new)


@thorough
@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize(
    ("expression", "name"),
    [
        ("i8(clamp(round(a), -128, 127))", "f32"),
        ("i8(clamp(round(a), -127, 127))", "f32"),
        ("u8(clamp(a, 0, 300)) + u8(round(a))", "f16"),
        ("i64(round(a)) - i64(clamp(a, max=0))", "f64"),
        ("i16(a) + i16(b) - i16(a) * i16(b)", "u8"),
        ("i32(a) * i32(b) + i32(b) * 3", "i16"),
        ("f32(a * b + a / 7 - a % b) * f32(a % 6 == 0)", "i64"),
        ("f64(a) * f64(i8(3)) + f64(f16(1.5))", "i8"),
    ],
)
def test_casts_among_other_operations(expression, name, target):
    a = near_ties(name)
    assert_right(expression, target, a=a, b=a[::-1].copy())


def test_mixed_widths_stay_in_full_vectors():
    types = {"a": "256xi32", "scale": "f32"}
    source = optab.lower("i8(clamp(round(f32(a) * scale), -128, 127))", types).source
    assert [source.count(mnemonic) for mnemonic in ("scvtf", "fcvtns", "frintn", "fmax")] == [4, 4, 0, 0]
    assert "256 elements, 16 at a time" in source


def fma_operands(name):
    """Awkward values, and products that are ties, with an addend too small for f32 or f64 to keep."""
    dtype, generator = DTYPES[name].numpy, np.random.default_rng(1)
    limits = ml_dtypes.finfo(dtype)
    x, y, z = (awkward_values(generator, 255, name) for _ in range(3))
    x[:64], y[:64] = 1 + np.arange(64) * float(limits.eps), 1.5 * 2**10
    z[:64] = generator.choice([-1, 0, 1], 64) * float(limits.smallest_subnormal)
    return {"a": x, "b": y, "c": z}


@pytest.mark.parametrize("name", FLOATS)
def test_fma_rounds_once(name):
    arrays = fma_operands(name)
    expected = evaluate("fma(a, b, c)", arrays).values
    for x, y, z, result in zip(*(each.astype(float) for each in (*arrays.values(), expected)), strict=True):
        if all(map(math.isfinite, (x, y, z))):
            assert result == rounded(Fraction(x) * Fraction(y) + Fraction(z), name)
    assert_right("fma(a, b, c)", TARGETS[0], **arrays)


@pytest.mark.parametrize(
    ("expression", "fused"),
    [("c + a * b", "fma(a, b, c)"), ("a * b - c", "fma(a, b, -c)"), ("c - a * b", "fma(-a, b, c)")],
)
def test_only_fast_math_fuses_a_product_with_a_sum(expression, fused):
    arrays = fma_operands("f32")
    assert_same(run(expression, fast_math=True, **arrays), evaluate(fused, arrays).values, expression)
    types = dict.fromkeys("abc", "4xf32")
    fast, plain = (optab.lower(expression, types, fast_math=flag).source for flag in (True, False))
    assert (fast.count("fml"), fast.count("fmul"), plain.count("fml")) == (1, 0, 0)


def test_an_input_may_have_the_name_of_a_function():
    x = np.array([-1.5, 0], np.float32)
    inputs = {"exp": x, "abs": x, "f32": np.array([1, 2], np.int8)}
    assert optab.check(lower="exp(exp) * abs(abs) + f32(f32)", inputs=inputs, core=None).passed == 1
