"""CALL, judged by what Python and numpy make of the same text."""

import pickle

import numpy as np
import pytest

import optab
from codegen.graph.tensors import DTYPES
from optab.calls.call import Call

VARY = {"n": 12, "k": 5}


def only(argument):
    return Call(f"f({argument})").arguments(VARY).values[0]


@pytest.mark.parametrize(
    "text",
    ["4 * n + 1", "-n // k", "-n % k", "(n + 7) & ~7", "1 << n >> 2 | 1 ^ k", "2**64 - 1", "0x1_0", "1.5", "n / 2.0"],
)
def test_arithmetic_is_pythons(text):
    expected = eval(text, dict(VARY))
    assert (only(text), type(only(text))) == (expected, type(expected))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("f32(2)", np.float32(2)),
        ("f32(1 / n)", np.float32(1 / 12)),
        ("f16(-inf)", np.float16("-inf")),
        ("i32(-1)", np.int32(-1)),
        ("u64(2**64 - 1)", np.uint64(2**64 - 1)),
        ("None", None),
        ("'a(\\n é'", "a(\n é"),
        ("b'\\xff'", b"\xff"),
    ],
)
def test_a_value_has_its_type(text, expected):
    assert (only(text), type(only(text))) == (expected, type(expected))


@pytest.mark.parametrize("name", DTYPES)
def test_arrays_are_seeded_and_differ_from_each_other(name):
    call = Call(f"f({name}[n, k], {name}[n, k])")
    first, second = call.arguments(VARY).values
    assert (first.shape, first.dtype) == ((12, 5), DTYPES[name].numpy)
    assert np.isfinite(first).all()
    assert first.tobytes() == pickle.loads(pickle.dumps(call)).arguments(VARY).values[0].tobytes() != second.tobytes()
    assert first.tobytes() != call.arguments(VARY, seed=1).values[0].tobytes()


def test_other_contents():
    assert only("zeros(i16[2, 1])").tolist() == [[0], [0]]
    assert only("full(f32[2], k / 2)").tolist() == [2.5, 2.5]
    assert set(only("random(u8[5000], 0, 65)").tolist()) == set(range(65))
    assert set(only("random(u8[100], 254, 256)").tolist()) == {254, 255}
    assert set(only("random(f16[100], 1024, 1026)").tolist()) == {1024, 1025}


@pytest.mark.parametrize("order", "CF")
def test_a_saved_array_keeps_its_layout_and_travels_with_the_call(order, tmp_path):
    saved = np.array([[1, 2, 3], [4, 5, 6]], np.int16, order=order)
    np.save(tmp_path / "x.npy", saved)
    call = pickle.dumps(Call(f"f(array({str(tmp_path / 'x.npy')!r}))"))
    (tmp_path / "x.npy").unlink()
    (array,) = pickle.loads(call).arguments({}).values
    assert (array.tolist(), array.strides, array.flags.writeable) == (saved.tolist(), saved.strides, True)


@pytest.mark.parametrize("view", ["[:, :3]", "[::-1]", ".T", "[1:n - 1, ::2].T"])
def test_a_view_is_numpys(view):
    whole, part = Call(f"f(x := f32[n, k], x{view})").arguments(VARY).values
    assert part.__array_interface__ == eval(f"x{view}", {"x": whole, **VARY}).__array_interface__


def test_an_offset_leaves_the_whole_array_in_bounds():
    machine = optab.Machine(optab.assemble("f: ldurb w1, [x0, #-3]; and x0, x0, #63; ret"), None)
    for text in ("u8[n] + 3", "3 + u8[n]", "i32[n] + 5 * n - 57"):
        result = machine.call("f", only(text), returns=int)
        assert (result.value, result.warnings) == (3, [])


def test_the_names_the_function_and_the_arrays():
    call = Call(" lambda.1 (k, struct(n, [None, x := u8[m], x]),\n vector(f32[4]), f32(inf)) -> i32")
    assert (call.function, call.names, call.returns) == ("lambda.1", ("k", "n", "m"), np.int32)
    assert list(call.arguments({"m": 1, **VARY}).arrays) == [f"entry {at} of member 2 of argument 2" for at in (2, 3)]


def test_sixteen_levels_are_allowed():
    value = only("struct(" * 8 + "[" * 8 + "f32[n]" + "]" * 8 + ")" * 8)
    assert optab.Machine(optab.assemble("f: ret"), None).call("f", value).warnings == []


