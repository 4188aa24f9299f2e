"""The reference judges the compiler, so its own answers are held to values worked out by hand."""

import numpy as np
import pytest

from optab.checking.comparison import compare
from optab.checking.reference import evaluate

NAN, INF = np.nan, np.inf


@pytest.mark.parametrize(
    ("expression", "dtype", "a", "b", "expected"),
    [
        ("a / b", "int8", [-7, 7, 5, -128, -128], [2, -2, 0, -1, 127], [-3, -3, 0, -128, -1]),
        ("a % b", "int64", [-7, 7, 5, -(2**63)], [2, -2, 0, -1], [-1, 1, 5, 0]),
        ("a / b", "uint64", [2**64 - 1, 5], [3, 0], [(2**64 - 1) // 3, 0]),
        ("relu6(a / b)", "int32", [7, -7, 100], [2, 2, 3], [3, 0, 6]),
        ("a % 3 == b", "int16", [-4, 4], [-1, -1], [True, False]),
        ("clamp(a, -inf, 2.0) + clamp(b, min=1)", "uint8", [0, 9], [0, 9], [1, 11]),
        ("a / b", "bool", [1, 0, 1], [0, 0, 1], [INF, NAN, 1]),
        ("div_no_nan(a, b)", "float32", [NAN, INF, 1], [0, -0.0, 2], [0, 0, 0.5]),
        ("mul_no_nan(a, b)", "float32", [0, INF], [INF, 0], [NAN, 0]),
        ("clamp(a, b, 4)", "float16", [NAN, 1, 1, 5], [0, NAN, 2, 0], [NAN, 1, 2, 4]),
        ("rsqrt(a) - reciprocal(b) * (1 / 2)", "float64", [4], [-2], [0.75]),
        ("a / b", "complex64", [1e30 + 1e30j], [1e30 + 1e30j], [1]),
        ("a.T @ b", "int32", [[1, 2], [3, 4]], [1, 10], [31, 42]),
    ],
)
def test_the_rules(expression, dtype, a, b, expected):
    np.testing.assert_array_equal(
        evaluate(expression, {"a": np.array(a, dtype), "b": np.array(b, dtype)}).values, expected
    )


@pytest.mark.parametrize(
    ("expression", "right", "wrong"),
    [
        ("a @ b", 1.7, 1.8),  # 3 * 2^-23 * (2^21 + 1) is 0.75.
        ("relu(a @ b) * 4 + 1", 7.9, 8.1),
        ("1 / (a @ b)", 3.9, 4.1),
        ("sqrt(a @ b)", 0.5, NAN),
    ],
)
def test_a_sum_that_cancels_gets_its_bound_and_no_more(expression, right, wrong):
    expected = evaluate(expression, {"a": np.float32([2**20, 1 + 2**-23, -(2**20)]), "b": np.float32([1, 1, 1])})
    assert compare(np.array(right, np.float32), expected).complaint is None
    assert compare(np.array(wrong, np.float32), expected).complaint


@pytest.mark.parametrize(("large", "exact"), [(2**24 - 2, True), (2**24, False)])
def test_a_sum_that_no_order_rounds_must_be_exact(large, exact):
    expected = evaluate("a @ b", {"a": np.float32([large, 1, -large]), "b": np.float32([1, 1, 1])})
    assert bool(compare(np.array(0, np.float32), expected).complaint) == exact


def test_a_bias_may_be_summed_first():
    ones = np.ones(20, np.float32)
    expected = evaluate("a @ b + c", {"a": ones, "b": ones, "c": np.float32(2**24)})
    assert compare(np.array(2**24, np.float32), expected).complaint is None


def test_an_elementwise_result_must_be_exact():
    expected = evaluate("a / 3", {"a": np.float32([1, 2])})
    assert compare(np.nextafter(expected.values, 1), expected).complaint.startswith("2 of 2 elements")


def test_an_infinite_part_does_not_make_a_complex_product_exact():
    expected = evaluate("a * a - inf", {"a": np.complex64([1 + 1j])})
    assert compare(np.complex64([complex(-INF, 2 + 2**-22)]), expected).complaint is None
