import pytest

from codegen.compiler import compile_expression
from codegen.graph.tensors import parse_type
from common.errors import Error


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
        (("sqrt(a)", "4xi32"), "'sqrt' is not supported on i32; it takes f16 bf16 f32 f64"),
        (("a % b",), "'%' is not supported on f32"),
        (("a @ a", "4xu8"), "'@' is not supported on u8"),
        (("a + 256", "4xu8"), "does not fit u8"),
        (("a + -1", "4xu8"), "does not fit u8"),
        (("a * 0.5", "4xi32"), "does not fit i32"),
        (("a * nan", "4xi32"), "does not fit i32"),
        (("a / 2", "4xbool"), "does not fit bool"),
        (("a * 1e5", "4xf16"), "round to infinity"),
        (("a * 1" + "0" * 400,), "round to infinity"),
        (("a * 1e-60",), "round to zero"),
        (("a * 1j",), "complex number does not fit f32"),
        (("a * (1 / 0)",), "division by zero"),
        (("a * relu(2)",), "must be a tensor"),
        (("1 + 2",), "names no tensor"),
        (("a @ 2",), "no scalars"),
        (("relu(a, b)",), r"write relu\(x\)"),
        (("clamp(a, 1, min=2)",), r"write clamp\(x, min, max\)"),
        (("div_no_nan(a)",), r"write div_no_nan\(x, y\)"),
        (("a == b == a",), "not supported"),
        (("a * 'b'",), "not supported"),
        (("a * b", "4x"), "not a type"),
        (("a * b", "1x" * 9 + "f32"), "limit of 8"),
        (("a * b", "20000x1xf32", "20000xf32"), r"limit of 2\^28"),
        (("a * b", "4xf32", "4xf32", 1), "0 or 2"),
        (("a * b", "4xf32", "4xf32", 2, "f\nret"), "cannot name a function"),
        (("a *",), "invalid syntax"),
        (("",), "invalid syntax"),
        (("a\0",), r"U\+0000"),
        (("a\udcff",), "0xff, which is not UTF-8"),
        (("a ** b",), "not supported"),
        (("a" + " * a" * 150,), "limit of 100"),
        (("a" + " * a" * 2_000,), "limit of 100"),
        (("a" + " * a" * 50_000,), "limit of 10,000 characters"),
        (("(" * 101 + "a" + ")" * 101,), "limit of 100"),
        (("(" * 9000 + "a" + ")" * 9000,), "limit of 100"),
        (("-" * 9000 + "a",), "limit of 100"),
        (("a * 1e400", "4xf64"), "round to infinity"),
        (("a * 1e400j", "4xc128"), "round to infinity"),
        (("clamp(a, 0, 1e400)", "4xi32"), "round to infinity"),
        (("a * 0.01e-400", "4xf64"), "round to zero"),
        (("a * (1e200 * 1e200)", "4xf64"), "round to infinity"),
        (("a * (1e-200 / 1e200)", "4xf64"), "round to zero"),
        (("a \u2212 b",), r"1:3: error: .*MINUS SIGN \(write - instead\)"),
        (("\u2018a / b\u2019",), "1:1: error: .*LEFT SINGLE QUOTATION MARK"),
        (("a # \x1b[2J",), r"U\+001B"),
        (("a * b", "3\u00d74xf32"), r"MULTIPLICATION SIGN \(write x instead\)"),
    ],
)
def test_bad_input_names_its_cause(arguments, message):
    with pytest.raises(Error, match=message):
        compile_with(*arguments)


@pytest.mark.parametrize(
    ("expression", "marker"),
    [
        ("a / cc * b", "    ^^"),
        ("a + log(a)", "    ^^^"),
        ("a - a * b + 1", "    ^^^^^"),
        ("b + b * -1e10", "        ^^^^^"),
        ("1 + sqrt(b)", "    ^^^^^^^"),
    ],
)
def test_an_error_points_at_its_place(expression, marker):
    with pytest.raises(Error) as raised:
        compile_with(expression, b="4xi32")
    assert str(raised.value).splitlines()[1:] == [f"  {expression}", f"  {marker}"]


@pytest.mark.parametrize(
    ("expression", "a", "b", "advice", "mended"),
    [
        ("a * (b + 1)", "f32", "i32", "f32(b + 1)", "a * f32(b + 1)"),
        ("a + b", "f16", "bf16", "f32(a) and f32(b)", "f32(a) + f32(b)"),
        ("a + b", "f16", "u8", "f16(b)", "a + f16(b)"),
        ("a - b", "u8", "i8", "i16(a) and i16(b)", "i16(a) - i16(b)"),
        ("maximum(a, b)", "f32", "f64", "f64(a)", "maximum(f64(a), b)"),
        ("a * b", "c64", "f32", "c64(b)", "a * c64(b)"),
        ("a * (b == 0)", "i32", "i32", "i32(b == 0)", "a * i32(b == 0)"),
        ("a @ b", "u8", "i8", "i32(a) and i32(b)", "i32(a) @ i32(b)"),
        ("sum(a == b)", "u8", "u8", "i32(a == b)", "sum(i32(a == b))"),
        ("exp(a)", "i8", "i8", "f32(a)", "exp(f32(a))"),
    ],
)
def test_an_error_names_the_cast_to_write(expression, a, b, advice, mended):
    with pytest.raises(Error) as raised:
        compile_with(expression, f"4x{a}", f"4x{b}")
    assert str(raised.value).splitlines()[0].endswith(f"; write {advice}")
    compile_with(mended, f"4x{a}", f"4x{b}", opt=0)
