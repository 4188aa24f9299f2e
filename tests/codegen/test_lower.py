"""`optab.lower` and `optab lower`, as a user calls them."""

import numpy as np
import pytest
from click.testing import CliRunner

import optab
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
    ],
)
def test_the_command_writes_nothing_after_an_error(arguments, message, tmp_path):
    result = CliRunner().invoke(main, ["lower", *arguments, "-o", str(tmp_path / "k.s")])
    assert (result.exit_code, list(tmp_path.iterdir())) == (2, [])
    assert message in result.stderr