@pytest.mark.parametrize(
    ("text", "marked", "phrase"),
    [
        ("", "", "starts with the function's name"),
        ("f", "", "write f()"),
        ("f(1", "(", "never closed"),
        ("f(1 2)", "1", "invalid syntax"),
        ("f(1).real", ".real", "after the call"),
        ("f(1) -> int", "int", "result's type"),
        ("f(n=1)", "n=1", "by position"),
        ("é('é', \u22121)", "\u2212", "write - instead"),
        ("é('é', m)", "m", "--vary m=64"),
        ("f(NULL)", "NULL", "None"),
        ("f(f32)", "f32", "is a type"),
        ("f(float[n])", "float", "did you mean f32"),
        ("f(int32_t(1))", "int32_t", "did you mean i32"),
        ("f(zero(f32[n]))", "zero", "did you mean zeros"),
        ("f(__import__('os'))", "__import__", "no function"),
        ("f(f32[n].__class__)", "f32[n].__class__", "expected an array"),
        ("f(lambda: 1)", "lambda: 1", "expected an argument"),
        ("f(*[1])", "*[1]", "expected an argument"),
        ("f(n / 2)", "n / 2", "write //"),
        ("f(n % (k - 5))", "n % (k - 5)", "division by zero"),
        ("f(1 << -1)", "1 << -1", "negative"),
        ("f(1.5 & 1)", "1.5 & 1", "whole numbers"),
        ("f(2**64)", "2**64", "64 bits"),
        ("f(9**9**9**9)", "9**9**9", "128 bits"),
        ("f(1 << 10**30)", "1 << 10**30", "128 bits"),
        ("f(i8(128))", "128", "-128 to 127"),
        ("f(i32(1.5))", "1.5", "whole number"),
        ("f(f16(1e5))", "1e5", "too large for f16"),
        ("f(f32(1, 2))", "f32(1, 2)", "takes 1 argument"),
        ("f(f32[k - n])", "k - n", "negative"),
        ("f(f32[n][k])", "k", "slices"),
        ("f(f32[n][::0])", "::0", "step"),
        ("f(f32[n][:, 1:])", "1:", "1 dimension"),
        ("f(f32[10**12])", "f32[10**12]", "2^28 elements"),
        ("f(f64[2**28], u8[1])", "u8[1]", "2,048 MiB"),
        ("f(u8[n] + 13)", "u8[n] + 13", "outside the array"),
        ("f(x := u8[n][::2], x + 1)", "x", "not with a view"),
        ("f(x := u8[n], x := u8[k])", "x", "taken"),
        ("f(random(u8[n], 0, 257))", "257", "ends at 256"),
        ("f(random(f32[n], 1, 1))", "1", "not empty"),
        ("f(random(f32[n]))", "random(f32[n])", "takes 3 arguments"),
        ("f(vector(f32[3]))", "f32[3]", "8 or 16 bytes"),
        ("f([f32[n], 2])", "2", "a table holds pointers"),
        ("f([f32[n]] * 2)", "[f32[n]]", "expected a number"),
        ("f(struct())", "struct()", "member"),
        ("f(by_value(f32[2]))", "by_value(f32[2])", "struct's member"),
        ("f(array('missing.npy'))", "'missing.npy'", "No such file"),
        ("f(" + "[" * 17 + "]" * 17 + ")", "[", "limit of 16"),
        ("f(" + "(" * 4000 + ")", "(", "limit of 16"),
        ("f(" + "1+" * 4000 + "1)", "f(1+", "limit of 100"),
        ("f(" + "-" * 9000 + "1)", "f(--", "limit of 100"),
        ("f()" + "->u8)" * 1000 + "->u8", ")", "unmatched"),
        ("f(" + "1," * 10**6 + ")", "", "10,000 characters"),
    ],
    ids=lambda value: ascii(value[:30]),
)
def test_a_wrong_call_gets_a_caret_and_a_cause(text, marked, phrase):
    with pytest.raises(optab.Error) as raised:
        Call(text).check(VARY)
    cause, shown, carets = str(raised.value).split("\n")
    assert phrase in cause
    under = shown[carets.index("^") : len(carets)]
    assert under == marked or (len(text) > 80 and under.startswith(marked))
