import subprocess
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

import optab
from optab.cli import main
from tests.oracles import run, tool

EXAMPLES = Path(__file__).parents[1] / "examples"
ARGUMENTS = ["one", "", "two wörds"]
INPUT = "3\n10 -4 1\n"
OUTCOMES = {
    "average.s": (0, "How many numbers? 3 numbers from -4 to 10, mean 2.33\n"),
    "basel_arm64.s": (31, ""),
    "echo.s": (0, "one\n\ntwo wörds\n"),
    "factorial_arm64.s": (120, ""),
    "fibonacci.s": (233, ""),
    "gcd_arm64.s": (21, ""),
    "hello.s": (0, "Hello from AArch64\n"),
    "saxpy.s": (25, ""),
}


@pytest.mark.parametrize("name", sorted(path.name for path in EXAMPLES.glob("*.s")))
def test_each_example_does_what_it_says(name):
    done = CliRunner().invoke(main, ["run", str(EXAMPLES / name), "--", *ARGUMENTS], input=INPUT)
    assert (done.exit_code, done.stdout) == OUTCOMES[name]


@pytest.mark.parametrize("name", [name for name in OUTCOMES if not name.endswith("_arm64.s")])
def test_gnu_as_and_qemu_agree(name, tmp_path):
    start = ["-nostdlib"] if "_start" in (EXAMPLES / name).read_text(encoding="utf-8") else []
    run("aarch64-linux-gnu-gcc", "-static", *start, EXAMPLES / name, "-o", tmp_path / "gnu")
    command = [tool("qemu-aarch64"), tmp_path / "gnu", *ARGUMENTS]
    done = subprocess.run(command, input=INPUT.encode(), capture_output=True)
    assert (done.returncode, done.stdout.decode()) == OUTCOMES[name]


@pytest.mark.parametrize("count", range(10))
def test_saxpy_takes_any_length(count):
    x, y = np.random.default_rng(count).random((2, count), np.float32)
    expected = y + 2 * x
    optab.Machine(optab.load(EXAMPLES / "saxpy.s")).call("saxpy", count, np.float32(2), x, y)
    assert y.tolist() == expected.tolist()
