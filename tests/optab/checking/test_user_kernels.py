import json
from pathlib import Path

import pytest
from click.testing import CliRunner

import optab
from optab.cli import main

MULTIPLY = (Path(__file__).parents[3] / "examples/kernels/multiply.s").read_text()
PRODUCT = {"lower": "a * b", "inputs": {"a": "?xf32", "b": "?xf32"}}
ARGUMENTS = ["--lower", "a * b", "a=?xf32", "b=?xf32"]


def invoke(*arguments):
    return CliRunner().invoke(main, ["check", *map(str, arguments)], catch_exceptions=False)


@pytest.fixture
def file(tmp_path):
    (tmp_path / "mine.s").write_text(MULTIPLY)
    return tmp_path / "mine.s"


def test_a_right_kernel_has_its_cycles_beside_ours(file):
    result = invoke(*ARGUMENTS, "--kernel", file, "--size", 100, "--json", "-")
    (case,) = json.loads(result.stdout)["cases"]
    assert (result.exit_code, case["max_ulp"], case["instructions"]) == (0, 0, 602)
    assert case["cycles"] > case["lowered_cycles"] == optab.check(**PRODUCT, size=100).cases[0].cycles
    assert result.stderr.splitlines()[1].split()[-2:] == [str(case["cycles"]), str(case["lowered_cycles"])]


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [
        ("fmul", "fadd", "elements are wrong:\nresult[0] is "),
        ("cbz     x3, 2f", "sub x3, x3, #1", "1 of 127 elements are wrong:\nresult[126] was not written"),
        ("fmul    s0, s0, s1", "fmadd s0, s0, s1, s2", "result[0] is nan"),
        ("2:", "2: str s0, [x2];", "byte 508 of the result, which has 508"),
        ("2:", "2: str s0, [x0, #-4];", "byte 504 of input a"),
        ("2:", "2: str x0, [sp];", "mine.s:13: error: bad address"),
        ("2:", "2: mov x19, #0; mov x29, #0;", "callee-saved x19, x29;"),
        ("2:", "2: movi v15.4s, #0;", "callee-saved d15"),
        ("2:", "2: sub sp, sp, #16;", "callee-saved sp"),
        ("      ret", " nop", "without returning"),
        ("b.ne    1b", "3: add x4, x4, #1; b 3b", "an endless loop?"),
    ],
)
def test_a_wrong_kernel_is_told_why(old, new, reason, file):
    file.write_text(MULTIPLY.replace(old, new))
    (case,) = optab.check(**PRODUCT, kernel=file, core=None).cases
    assert case.status == "failed"
    assert reason in case.reason


def test_what_the_convention_leaves_free_may_change(file):
    file.write_text(MULTIPLY.replace("2:", "2: mov v8.d[1], xzr; mov x18, #0; str x19, [sp, #-16]!; add sp, sp, #16;"))
    assert optab.check(**PRODUCT, kernel=file, core=None).passed == 1


def test_a_wrong_kernel_shows_five_elements_in_80_columns(file):
    file.write_text(MULTIPLY.replace("fmul", "fdiv"))
    result = invoke(*ARGUMENTS, "--kernel", file)
    assert (result.exit_code, result.stdout.count("result[")) == (1, 5)
    assert max(map(len, result.stdout.splitlines())) <= 80


def test_ulp_replaces_exactness(file):
    file.write_text(MULTIPLY.replace("fmul    s0, s0, s1", "fmul s0, s0, s1; movi v1.2s, #1; orr v0.8b, v0.8b, v1.8b"))
    assert [optab.check(**PRODUCT, kernel=file, core=None, ulp=ulp).passed for ulp in (None, 1)] == [0, 1]


@pytest.mark.parametrize("syntax", ["gnu", "go"])
def test_a_lowered_kernel_passes_under_another_name(syntax, file):
    file.write_text(optab.lower(PRODUCT["lower"], PRODUCT["inputs"], name="product", syntax=syntax).source)
    assert invoke(*ARGUMENTS, "--kernel", file, "--entry", "product").exit_code == 0
    missing = invoke(*ARGUMENTS, "--kernel", file)
    assert missing.exit_code == 2
    assert "--entry (product" in missing.stderr


def test_a_kernel_is_checked_on_vectors(file, tmp_path):
    def case(op, expected):
        a, b, expected = ({"shape": [2], "type": "float32", "data": data} for data in ([1, 6], 2, expected))
        return {"name": op, "inputs": {"a": a, "b": b}, "expected": expected}

    file.write_text(MULTIPLY.replace("cbz     x3, 2f", "mov x3, #2"))
    (tmp_path / "two.json").write_text(json.dumps({"tests": [case("mul", [2, 12]), case("div", [0.5, 3])]}))
    assert [each.status for each in optab.check(tmp_path / "two.json", kernel=file).cases] == ["passed", "failed"]


def test_the_report_never_replaces_the_kernel(file):
    assert invoke(*ARGUMENTS, "--kernel", file, "--json", file).exit_code == 2
    assert file.read_text() == MULTIPLY


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "give vector files"),
        (["--lower", "a * c", "a=4xf32"], "<expression>:1:5: error: unknown name 'c'"),
        (["--lower", "a * b", "a=4xf32", "b=4xi32"], "mix f32 and i32"),
        (["--lower", "a * b", "a=?x1xf32", "b=?xf32", "--size", 10**6], "limit of 2^28"),
        (["--lower", "sum(a * b)", "a=?x1xf32", "b=?xf32", "--size", "100000"], "intermediate result"),
        ([*ARGUMENTS, "--entry", "f"], "--kernel"),
        ([*ARGUMENTS, "--op", "mul"], "no --op"),
        ([*ARGUMENTS, "--kernel", "absent.s"], "cannot read it"),
        (["vectors.json", "--size", 3], "go with --lower"),
    ],
)
def test_bad_usage_names_its_cause(arguments, message):
    result = invoke(*arguments)
    assert result.exit_code == 2
    assert message in result.stderr


@pytest.mark.parametrize(
    ("expression", "dtype", "right", "wrong"),
    [
        ("a == b", "i32", "cmeq d0, d0, d1; ushr d0, d0, #63; str b0, [x2], #1", "strb wzr, [x2], #1"),
        (
            "mul_no_nan(a, b)",
            "f32",
            "fmul s0, s0, s1; fcmp s1, #0.0; fcsel s0, s1, s0, eq; str s0, [x2], #4",
            "fmul s0, s0, s1; str s0, [x2], #4",
        ),
        (
            "clamp(a * b, max=1024)",
            "f32",
            "fmul s0, s0, s1; mov w4, #1024; scvtf s1, w4; fmin s0, s0, s1; str s0, [x2], #4",
            "fmul s0, s0, s1; str s0, [x2], #4",
        ),
    ],
)
def test_a_case_that_random_inputs_miss_is_tried(expression, dtype, right, wrong, tmp_path):
    def status(body):
        path = tmp_path / "kernel.s"
        path.write_text(f"kernel: ldr s0, [x0], #4; ldr s1, [x1], #4; {body}; subs x3, x3, #1; b.ne kernel; ret")
        inputs = dict.fromkeys("ab", f"?x{dtype}")
        return optab.check(lower=expression, inputs=inputs, size=3, kernel=path, core=None).cases[0].status

    assert (status(right), status(wrong)) == ("passed", "failed")
