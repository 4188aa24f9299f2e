"""A user's kernel passes if it is within the manual's bounds, and fails if it mistakes a tie, a limit or a NaN."""

import numpy as np
import pytest

import optab
from optab.checking.comparison import compare
from optab.checking.reference import evaluate
from tests.strategies import thorough


@thorough
@pytest.mark.parametrize(
    ("expression", "right", "wrong"),
    [("round(a)", "frintn", "frinta"), ("maximum(a, 0)", "fmax ", "fmaxnm "), ("i16(a)", "sqxtn", "xtn")],
)
def test_a_kernel_that_is_right_only_on_ordinary_numbers_fails(expression, right, wrong, tmp_path):
    inputs, path = {"a": "16xf32"}, tmp_path / "kernel.s"
    source = optab.lower(expression, inputs).source
    for text, status in ((source, "passed"), (source.replace(right, wrong), "failed")):
        path.write_text(text)
        assert optab.check(lower=expression, inputs=inputs, kernel=path, core=None).cases[0].status == status


@pytest.mark.parametrize(("dtype", "allowed"), [("float16", 1), ("float32", 2), ("float64", 2)])
def test_the_error_that_exp_may_have(dtype, allowed):
    expected = evaluate("exp(a)", {"a": np.array([-3, 0.3, 5], dtype)})
    for steps in (-allowed - 1, -allowed, allowed, allowed + 1):
        actual = (expected.values.view(f"i{expected.values.itemsize}") + steps).view(dtype)
        assert (compare(actual, expected).complaint is None) == (abs(steps) == allowed)


def test_an_integer_may_be_off_by_one_only_near_a_tie():
    expected = evaluate("i8(round(exp(a)))", {"a": np.log(np.array([2.5, 7.25], np.float32))})
    verdicts = [compare(np.array(each, np.int8), expected).complaint is None for each in ([2, 7], [3, 7], [2, 8])]
    assert verdicts == [True, True, False]
