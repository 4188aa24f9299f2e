"""Whole kernels against numpy. OPTAB_EXAMPLES multiplies the number of examples."""

import os

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import optab
from codegen.graph.tensors import DTYPES, parse_type
from optab.checking.cases import Case
from optab.checking.checker import Checker
from optab.checking.reference import evaluate
from tests.codegen.strategies import (
    COMPLEX,
    ELEMENTWISE,
    FLOATS,
    MATMUL_DTYPES,
    Axis,
    Call,
    elementwise_calls,
    matmul_calls,
    mixed_calls,
    names_in,
    targets,
)
from tests.strategies import thorough

EXAMPLES = 10 * int(os.environ.get("OPTAB_EXAMPLES", 1))


def assert_passes(call, target):
    """The check also fails a kernel that writes outside its output or clobbers a register."""
    types, arrays = {key: parse_type(text) for key, text in call.types.items()}, call.arrays
    case = Case(call.expression, call.expression, types, arrays, evaluate(call.expression, arrays))
    (outcome,) = Checker(**target, cold=True).run([case])
    assert outcome.status == "passed", f"{call.expression} on {call.types}, {target}: {outcome.reason}"


@pytest.mark.parametrize("dtype", DTYPES)
@settings(max_examples=EXAMPLES)
@given(data=st.data(), target=targets)
def test_elementwise_kernels_agree_with_numpy(dtype, data, target):
    assert_passes(data.draw(elementwise_calls(dtype)), target)


@thorough
@settings(max_examples=8 * EXAMPLES)
@given(call=mixed_calls(), target=targets)
def test_kernels_that_mix_dtypes_agree_with_numpy(call, target):
    assert_passes(call, target)


@pytest.mark.parametrize("dtype", MATMUL_DTYPES)
@settings(max_examples=EXAMPLES)
@given(data=st.data(), target=targets)
def test_matmuls_agree_with_numpy(dtype, data, target):
    assert_passes(data.draw(matmul_calls(dtype)), target)


@pytest.mark.parametrize("dtype", DTYPES)
def test_every_op_on_special_values(dtype):
    for expression in ELEMENTWISE[dtype]:
        call = Call(expression, dtype, {key: [Axis(511)] for key in names_in(expression)})
        assert_passes(call, {"core": "cortex-a53"})


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("expression", ["a / b", "a * b", "a - b", "sqrt(-a)", "div_no_nan(a, b)", "mul_no_nan(a, b)"])
def test_a_zero_has_the_sign_that_numpy_gives_it(expression, dtype):
    call = Call(expression, dtype, {key: [Axis(511)] for key in names_in(expression)})
    ours = optab.lower(expression, call.types, core=None).run(**call.arrays).output
    theirs = evaluate(expression, call.arrays).values
    with np.errstate(invalid="ignore"):
        zeros = theirs == 0
    assert zeros.any()
    assert ours[zeros].tobytes() == theirs[zeros].tobytes()


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("opt", [0, 2])
def test_infinities_and_nans_stay_in_their_rows_and_columns(dtype, opt):
    arrays = Call("a @ b", dtype, {"a": [Axis(7), Axis(9)], "b": [Axis(9), Axis(13)]}, special=False).arrays
    arrays["a"][1, 8], arrays["a"][6, 0], arrays["b"][8, 12] = np.inf, np.nan, -np.inf
    (outcome,) = optab.check(lower="a @ b", inputs=arrays, opt=opt, core=None).cases
    assert outcome.status == "passed", outcome.reason


@pytest.mark.parametrize(("dtype", "scale"), list(zip(COMPLEX, [1e30, 1e200], strict=True)))
def test_complex_division_does_not_overflow_or_underflow(dtype, scale):
    z = np.array([scale * (1 + 1j), (1 + 1j) / scale], DTYPES[dtype].numpy)
    assert optab.lower("a / b", {"a": z, "b": z}, core=None).run(a=z, b=z).output.tolist() == [1, 1]


@pytest.mark.parametrize("opt", [0, 2])
@pytest.mark.parametrize("expression", ["(a @ b) @ c", "(b * b) @ c", "(b.T @ a).T @ (c + c)"])
def test_an_empty_intermediate_result_gives_zeros(expression, opt):
    shapes = {"a": [Axis(3), Axis(3)], "b": [Axis(3), Axis(0)], "c": [Axis(0), Axis(5)]}
    assert_passes(Call(expression, "f32", shapes), {"core": None, "opt": opt})
