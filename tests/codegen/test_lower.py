"""`optab.lower` and `optab lower`, as a user calls them."""

import re

import numpy as np
import pytest
from click.testing import CliRunner

import optab
from codegen.graph.tensors import DTYPES
from optab.cli import main

A = np.arange(12, dtype=np.float32).reshape(3, 4)


def test_a_kernel_takes_any_layout_and_gives_the_same_cycles_each_time():
    kernel = optab.lower("a @ b", {"a": A, "b": "4x3xf32"})
    first, second = kernel.run(a=A, b=A.T), kernel.run(b=A.T, a=A.astype(">f4"))
    assert first.output.tolist() == second.output.tolist() == (A @ A.T).tolist()
    assert first.cycles == second.cycles > 0


@pytest.mark.parametrize(
    ("inputs", "message"),
    [
        ({"a": A}, "takes a, b, but was given a"),
        ({"a": A, "b": A.T}, "'b' is 4x3xf32, but the kernel was lowered for 3x4xf32"),
        ({"a": A, "b": A.astype(float)}, "'b' is 3x4xf64"),
        ({"a": A, "b": A.tolist()}, "not a numpy array"),
    ],
)
def test_run_refuses_other_inputs(inputs, message):
    with pytest.raises(optab.Error, match=message):
        optab.lower("a / b", {"a": A, "b": A}).run(**inputs)


def test_the_command_writes_what_the_api_gives(tmp_path):
    out = tmp_path / "k.s"
    result = CliRunner().invoke(main, ["lower", "a / b", "b=4xf32", "a=f32", "-O0", "--name", "f", "-o", str(out)])
    assert result.exit_code == 0
    assert out.read_text() == optab.lower("a / b", {"b": "4xf32", "a": "f32"}, opt=0, name="f").source


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["a / b", "a=3x4xf32", "b=5xf32"], "3x4xf32 with 5xf32"),
        (["a", "/", "b"], "in quotes"),
        (["a * a", "a=f32", "a=f32"], "two types"),
        (["a * a", "a=f32", "--core", "z80"], "z80"),
        (["a * c", "a=f32", "--const", "c"], "not NAME=FILE.npy"),
        (["a * c", "a=f32", "--const", "c=missing.npy"], "cannot read it"),
        (["a * c", "a=f32", "--const", f"c={__file__}"], "not an array as numpy.save writes it"),
    ],
)
def test_the_command_writes_nothing_after_an_error(arguments, message, tmp_path):
    result = CliRunner().invoke(main, ["lower", *arguments, "-o", str(tmp_path / "k.s")])
    assert (result.exit_code, list(tmp_path.iterdir())) == (2, [])
    assert message in result.stderr


@pytest.mark.parametrize("dtype", ["f32", "bf16"])
def test_a_constant_is_read_from_a_file_that_is_never_overwritten(dtype, tmp_path):
    path, c = tmp_path / "c.npy", A.astype(DTYPES[dtype].numpy).T
    np.save(path, c)
    arguments = ["lower", "a * c", f"a={dtype}", "--const", f"c={path}"]
    assert CliRunner().invoke(main, arguments).stdout == optab.lower("a * c", {"a": dtype}, constants={"c": c}).source
    assert "an input too" in CliRunner().invoke(main, [*arguments, "-o", str(path)]).stderr
    assert "both an input and a constant" in CliRunner().invoke(main, [*arguments, "c=f32"]).stderr


def test_explain_gives_the_cycles_without_and_with_a_rule():
    result = CliRunner().invoke(main, ["lower", "a / 3", "a=?xf32", "--fast-math", "--explain"])
    exact, fast = (optab.lower("a / 3", {"a": "?xf32"}, fast_math=each) for each in (False, True))
    before, after = (kernel.run(a=np.ones(1024, np.float32)).cycles for kernel in (exact, fast))
    assert result.stdout == fast.source
    assert re.search(rf"x / c -> x \* \(1/c\) +cycles before {before:,}, after {after:,}\n", result.stderr)
    assert after < before


@pytest.mark.parametrize("options", [[], ["-O2"], ["-O", "2", "-o", "-"], ["--core=cortex-a53", "--fast-math"]])
@pytest.mark.parametrize(("expression", "name"), [("-reciprocal(a)", "a"), ("-a", "a"), ("-o * o", "o"), ("-h*h", "h")])
def test_an_expression_may_start_with_a_minus(options, expression, name):
    result = CliRunner().invoke(main, ["lower", *options, expression, f"{name}=f32"])
    assert result.stdout == optab.lower(expression, {name: "f32"}).source


def test_check_takes_an_expression_that_starts_with_a_minus():
    assert CliRunner().invoke(main, ["check", "--core", "none", "--lower", "-a * a", "a=4xf32"]).exit_code == 0


@pytest.mark.parametrize(
    ("options", "applies"), [(["--core", "none"], True), (["--core", "none", "-O0"], False), ([], False)]
)
def test_explain_leaves_out_a_rule_that_changes_no_instruction(options, applies):
    result = CliRunner().invoke(main, ["lower", "a @ a", "a=8x8xbf16", "--fast-math", "--explain", *options])
    assert ("bfdot" in result.stderr, "No rewrite applies" in result.stderr) == (applies, not applies)


def test_explain_names_the_rules_of_a_kernel_that_is_too_large_to_time():
    result = CliRunner().invoke(main, ["lower", "a / 2", "a=200000000xf32", "--explain"])
    assert result.stderr == "x / 2^k -> x * 2^-k\nNo cycles: the kernel is too large to time.\n"
