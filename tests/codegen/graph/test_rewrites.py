"""Each rule fires where it should, and the kernel then gives what the operation means."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import optab
from codegen.compiler import compile_expression
from codegen.graph import rewrites
from codegen.graph.tensors import DTYPES
from optab.kernel import constants_of, simulate, types_of

FLOATS = ["f16", "bf16", "f32", "f64"]
INTEGERS = ["i8", "u8", "i16", "u16", "i32", "u32", "i64", "u64"]
SPECIALS = [0.0, -0.0, np.inf, -np.inf, np.nan]
SEEDS = st.integers(0, 2**32)

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")
sampled = settings(max_examples=25, deadline=None, derandomize=True)


def run(expression, inputs, constants=None, fast_math=False):
    """The result, and the functions of the rules that fired."""
    rules = rewrites.rules_for(fast_math)
    function = compile_expression(expression, types_of(inputs), 2, constants=constants_of(constants or {}), rules=rules)
    return simulate(function, inputs, None).output, [rule.apply for rule in function.fired]


def any_bits(name, seed, count=32):
    dtype = DTYPES[name]
    values = np.frombuffer(np.random.default_rng(seed).bytes(count * dtype.size), dtype.numpy).copy()
    if dtype.is_integer:
        values[:4] = [0, 1, np.iinfo(values.dtype).min, np.iinfo(values.dtype).max]
    else:
        values[: len(SPECIALS)] = SPECIALS
    return values


def normals(name, seed, count=32):
    random = np.random.default_rng(seed)
    return (2 ** random.uniform(-6, 6, count)).astype(DTYPES[name].numpy)


def assert_close(actual, expected, ulp=0):
    """Zeros, infinities and NaNs must be kept whatever `ulp` is."""
    assert (actual.shape, actual.dtype) == (expected.shape, expected.dtype)
    nan = np.isnan(expected)
    assert (np.isnan(actual) == nan).all()
    ours, theirs = (array[~nan].view(f"u{array.itemsize}").astype(object) for array in (actual, expected))
    allowed = np.where(np.isinf(expected[~nan]) | (expected[~nan] == 0), 0, ulp)
    assert (abs(ours - theirs) <= allowed).all()


def no_nan(op, x, y):
    return np.where(y == 0, np.zeros((), x.dtype), x / y if op == "div_no_nan" else x * y)


@sampled
@given(st.sampled_from([*FLOATS, "c64", "c128"]), st.sampled_from(["div_no_nan", "mul_no_nan"]), SEEDS, st.data())
def test_no_nan_by_zeros_is_positive_zero(name, op, seed, data):
    x = any_bits(name, seed)
    y = np.array(data.draw(st.lists(st.sampled_from([[0.0], [-0.0]]), min_size=1, max_size=3)), x.dtype)
    result, fired = run(f"{op}(x, y)", {"x": x}, {"y": y})
    assert fired == [rewrites.no_nan_by_zeros]
    assert (result.shape, result.tobytes()) == ((len(y), len(x)), bytes(len(y) * x.nbytes))


@pytest.mark.parametrize("op", ["div_no_nan", "mul_no_nan"])
@pytest.mark.parametrize("y", [[0.0, -0.0], [-0.0, -0.0], 0.0], ids=["both zeros", "negative zeros", "scalar"])
def test_the_cases_that_tensorflow_gets_wrong(op, y):
    result, _ = run(f"{op}(x, y)", {"x": np.float32([np.inf, -3])}, {"y": np.array(y, np.float32)})
    assert_close(result, np.zeros(2, np.float32))


@sampled
@given(st.sampled_from(FLOATS), st.sampled_from(["div_no_nan", "mul_no_nan"]), SEEDS, st.booleans())
def test_no_nan_is_plain_only_without_zeros(name, op, seed, mixed):
    x, y = any_bits(name, seed), normals(name, seed)
    y[-3:] = [np.nan, np.inf, -0.0 if mixed else -1]
    result, fired = run(f"{op}(x, y)", {"x": x}, {"y": y})
    assert fired == ([] if mixed else [rewrites.no_nan_by_nonzeros])
    assert_close(result, no_nan(op, x, y))


@sampled
@given(st.sampled_from([("f16", 14), ("bf16", 126), ("f32", 126), ("f64", 1022)]), SEEDS, st.data())
def test_a_power_of_two_is_inverted_if_that_is_a_normal_number(case, seed, data):
    name, limit = case
    k = data.draw(st.sampled_from([-limit - 2, -limit - 1, limit, limit + 1]) | st.integers(-limit, limit))
    x = any_bits(name, seed)
    c = np.array(data.draw(st.sampled_from([1, -1])) * 2.0**k, x.dtype)
    result, fired = run("x / c", {"x": x}, {"c": c})
    assert fired == ([rewrites.divide_by_power_of_two] if -limit <= -k <= limit + 1 else [])
    assert_close(result, x / c)


@st.composite
def divisions(draw):
    name = draw(st.sampled_from(INTEGERS))
    x = any_bits(name, draw(SEEDS))
    low, high = np.iinfo(x.dtype).min, np.iinfo(x.dtype).max
    edges = st.sampled_from([low, high, -1, 1, 2, 7, -7, 14, high // 2 + 1])
    c = draw((edges | st.integers(low, high)).filter(lambda c: c and c >= low))
    x[-8:] = [truncated(value, c) * c for value in x[-8:].tolist() if value != low] or 0
    return x, c


def truncated(x, c):
    return abs(x) // abs(c) * (1 if (x < 0) == (c < 0) else -1)


@settings(sampled, max_examples=60)
@given(divisions(), st.sampled_from("/%"))
def test_integer_division_by_a_constant(case, sign):
    x, c = case
    result, fired = run(f"x {sign} {c}", {"x": x})
    exact = [truncated(value, c) if sign == "/" else value - truncated(value, c) * c for value in x.tolist()]
    assert fired == [rewrites.magic_multiply]
    assert result.view(f"u{x.itemsize}").tolist() == [value % 256**x.itemsize for value in exact]


@settings(sampled, max_examples=60)
@given(divisions(), st.sampled_from(["x % {} == 0", "0 == x % {}"]))
def test_divisibility(case, form):
    x, c = case
    result, fired = run(form.format(c), {"x": x})
    assert fired == [rewrites.divisibility]
    assert result.view(np.uint8).tolist() == [value % c == 0 for value in x.tolist()]


@sampled
@given(st.sampled_from(FLOATS), SEEDS, st.booleans())
def test_division_by_a_square_root(name, seed, fast_math):
    x, y = any_bits(name, seed, 256), abs(any_bits(name, seed + 1, 256))
    x[:36], y[:36] = np.repeat([*SPECIALS, -1], 6), np.tile([*SPECIALS, -1], 6)
    result, fired = run("x / sqrt(y)", {"x": x, "y": y}, fast_math=fast_math)
    assert fired == [rewrites.divide_by_square_root] * fast_math
    assert_close(result, x / np.sqrt(y), 4 * fast_math)


@sampled
@given(st.sampled_from(FLOATS), SEEDS, st.booleans())
def test_division_by_a_float_constant(name, seed, fast_math):
    x, c = normals(name, seed), -normals(name, seed + 1)
    x[: len(SPECIALS)] = SPECIALS
    result, fired = run("x / c", {"x": x}, {"c": c}, fast_math)
    assert fired == [rewrites.multiply_by_reciprocal] * fast_math
    assert_close(result, x / c, 4 * fast_math)


@pytest.mark.parametrize("c", [3e38, 1e-40, 0, np.inf, np.nan])
def test_fast_math_keeps_a_division_whose_reciprocal_is_not_normal(c):
    x = np.float32([3e38, 1e-40, *SPECIALS])
    result, fired = run("x / c", {"x": x}, {"c": np.float32(c)}, fast_math=True)
    assert fired == []
    assert_close(result, x / np.float32(c))


def test_rules_feed_each_other_and_reach_temporaries():
    x = np.float32([[1, 2], [3, 4]])
    result, fired = run("div_no_nan(x, 4) @ x", {"x": x})
    assert fired == [rewrites.no_nan_by_nonzeros, rewrites.divide_by_power_of_two]
    assert_close(result, x / 4 @ x)


@pytest.mark.parametrize("expression", ["x / 0", "x % (1 - 1)", "x % 0 == 0", "x / c"])
def test_a_constant_zero_divisor_is_refused(expression):
    with pytest.raises(optab.Error, match="constant zero"):
        optab.lower(expression, {"x": "2xi32"}, constants={"c": np.int32([3, 0])})
