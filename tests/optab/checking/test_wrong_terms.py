"""Kernels with one wrong term must fail, and right ones must pass in any order."""

import json
from pathlib import Path

import numpy as np
import pytest

import optab
from codegen.graph.tensors import DTYPES
from optab.checking.comparison import compare
from optab.checking.probes import probes
from optab.checking.random_cases import expression_case

KERNELS = Path(__file__).parents[3] / "examples/kernels"
# How each dtype is loaded into register {0} from {1}, accumulated, and stored.
ARITHMETIC = {
    "f32": ("ldr s{0}, {1}, lsl #2]", "fmadd s0, s1, s2, s0", "str s0, [x2]"),
    "f64": ("ldr d{0}, {1}, lsl #3]", "fmadd d0, d1, d2, d0", "str d0, [x2]"),
    "f16": ("ldr h{0}, {1}, lsl #1]; fcvt s{0}, h{0}", "fmadd s0, s1, s2, s0", "fcvt h0, s0; str h0, [x2]"),
    "bf16": (
        "ldr h{0}, {1}, lsl #1]; shl d{0}, d{0}, #16",
        "fmadd s0, s1, s2, s0",
        "fmov w5, s0; ubfx w6, w5, #16, #1; add w5, w5, w6; mov w6, #0x7fff; add w5, w5, w6; lsr w5, w5, #16;"
        "strh w5, [x2]",
    ),
    "i32": ("ldr s{0}, {1}, lsl #2]", "mla v0.2s, v1.2s, v2.2s", "str s0, [x2]"),
}
# What is done in place of the term x4, whose factors are at x5 and x6.
FAULTS = {"none": "", "drop": "b next", "repeat": "{term}", "misplace": "sub x6, x6, #1"}


def dot(dtype, fault="none", at=0, after=""):
    """A dot product, summed from the last term to the first."""
    load, accumulate, store = ARITHMETIC[dtype]
    term = f"{load.format(1, '[x0, x5')}; {load.format(2, '[x1, x6')}; {accumulate}"
    return f"""
kernel: movi d0, #0; mov x4, x3; ldr x7, ={at}
next:   subs x4, x4, #1; b.lo done
        mov x5, x4; mov x6, x4
        cmp x4, x7; b.ne 1f
        {FAULTS[fault].format(term=term)}
1:      {term}
        b next
done:   {after}
        {store}
        ret
"""


@pytest.fixture
def check(tmp_path):
    def check(source, expression="a @ b", dtype="f32", size=127, **options):
        (tmp_path / "kernel.s").write_text(source)
        options.setdefault("inputs", dict.fromkeys("ab", f"?x{dtype}"))
        return optab.check(lower=expression, size=size, kernel=tmp_path / "kernel.s", core=None, **options).cases[0]

    return check


@pytest.mark.parametrize("dtype", ARITHMETIC)
@pytest.mark.parametrize("size", [2, 65536])
def test_one_wrong_term_of_a_dot_product_fails(dtype, size, check):
    statuses = [check(dot(dtype, fault, size - 1), dtype=dtype, size=size).status for fault in FAULTS]
    assert statuses == ["passed", "failed", "failed", "failed"]


@pytest.mark.parametrize("name", ["dot", "dot_vector", "dot_unrolled"])
def test_the_examples_pass_in_their_own_orders(name, check):
    assert check((KERNELS / f"{name}.s").read_text(), size=4095).status == "passed"


@pytest.mark.parametrize(
    ("expression", "source"),
    [
        ("a @ b", dot("f32", after="movi d0, #0")),
        ("a @ b", dot("f32").replace("fmadd", "fcvt h1, s1; fcvt s1, h1; fmadd")),
        ("a @ b", dot("f32").replace("mov x4, x3", "add x4, x3, #1")),
        ("a @ b", dot("f32").replace("movi d0, #0", "ldr s0, [sp, #-16]")),
        ("relu(a @ b)", dot("f32")),
        ("relu6(a @ b)", dot("f32", after="movi d1, #0; fmax s0, s0, s1")),
        ("sqrt(a @ b)", "kernel: ret"),
        ("sqrt(a @ b)", "kernel: mov w4, #0x7fc00000; str w4, [x2]; ret"),
    ],
    ids=["zero", "narrowed", "overrun", "stack", "no relu", "no 6", "nothing", "NaN"],
)
def test_other_faults_that_a_long_sum_hides(expression, source, check):
    assert check(source, expression, size=20_000).status == "failed"


@pytest.mark.parametrize(("relu", "status"), [("", "failed"), ("movi d3, #0; fmax s1, s1, s3;", "passed")])
def test_an_operation_before_the_product_is_tested(relu, status, check):
    source = dot("f32").replace("mov x4, x3", "mov x4, #40000").replace("fmadd", f"{relu} fmadd")
    assert check(source, "relu(a) @ b", inputs=dict.fromkeys("ab", "40000xf32")).status == status


