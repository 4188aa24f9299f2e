import re
import subprocess
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

import optab
from optab.cli import main
from tests.oracles import gnu_link, tool

ROOT = Path(__file__).parents[1]
EXAMPLES = ROOT / "examples"
ARGUMENTS = ["one", "", "two wörds"]
OUTCOMES = {
    "basel_arm64.s": (31, ""),
    "echo.s": (0, "one\n\ntwo wörds\n"),
    "factorial_arm64.s": (120, ""),
    "fibonacci.s": (233, ""),
    "gcd_arm64.s": (21, ""),
    "hello.s": (0, "Hello from AArch64\n"),
    "saxpy.s": (25, ""),
}
RUNTIME = "\n.text\n.global _start\n_start: bl main\nmov x8, #93\nsvc #0\n"


@pytest.mark.parametrize("name", sorted(path.name for path in EXAMPLES.glob("*.s")))
def test_each_example_does_what_it_says(name):
    done = CliRunner().invoke(main, ["run", str(EXAMPLES / name), "--", *ARGUMENTS])
    assert (done.exit_code, done.stdout) == OUTCOMES[name]


@pytest.mark.parametrize("name", [name for name in OUTCOMES if not name.endswith("_arm64.s")])
def test_gnu_as_and_qemu_agree(name, tmp_path):
    source = (EXAMPLES / name).read_text(encoding="utf-8")
    executable = gnu_link(source if "_start" in source else source + RUNTIME, tmp_path)
    done = subprocess.run([tool("qemu-aarch64"), executable, *ARGUMENTS], capture_output=True)
    assert (done.returncode, done.stdout.decode()) == OUTCOMES[name]


@pytest.mark.parametrize("count", range(10))
def test_saxpy_takes_any_length(count):
    x, y = np.random.default_rng(count).random((2, count), np.float32)
    expected = y + 2 * x
    optab.Machine(optab.load(EXAMPLES / "saxpy.s")).call("saxpy", count, np.float32(2), x, y)
    assert y.tolist() == expected.tolist()


@pytest.mark.parametrize("page", ["README.md", "docs/running.md", "docs/go-syntax.md", "docs/checking.md"])
def test_the_python_in_the_manual_runs(page, monkeypatch):
    monkeypatch.chdir(ROOT)
    blocks = re.findall(r"```python\n(.*?)```", Path(page).read_text(encoding="utf-8"), re.DOTALL)
    assert blocks
    exec("\n".join(blocks), {})
