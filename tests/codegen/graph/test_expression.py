"""The expression language, run-time sizes and stages, against numpy."""

import numpy as np
import pytest

import optab
from codegen.compiler import compile_expression
from optab.kernel import types_of

NUMPY = {"sqrt": np.sqrt, "relu": lambda x: np.maximum(x, 0)}


def whole_numbers(dtype, **shapes):
    """Small enough that sums are exact in any order."""
    random = np.random.default_rng(1)
    return {key: random.integers(1, 5, shape).astype(dtype) for key, shape in shapes.items()}


def assert_equal(actual, expected):
    np.testing.assert_array_equal(actual, expected, strict=True)


@pytest.mark.parametrize("opt", [0, 2])
@pytest.mark.parametrize(
    "expression",
    [
        "a",
        "-a + +b",
        "1 - a * (1 / 3) / -0.1",
        "a.T",
        "a.T.T * v.T",
        "s + s.T",
        "(a * b + 1).T",
        "(a * v).T",
        "t.T",
        "(a + b) @ c",
        "a @ c @ s",
        "a @ (c @ s)",
        "a @ b.T",
        "s.T @ s - s",
        "(a @ c).T @ a",
        "(t @ c).T",
        "relu(2 * (a @ c) - 30)",
        "a @ c + a @ (c * c)",
        "(a @ c) * (a @ c)",
        "v @ c + a @ c",
        "a * (v @ v)",
    ],
)
@pytest.mark.parametrize("constant", ["", "bcv"])
def test_an_expression_means_what_it_does_in_numpy(expression, constant, opt):
    arrays = whole_numbers(np.float32, a=(3, 6), b=(3, 6), c=(6, 5), s=(5, 5), v=6, t=(2, 3, 6))
    expected = eval(expression, NUMPY | arrays)
    constants = {key: arrays.pop(key) for key in constant}
    kernel = optab.lower(expression, arrays, constants=constants, core=None, opt=opt)
    assert_equal(kernel.run(**arrays).output, expected)


@pytest.mark.parametrize("shape", [(4, 3), (4, 1), (4, 0)])
def test_a_uniform_constant_is_a_matrix_too(shape):
    a, c = whole_numbers(np.float32, a=(2, 4))["a"], np.full(shape, 2, ">f4")
    assert_equal(optab.lower("a @ c", {"a": a}, constants={"c": c}, core=None).run(a=a).output, a @ c)


@pytest.mark.parametrize(
    ("expression", "a", "expected"),
    [
        ("a + 255", np.uint8([1, 2]), np.uint8([0, 1])),
        ("a * -128", np.int8([1, 0]), np.int8([-128, 0])),
        ("a * 2.0", np.int32([4]), np.int32([8])),
        ("a + 18446744073709551615", np.uint64([0]), np.uint64([2**64 - 1])),
        ("a * 0.1", np.float16([3]), np.float16([3]) * np.float16(0.1)),
        ("a * -0.0", np.float64([np.inf]), np.float64([np.nan])),
        ("a / sqrt(2)", np.float32([3]), np.float32([3]) / np.float32(2**0.5)),
        ("a * (1 + 2j)", np.complex64([2]), np.complex64([2 + 4j])),
        ("a == 3", np.int16([3, 4]), np.array([True, False])),
        ("a / a", np.array([True, False]), np.float32([1, np.nan])),
        ("1 / a * 0.5", np.array([True, False]), np.float32([0.5, np.inf])),
        ("(a == 1) / (a == a)", np.int64([1, 2]), np.float32([1, 0])),
        ("a @ a == 5", np.int32([1, 2]), np.array(True)),
    ],
)
def test_dtypes_of_literals_and_results(expression, a, expected):
    assert_equal(optab.lower(expression, {"a": a}, core=None).run(a=a).output, expected)


@pytest.mark.parametrize("dtype", [np.float32, np.int8])
@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ("a", [-9, 0, 9]),
        ("a, -1", [-1, 0, 9]),
        ("a, -1, 2", [-1, 0, 2]),
        ("a, max=2", [-9, 0, 2]),
        ("a, None, 2", [-9, 0, 2]),
        ("a, max=nan, min=1", [1, 1, 9]),
        ("a, -inf, inf", [-9, 0, 9]),
        ("a, nan, -a", [-9, 0, -9]),
    ],
)
def test_the_forms_of_clamp(arguments, expected, dtype):
    a = np.array([-9, 0, 9], dtype)
    assert_equal(optab.lower(f"clamp({arguments})", {"a": a}, core=None).run(a=a).output, np.array(expected, dtype))


@pytest.mark.parametrize(
    ("expression", "types", "shapes"),
    [
        ("a + b", "? ?", "[n0] [n0] [n0]"),
        ("a + b", "?x1 ?", "[n0, 1] [n1] [n0, n1]"),
        ("b + a", "?x? ?", "[n0, n1] [n1] [n0, n1]"),
        ("b @ a", "?x? ?x?", "[n0, n1] [n2, n0] [n2, n1]"),
        ("a + a.T", "?x? ?", "[n0, n0] [n1] [n0, n0]"),
        ("a @ b", "?x? 4x?", "[n0, 4] [4, n1] [n0, n1]"),
    ],
)
def test_sizes_that_must_be_equal_are_one(expression, types, shapes):
    inputs = types_of({key: f"{shape}xf32" for key, shape in zip("ab", types.split(), strict=True)})
    function = compile_expression(expression, inputs, 0)
    assert " ".join(str(list(type_.shape)) for type_ in [*function.inputs.values(), function.output]) == shapes


@pytest.mark.parametrize(("m", "k", "n"), [(3, 4, 5), (0, 2, 2), (2, 0, 2), (1, 1, 1), (9, 7, 21)])
def test_sizes_follow_the_pointers_in_order_of_first_appearance(m, k, n):
    a, b = whole_numbers(np.float32, a=(m, k), b=(k, n)).values()
    kernel = optab.lower("a @ b", {"b": "?x?xf32", "a": "?x?xf32"}, core=None)
    output = np.full((m, n), np.nan, np.float32)
    optab.Machine(optab.assemble(kernel.source), core=None).call("kernel", b, a, output, k, n, m)
    assert_equal(output, a @ b)
    assert_equal(kernel.run(a=a, b=b).output, a @ b)


def test_a_run_time_size_never_broadcasts():
    with pytest.raises(optab.Error, match="its size 1 must equal an earlier one, 3"):
        optab.lower("a + b", {"a": "?xf32", "b": "?xf32"}).run(**whole_numbers(np.float32, a=3, b=1))