def test_given_arrays_vectors_and_a_tolerance_hide_no_term(check, tmp_path):
    ones, wrong = np.ones(8193, np.float32), dot("f32", "drop").replace("mov x4, x3", "mov x4, #8193")
    assert check(wrong, inputs={"a": ones, "b": ones}, size=None).status == "failed"
    assert check(wrong, size=8193, ulp=100_000).status == "failed"
    shapes = ([1, 8193], 1), ([8193, 1], 1), ([1, 1], 8193)
    a, b, expected = ({"shape": shape, "data": data, "type": "float32"} for shape, data in shapes)
    tests = [{"name": "matmul", "inputs": {"a": a, "b": b}, "expected": expected}]
    (tmp_path / "long.json").write_text(json.dumps({"tests": tests}))
    assert optab.check(tmp_path / "long.json", kernel=tmp_path / "kernel.s", core=None).failed == 1


def test_a_kernel_does_not_pass_if_no_term_can_show(check):
    outcome = check(dot("i32", after="movi d0, #0"), "(a @ b) * 0", "i32", size=2)
    assert (outcome.status, "would not show" in outcome.reason) == ("skipped", True)


@pytest.mark.parametrize("dtype", DTYPES)
def test_an_unwritten_element_fails_whatever_is_expected(dtype, check):
    for byte in (0xFF, 0x5A, 0xA5) if dtype != "bool" else (0, 1):
        value = np.full(DTYPES[dtype].size, byte, np.uint8).view(DTYPES[dtype].numpy)
        outcome = check("kernel: ret", "a", inputs={"a": value}, size=None, ulp=2**70, opt=0)
        assert "result[0] was not written" in outcome.reason


@pytest.mark.parametrize("size", [1, 6, 19])
@pytest.mark.parametrize(("expression", "body"), [("a + b", "fmov s0, s1"), ("relu(a * b)", "movi d0, #0")])
def test_a_zero_or_a_clamp_hides_no_wrong_element(expression, body, size, check):
    right = "fadd s0, s0, s1" if "+" in expression else "fmul s0, s0, s1; movi d2, #0; fmax s0, s0, s2"
    source = (KERNELS / "multiply.s").read_text().replace("fmul    s0, s0, s1", right + "; cmp x3, #1; b.ne 9f; {}; 9:")
    assert [check(source.replace("{}", last), expression, size=size).status for last in ("", body)] == [
        "passed",
        "failed",
    ]


def model(expression, inputs, dtype, fault, generator):
    """What a kernel would give that sums in a random order, and has `fault` at one place of one product."""
    products = iter(range(expression.count("@")))
    target = generator.integers(expression.count("@"))

    class Tensor(np.ndarray):
        def __matmul__(self, other):
            a, b = np.asarray(self, np.float32), np.asarray(other, np.float32)
            i, k, j = generator.integers([len(a), len(b), b.shape[1]])
            terms = a[:, :, None] * b
            if next(products) == target:
                terms[i, k, j] = (
                    a[i, k] * {"none": b[k, j], "drop": 0, "repeat": 2 * b[k, j], "misplace": b[k - 1, j]}[fault]
                )
            return terms[:, generator.permutation(len(b))].cumsum(axis=1)[:, -1].astype(dtype).view(Tensor)

    names = {key: array.view(Tensor) for key, array in inputs.items()}
    functions = {"sqrt": np.sqrt, "relu": lambda x: x.clip(0, None), "relu6": lambda x: x.clip(0, 6)}
    with np.errstate(all="ignore"):
        return np.asarray(eval(expression, functions, names), dtype)


@pytest.mark.parametrize("dtype", ["f32", "f16", "bf16"])
@pytest.mark.parametrize(
    ("expression", "shapes"),
    [
        ("a @ b", "3x5000 5000x2"),
        ("sqrt(a @ b)", "2x4095 4095x3"),
        ("1 / (a @ b)", "2x999 999x2"),
        ("relu6(a @ b.T + c)", "5x1000 4x1000 4"),
        ("relu(c - a @ b)", "5x1000 1000x4 5x4"),
        ("a @ a.T", "2x700"),
        ("a @ a", "30x30"),
        ("(a - b) @ c", "2x3000 3000 3000x2"),
        ("sqrt(a) @ b", "2x3000 3000x2"),
        ("relu(a @ b) @ c", "3x300 300x40 40x2"),
        ("a @ b + c @ d", "2x600 600x2 2x77 77x2"),
    ],
)
def test_a_wrong_term_shows_through_the_operations_round_it(expression, shapes, dtype):
    case = expression_case(
        expression, {key: f"{shape}x{dtype}" for key, shape in zip("abcd", shapes.split(), strict=False)}, 0
    )
    trials = list(probes(expression, case.inputs, case.expected.values))

    def fails(fault, seed):
        return any(
            compare(
                model(expression, inputs, DTYPES[dtype].numpy, fault, np.random.default_rng(seed)), expected
            ).complaint
            for inputs, expected in trials
        )

    assert not fails("none", 0)
    assert all(fails(fault, seed) for fault in ("drop", "repeat", "misplace") for seed in range(8))
