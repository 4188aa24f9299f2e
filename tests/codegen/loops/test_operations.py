"""Each elementwise op on each dtype, against numpy and Python's integers."""

import itertools

import ml_dtypes
import numpy as np
import pytest

import optab
from codegen.backend import finish
from codegen.compiler import compile_expression
from codegen.emit.frames import Parameter
from codegen.graph import signatures
from codegen.graph.nodes import Elementwise, Input, constant_of
from codegen.graph.rewrites import rules_for
from codegen.graph.tensors import DTYPES
from codegen.loops.operations import complexes, floats, integers
from codegen.loops.operations.evaluator import Evaluator
from codegen.machine.builder import Builder
from codegen.machine.instructions import Bank, Register
from codegen.machine.pointers import Pointer
from codegen.machine.vectors import Chunk
from optab.kernel import simulate, type_of, types_of
from simulator.timing.cores import optional_core

INTEGERS = [name for name, dtype in DTYPES.items() if dtype.is_integer]
# Without and with native f16; with i32 division in general registers and in float lanes; and plain loops.
TARGETS = [("cortex-a53", 2), ("neoverse-n1", 2), ("cortex-a53", 0)]
pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


def run(expression, target=TARGETS[0], fast_math=False, **arrays):
    core, opt = target
    rules = rules_for(fast_math)
    function = compile_expression(expression, types_of(arrays), opt, core=optional_core(core), rules=rules)
    return simulate(function, arrays, None).output


def pairs(values):
    """Every pair, and then some again, so that the strips end in one of each width."""
    a, b = (grid.ravel() for grid in np.meshgrid(values, values))
    return np.resize(a, a.size | 31), np.resize(b, b.size | 31)


def special_floats(dtype):
    info = ml_dtypes.finfo(dtype)
    edges = [0.0, -0.0, np.inf, -np.inf, np.nan, 1, -3, 7, info.max, info.tiny, info.smallest_subnormal]
    return np.array([*map(float, edges), *np.random.default_rng(0).normal(0, 9, 4)]).astype(dtype)


