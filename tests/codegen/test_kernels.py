"""Lowered functions against numpy, in Unicorn and in our own simulator."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import mutually_broadcastable_shapes

import optab
from tests.codegen.harness import compile_for, run_in_unicorn

SPECIALS = np.array([0, -0.0, np.inf, -np.inf, np.nan, 1e-45, 1e-39, 3.4e38], np.float32)
LEVELS = st.sampled_from([0, 2])
SIDES = st.integers(0, 9) | st.integers(10, 37)
ELEMENTWISE = ["a / b", "a * b", "b / a", "a * b / a", "(a / b) * (a / b)", "a / a"]


def run_in_simulator(expression, inputs, opt):
    return optab.lower(expression, inputs, core=None, opt=opt).run(**inputs).output


on_both = pytest.mark.parametrize("run", [run_in_unicorn, run_in_simulator])


def operands(shapes, specials=False):
    random = np.random.default_rng(1)
    arrays = [np.asarray(random.standard_normal(shape), np.float32) for shape in shapes]
    if specials:
        arrays = [np.where(random.random(x.shape) < 0.2, random.choice(SPECIALS, x.shape), x) for x in arrays]
    return dict(zip("abcdefg", arrays, strict=False))


def assert_elementwise(run, expression, shapes, opt):
    inputs = operands(shapes, specials=True)
    with np.errstate(all="ignore"):
        expected = np.asarray(eval(expression, dict(inputs)))
    actual = run(expression, inputs, opt)
    np.testing.assert_array_equal(actual, expected, strict=True)
    assert (np.signbit(actual) == np.signbit(expected))[~np.isnan(expected)].all()


def assert_matmul(run, shapes, opt, expression="a @ b"):
    inputs = operands(shapes)
    exact = eval(expression, {name: array.astype(np.float64) for name, array in inputs.items()})
    scale = eval(expression, {name: abs(array) for name, array in inputs.items()})
    actual = run(expression, inputs, opt)
    assert actual.shape == exact.shape
    assert (abs(actual - exact) <= shapes[0][-1] * np.finfo(np.float32).eps * scale).all()


@st.composite
def elementwise_shapes(draw):
    outer = draw(mutually_broadcastable_shapes(num_shapes=2, max_dims=4, max_side=3)).input_shapes
    side = draw(SIDES)
    return [(*shape, draw(st.sampled_from([side, side, 1]))) for shape in outer]


@st.composite
def matmul_shapes(draw):
    left, right = draw(mutually_broadcastable_shapes(num_shapes=2, max_dims=3, max_side=2)).input_shapes
    m, k, n = draw(st.integers(0, 9)), draw(st.integers(0, 13)), draw(SIDES)
    return [draw(st.sampled_from([full, full, full, (k,)])) for full in [(*left, m, k), (*right, k, n)]]


@on_both
@settings(max_examples=80)
@given(st.sampled_from(ELEMENTWISE), elementwise_shapes(), LEVELS)
def test_elementwise_is_numpys_bit_for_bit(run, expression, shapes, opt):
    assert_elementwise(run, expression, shapes, opt)


@on_both
@settings(max_examples=80)
@given(matmul_shapes(), LEVELS)
def test_matmul_is_within_the_bound_of_a_sum(run, shapes, opt):
    assert_matmul(run, shapes, opt)


@on_both
@pytest.mark.parametrize("opt", [0, 2])
@pytest.mark.parametrize(
    ("expression", "shapes"),
    [
        ("a / b", [(), ()]),
        ("a / b", [(), (35,)]),
        ("a / b", [(2, 1) * 4, (1, 2) * 4]),
        ("a * b", [(2, 1100), (1100,)]),
        ("a * b / c * d / e * f / g", [(2, 1, 1), (3, 1), (35,), (), (2, 3, 35), (2, 1, 35), (1,)]),
    ],
)
def test_elementwise_edges(run, expression, shapes, opt):
    assert_elementwise(run, expression, shapes, opt)


@on_both
@pytest.mark.parametrize("opt", [0, 2])
@pytest.mark.parametrize(
    "shapes",
    [
        [(9, 11), (11, 47)],  # the widest ragged tile, which needs callee-saved registers
        [(2, 1, 2, 1, 2, 1, 9, 9), (1, 2, 1, 2, 1, 2, 9, 3)],  # the deepest nest
        [(5, 1100), (1100, 2)],  # strides past the immediate of `add`
        [(3, 1, 5), (5, 6)],
    ],
)
def test_matmul_edges(run, shapes, opt):
    assert_matmul(run, shapes, opt)


def test_strides_past_16_bits():
    assert_matmul(run_in_unicorn, [(2, 2), (2, 17001)], 2)


@on_both
def test_matmul_of_an_input_with_itself(run):
    assert_matmul(run, [(2, 9, 9)], 2, "a @ a")


@pytest.mark.parametrize("expression", ["a / b", "a * b", "a @ b"])
def test_level_0_is_scalar_and_level_2_is_neon_and_both_are_loops(expression):
    def source(side, opt):
        return compile_for(expression, dict.fromkeys("ab", np.empty((side, side), np.float32)), opt).source

    def arithmetic(opt):
        return [line for line in source(64, opt).splitlines() if line.startswith("    f")]

    assert [".4s" in line for line in arithmetic(0)] == [False]
    assert {".4s" in line for line in arithmetic(2)} == {True}
    for opt in (0, 2):
        small, *larger = (source(side, opt).count("\n") for side in (64, 128, 1024, 4096))
        if (expression, opt) == ("a @ b", 2):
            # The tile, and so the ragged edges, differ by size. Unrolling any axis would give many times the lines.
            assert max(larger) < 1.25 * small
        else:
            assert larger[0] == small
            assert max(larger) <= small + 2  # A large count or stride takes one more instruction.
