"""What every command owes a terminal and a pipeline."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from optab.cli import COMMANDS, main

ROOT = Path(__file__).parents[2]
PRINTING = {
    "asm": ["examples/hello.s"],
    "dis": ["-", "-f", "hex"],
    "run": ["examples/hello.s", "--json", "-"],
    "exec": ["--json", "-", "examples/hello.s"],
    "profile": ["examples/hello.s"],
    "bench": ["examples/saxpy.s", "--call", "saxpy(4, f32(2), f32[4], f32[4])"],
    "loop": ["examples/kernels/dot.s"],
    "lower": ["a + b", "a=4xf32", "b=4xf32"],
    "check": ["--lower", "a + b", "a=4xf32", "b=4xf32"],
    "isa": [],
    "cores": [],
    "demo": [],
}


@pytest.mark.parametrize("command", [[], *([name] for name in COMMANDS)], ids=str)
def test_help_has_an_example_and_fits_80_columns(command):
    done = CliRunner().invoke(main, [*command, "--help"], prog_name="optab", terminal_width=78)
    assert done.exit_code == 0
    assert " ".join(["optab", *command]) in done.output.partition("Example")[2]
    assert [line for line in done.output.splitlines() if len(line) > 80] == []


def with_closed_pipe(arguments, streams):
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "wb") as closed:
        outputs = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | dict.fromkeys(streams, closed)
        command = [sys.executable, "-m", "optab", *arguments]
        buffered = os.environ | {"PYTHONUNBUFFERED": ""}
        return subprocess.run(command, input=b"9ac20c20\n", cwd=ROOT, env=buffered, timeout=120, **outputs)


@pytest.mark.parametrize("command", COMMANDS)
def test_a_closed_pipe_ends_a_command_quietly(command):
    done = with_closed_pipe([command, *PRINTING[command]], ["stdout"])
    assert done.returncode == 141
    assert b"Traceback" not in done.stderr
    assert b"BrokenPipe" not in done.stderr


def test_a_closed_pipe_ends_a_trace():
    done = with_closed_pipe(["run", "examples/hello.s", "--trace"], ["stderr"])
    assert (done.returncode, done.stdout) == (141, b"")