def special_integers(dtype):
    info = np.iinfo(dtype)
    edges = [0, 1, 2, 3, 7, 100, info.max, info.max - 1, info.max // 2 + 1, info.min, info.min + 1]
    random = np.random.default_rng(0).integers(info.min, info.max, 3, dtype)
    return np.concatenate([np.array(edges, dtype), np.array([-1, -7]).astype(dtype), random])


def assert_same_floats(actual, expected, label):
    assert actual.dtype == expected.dtype
    wide, wanted = actual.astype(np.float64), expected.astype(np.float64)
    np.testing.assert_array_equal(wide, wanted, label)
    if not label.startswith(("relu", "clamp")):  # numpy's maximum leaves the sign of a zero open
        np.testing.assert_array_equal(np.signbit(wide)[wide == 0], np.signbit(wanted)[wide == 0], label)


def truncated(x, y):
    return 0 if y == 0 else abs(x) // abs(y) * (1 if (x < 0) == (y < 0) else -1)


def exactly(function, a, b):
    """`function` on Python's integers, wrapped to the arrays' dtype."""
    results = [function(x, y) for x, y in zip(a.tolist(), b.tolist(), strict=True)]
    return np.array([result % 2**64 for result in results], np.uint64).astype(a.dtype)


FLOAT_OPS = {
    "a / b": lambda a, b: a / b,
    "(a + b) * -a - b": lambda a, b: (a + b) * -a - b,
    "sqrt(a) * reciprocal(b)": lambda a, b: np.sqrt(a) * np.reciprocal(b),
    "rsqrt(a)": lambda a, b: np.reciprocal(np.sqrt(a)),
    "relu6(a) + relu(b)": lambda a, b: np.clip(a, 0, 6).astype(a.dtype) + np.maximum(b, np.zeros_like(b)),
    "clamp(a, -2, 3)": lambda a, b: np.clip(a, -2, 3).astype(a.dtype),
    "clamp(a, b, -b)": lambda a, b: np.where(np.isnan(b), a, np.minimum(np.maximum(a, b), -b)),
    "div_no_nan(a, b)": lambda a, b: np.where(b == 0, np.zeros_like(a), a / b),
    "mul_no_nan(a, b)": lambda a, b: np.where(b == 0, np.zeros_like(a), a * b),
}
INTEGER_OPS = {
    "a / b": truncated,
    "a % b": lambda x, y: x - truncated(x, y) * y,
    "a * b - -a + b * 3 + a * 10": lambda x, y: x * y + x + y * 3 + x * 10,
    "relu6(a) + relu(b) + clamp(a, 3, 100)": lambda x, y: min(max(x, 0), 6) + max(y, 0) + min(max(x, 3), 100),
    "clamp(a, b, 100)": lambda x, y: min(max(x, y), 100),
    "a - a * b": lambda x, y: x - x * y,
    "a == b": lambda x, y: x == y,
}


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("name", ["f16", "bf16", "f32", "f64"])
def test_floats_match_numpy(name, target):
    a, b = pairs(special_floats(DTYPES[name].numpy))
    for expression, function in FLOAT_OPS.items():
        assert_same_floats(run(expression, target, a=a, b=b), function(a, b), expression)


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("name", INTEGERS)
def test_integers_truncate_and_wrap(name, target):
    a, b = pairs(special_integers(DTYPES[name].numpy))
    for expression, function in INTEGER_OPS.items():
        np.testing.assert_array_equal(run(expression, target, a=a, b=b), exactly(function, a, b), expression)


@pytest.mark.parametrize("target", TARGETS[:2])
@pytest.mark.parametrize("dtype", [np.int8, np.uint8])
def test_all_bytes_divide_exactly_in_float_lanes(dtype, target):
    a, b = pairs(np.arange(256).astype(dtype))
    np.testing.assert_array_equal(run("a / b", target, a=a, b=b), exactly(truncated, a, b))


def divided(a, divisor):
    quotient = exactly(truncated, a, np.full_like(a, divisor))
    remainder = a - quotient * a.dtype.type(divisor)
    return {f"a / {divisor}": quotient, f"a % {divisor}": remainder, f"a % {divisor} == 0": remainder == 0}


@pytest.mark.parametrize("dtype", [np.int8, np.uint8])
def test_every_byte_by_every_constant(dtype):
    """One function does them all, which is many times faster than a kernel for each."""
    a = np.arange(256).astype(dtype)
    code, type_ = Builder(), type_of("a", a)
    parameters = [Parameter(name, type_, Register(Bank.GENERAL)) for name in ("a", "result")]
    source, output = (Pointer(code, each.name, each.register) for each in parameters)
    x = Input("a", type_)
    expected = [row for divisor in a[1:] for row in divided(a, divisor).values()]
    with code.loop(len(a) // 16, "bytes"):
        known = {x: [Chunk(type_.dtype, 0, 16).load(source)]}
        source.move(16)
        for divisor, op in itertools.product(a[1:], ("div_by_constant", "rem_by_constant", "divisible")):
            result_type = type_of("result", a == 0) if op == "divisible" else type_
            node = Elementwise(op, (x, constant_of(divisor, type_)), result_type)
            Chunk(type_.dtype, 0, 16).store(*Evaluator(code, 16, None, known).evaluate(node), output)
            output.move(16)
    results = np.empty((len(a) // 16, len(expected), 16), dtype)
    optab.Machine(optab.assemble(finish(code, "f", "", parameters, "gnu")), core=None).call("f", a, results)
    np.testing.assert_array_equal(np.hstack(results), expected)


@pytest.mark.parametrize("opt", [0, 2])
@pytest.mark.parametrize("name", INTEGERS)
def test_each_kind_of_constant_divisor(name, opt):
    values = special_integers(DTYPES[name].numpy)
    info = np.iinfo(values.dtype)
    for divisor in [7, 10, 14, 8, info.max, *([-1, -3, info.min] if info.min else [info.max - 1])]:
        multiples = exactly(truncated, values, np.full_like(values, divisor)) * values.dtype.type(divisor)
        a = np.concatenate([values, multiples, multiples - 1, multiples + 1])
        for expression, expected in divided(a, divisor).items():
            np.testing.assert_array_equal(run(expression, (None, opt), a=a), expected, expression)


@pytest.mark.parametrize("name", INTEGERS)
def test_quotients_join_a_sum(name):
    a = special_integers(DTYPES[name].numpy)
    b, divisors = a[::-1].copy(), [7, 10, 14, 8, 1, *([-3] if a.min() else [])]
    expected = sum(exactly(truncated, a, np.full_like(a, divisor)) for divisor in divisors) + b
    expression = " + ".join(["b", *(f"a / {divisor}" for divisor in divisors)])
    for opt in (0, 2):
        np.testing.assert_array_equal(run(expression, (None, opt), a=a, b=b), expected)


def test_a_quotient_is_added_within_its_last_shift():
    assert "sshr" not in optab.lower("a / 7 + b", {"a": "4xi32", "b": "4xi32"}).source


@pytest.mark.parametrize("target", TARGETS)
def test_bools_divide_as_floats(target):
    a, b = pairs(np.array([False, True]))
    assert_same_floats(run("a / b", target, a=a, b=b), a.astype(np.float32) / b, "bool")
    x, y = pairs(np.arange(3))
    z = np.arange(x.size, dtype=np.float32)
    assert_same_floats(
        run("(x == y) / (x == 1) * z", target, x=x, y=y, z=z), np.float32(x == y) / (x == 1) * z, "mixed"
    )


@pytest.mark.parametrize("target", TARGETS[1:])
@pytest.mark.parametrize("name", ["c64", "c128"])
def test_complex_errors_are_small_beside_the_modulus(name, target):
    dtype = DTYPES[name].numpy
    info, rng = np.finfo(dtype), np.random.default_rng(1)
    a, b = (rng.uniform(-1, 1, (2, 63)) + 1j * rng.uniform(-1, 1, (2, 63))).astype(dtype)
    cases = [("a / b", np.divide, scale) for scale in (1, info.max, info.tiny, info.smallest_subnormal * 512)]
    cases += [("a * b - -a + b", lambda a, b: a * b + a + b, 2.0**20), ("reciprocal(b)", lambda a, b: 1 / b, 1)]
    for expression, function, scale in cases:
        x, y = ((z.view(info.dtype) * info.dtype.type(scale)).view(dtype) for z in (a, b))
        expected = function(x.astype(np.clongdouble), y.astype(np.clongdouble))
        assert np.all(abs(run(expression, target, a=x, b=y) - expected) <= 4 * info.eps * abs(expected)), scale


@pytest.mark.parametrize("name", ["c64", "c128"])
def test_complex_zero_divisors(name):
    parts = [0.0, -0.0, 2.0, -np.inf, np.nan]
    a, b = pairs(np.array([complex(*each) for each in itertools.product(parts, parts)], DTYPES[name].numpy))
    part = a.real.dtype
    np.testing.assert_array_equal(run("a / b", a=a, b=b).view(part), (a / b).view(part))
    for op, plain in (("div_no_nan", "a / b"), ("mul_no_nan", "a * b")):
        expected = np.where(b == 0, 0, run(plain, a=a, b=b))
        assert_same_floats(run(f"{op}(a, b)", a=a, b=b).view(part), expected.view(part), op)


@pytest.mark.parametrize("target", TARGETS[:2])
@pytest.mark.parametrize("name", ["f16", "bf16", "f32", "f64"])
def test_fast_rsqrt_is_within_four_ulp_and_keeps_special_results(name, target):
    dtype = DTYPES[name].numpy
    specials = pairs(special_floats(dtype)[:9])
    random = np.exp(np.random.default_rng(2).uniform(-4, 4, (2, 601))).astype(dtype)
    a, b = np.concatenate([specials, random], axis=1)
    actual, expected = run("a / sqrt(b)", target, fast_math=True, a=a, b=b), a / np.sqrt(b)
    normal = np.isfinite(expected) & (expected != 0)
    assert_same_floats(actual[~normal], expected[~normal], "special")
    steps = actual[normal].view(f"i{dtype.itemsize}") - expected[normal].view(f"i{dtype.itemsize}")
    assert abs(steps).max() <= 4


@pytest.mark.parametrize("target", [TARGETS[0], TARGETS[2]])
@pytest.mark.parametrize("name", ["i8", "f16", "i32", "i64", "c64", "c128"])
def test_transposes_and_broadcasts_at_run_time_sizes(name, target):
    rng, (core, opt) = np.random.default_rng(3), target
    types = {"a": f"?x?x{name}", "b": f"?x1x{name}", "c": name}
    kernel = optab.lower("a.T * (b + c * c) - a", types, core=core, opt=opt)
    for size in (0, 1, 31):
        shapes = {"a": (size, size), "b": (size, 1), "c": ()}
        a, b, c = (rng.integers(-5, 5, shape).astype(DTYPES[name].numpy) for shape in shapes.values())
        np.testing.assert_array_equal(kernel.run(a=a, b=b, c=c).output, a.T * (b + c * c) - a)


@pytest.mark.parametrize("target", TARGETS[:2])
@pytest.mark.parametrize("name", ["u8", "i16", "f32", "c64"])
@pytest.mark.parametrize("shape", [(7, 37), (9, 19), (6, 3, 21)])
def test_transposes_in_tiles(shape, name, target):
    rng = np.random.default_rng(5)
    shapes = {"a": shape[::-1], "b": shape, "column": (*shape[:-1], 1), "row": shape[-1:]}
    arrays = {key: rng.integers(0, 100, sizes).astype(DTYPES[name].numpy) for key, sizes in shapes.items()}
    a, b, column, row = arrays.values()
    np.testing.assert_array_equal(run("a.T * column + b - row", target, **arrays), a.T * column + b - row)


@pytest.mark.parametrize("target", TARGETS[:2])
@pytest.mark.parametrize("name", ["u8", "i32"])
def test_an_array_compared_with_its_transpose(name, target):
    a = np.random.default_rng(6).integers(0, 2, (35, 35)).astype(DTYPES[name].numpy)
    np.testing.assert_array_equal(run("a == a.T", target, a=a), a == a.T)


@pytest.mark.parametrize("target", TARGETS[:2])
@pytest.mark.parametrize("name", ["u8", "f32", "i64", "c64"])
@pytest.mark.parametrize("other", [(3,), (2, 1, 4), (7,), (11, 1), (24,)])
def test_short_rows(name, other, target):
    rng, length = np.random.default_rng(4), other[-1] if other[-1] > 1 else 5
    a, b = (rng.integers(0, 9, shape).astype(DTYPES[name].numpy) for shape in ((2, 11, length), other))
    types = {"a": f"2x{'?' if other == (3,) else 11}x{length}x{name}", "b": b}
    np.testing.assert_array_equal(optab.lower("a * b - b", types, core=target[0]).run(a=a, b=b).output, a * b - b)


def test_the_ops_that_the_graph_allows_are_those_that_can_be_lowered():
    assert {*floats.OPERATIONS, "rsqrt", "exp"} == signatures.FLOAT_OPS
    assert {*complexes.OPERATIONS, *complexes.PARTWISE} == signatures.COMPLEX_OPS
    assert {*integers.OPERATIONS} == signatures.INTEGER_OPS
