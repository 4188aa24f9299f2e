import pytest

from codegen.compiler import compile_expression
from codegen.tensors import parse_type
from isa.errors import Error


def compile_with(expression, a="4xf32", b="4xf32", opt=2, name="kernel"):
    return compile_expression(expression, {"a": parse_type(a), "b": parse_type(b)}, opt, name)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("a / b", "3x4xf32", "5xf32"), "3x4xf32 with 5xf32"),
        (("a @ b", "3x4xf32", "5x6xf32"), "3x4xf32 by 5x6xf32: the inner sizes 4 and 5"),
        (("a @ b", "2x3x4xf32", "3x4x5xf32"), "2x3x4xf32 by 3x4x5xf32"),
        (("a @ b", "f32"), "no scalars"),
        (("a * b", "4xi32"), "mix i32 and f32"),
        (("a * b", "4xi32", "4xi32"), "i32 is not supported"),
        (("a * b", "4x"), "not a type"),
        (("a * b", "?xf32"), "run-time sizes"),
        (("a * b", "1x" * 9 + "f32"), "limit of 8"),
        (("a * b", "20000x1xf32", "20000xf32"), r"limit of 2\^28"),
        (("a * b", "4xf32", "4xf32", 1), "0 or 2"),
        (("a * b", "4xf32", "4xf32", 2, "f\nret"), "cannot name a function"),
        (("a *",), "invalid syntax"),
        (("",), "invalid syntax"),
        (("a\0",), "null bytes"),
        (("a\udcff",), "surrogates"),
        (("a ** b",), "not supported"),
        (("a @ b * a",), "result of '@'"),
        (("a * b @ a",), "must be inputs"),
        (("a" + " * a" * 150,), "limit of 100"),
        (("a" + " * a" * 50_000,), "limit of 100"),
    ],
)
def test_bad_input_names_its_cause(arguments, message):
    with pytest.raises(Error, match=message):
        compile_with(*arguments)


def test_an_error_points_at_its_place():
    with pytest.raises(Error) as raised:
        compile_with("a / cc * b")
    assert str(raised.value).splitlines()[1:] == ["  a / cc * b", "      ^^"]


def test_running_out_of_registers_is_refused():
    inputs = {name: parse_type("64xf32") for name in "abcdefgh"}
    with pytest.raises(Error, match="at most 7 inputs"):
        compile_expression("a * h", inputs, 2)
    del inputs["h"]
    with pytest.raises(Error, match="more vector registers"):
        compile_expression("a/b * (b/c * (c/d * (d/e * (e/f * (f/g * (g/a * (a/c * (a/d * b))))))))", inputs, 2)
