"""Small inputs that are easy to get silently wrong. The answers are those of the GNU tools, clang, Go and QEMU."""

import json
from pathlib import Path

import pytest
from click.testing import CliRunner

from optab.cli import main
from tests.oracles import run

CASES = json.loads(Path(__file__).with_name("wrong_answers.json").read_text())


def saved(case):
    """The arguments that name the case's sources."""
    files = {case.get("file", "case.s"): case["source"], **case.get("files", {})}
    for name, text in files.items():
        Path(name).write_text(text + "\n")
    if "case.c" in files:
        run("aarch64-linux-gnu-gcc", "-O2", "-S", "case.c")
    return [*sorted(map(str, Path().glob("*.[sS]"))), "--syntax", case.get("syntax", "gnu")]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["why"][:40])
def test_the_answer_is_right(case, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    kind, expected, out = case["kind"], case["expect"], Path("out")
    command = ["run", "--json", "out"] if kind in ("run", "execute") else ["asm", "-f", "bin", "-o", "out"]
    done = CliRunner().invoke(main, [*command, *saved(case)], catch_exceptions=False)
    if expected == "error":
        assert done.exit_code == 2 and "case.s:1:" in done.stderr
    elif kind == "message":
        assert done.exit_code == 2 and expected["stderr_lacks"] not in done.stderr
    elif kind == "run":
        assert {"status": done.exit_code, "stdout": done.stdout} == expected
    elif kind == "execute":
        registers = json.loads(out.read_text())["registers"]
        assert {name: registers[name] for name in expected} == expected
    elif kind == "encode":
        assert out.read_bytes() == b"".join(bytes.fromhex(word)[::-1] for word in expected)
    else:
        assert out.read_bytes().hex() == expected
