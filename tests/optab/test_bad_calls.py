"""Wrong arguments to the Python API, and odd surroundings for the command."""

import os
import subprocess
import sys

import numpy as np
import pytest

import optab

PROGRAM = optab.assemble("f: ret")


@pytest.mark.parametrize("name", ["max_instructions", "max_memory"])
@pytest.mark.parametrize("value", [None, "2G", -1, 1.5])
def test_a_limit_must_be_a_whole_number(name, value):
    with pytest.raises(optab.Error, match=name):
        optab.Machine(PROGRAM, None, **{name: value})


@pytest.mark.parametrize("returns", [">i4", "i4,,(", "(1,2", [(int, -1)]])
def test_a_result_type_must_be_a_plain_number(returns):
    with pytest.raises(optab.Error, match="returns="):
        optab.Machine(PROGRAM, None).call("f", returns=returns)


@pytest.mark.parametrize(
    "call",
    [
        lambda huge: optab.lower("a", {"a": "f32"}, opt=huge),
        lambda huge: optab.lower("a", {"a": "f32"}, name=huge),
        lambda huge: optab.lower("a", {"a": "f32"}, syntax=huge),
        lambda huge: optab.lower("a", {huge: "f32"}),
        lambda huge: optab.check(lower="a", inputs={"a": "?xf32"}, size=huge),
        lambda huge: optab.check(lower="a", inputs={"a": "?xf32"}, size=-huge),
        lambda huge: optab.check(ulp=-huge),
        lambda huge: optab.check(op=huge),
        lambda huge: optab.assemble("ret", huge),
        lambda huge: optab.disassemble(b"", huge),
        lambda huge: optab.Machine(PROGRAM, max_memory=-huge),
        lambda huge: optab.Machine(PROGRAM, None).call("f", returns=huge),
    ],
)
def test_an_integer_too_long_to_print_is_refused_like_any_other(call):
    with pytest.raises(optab.Error, match="a huge int"):
        call(10**5000)


def test_a_duration_is_no_integer():
    with pytest.raises(optab.Error, match="argument 1 is a timedelta64"):
        optab.Machine(PROGRAM, None).call("f", np.timedelta64(1, "s"))


@pytest.mark.parametrize("path", [None, 3, b"missing", "a\0b"])
def test_load_takes_a_path(path):
    with pytest.raises(optab.Error):
        optab.load(path)


@pytest.mark.skipif(os.name != "posix", reason="needs a POSIX shell")
@pytest.mark.parametrize("redirection", ["", "<&- >&- 2>&-", "0>/dev/null 1</dev/null"])
def test_a_program_gets_its_arguments_as_bytes_whatever_its_streams(redirection, tmp_path):
    source = tmp_path / "first_byte.s"
    calls = "mov x0, #0; mov x2, #1; mov x8, #63; svc #0; mov x0, #1; mov x8, #64; svc #0; mov x8, #999; svc #0"
    source.write_text(f"main: ldr x3, [x1, #8]; {calls}; ldrb w0, [x3]; ret")
    command = [
        "sh",
        "-c",
        f'exec "$@" {redirection}',
        "sh",
        sys.executable,
        "-m",
        "optab",
        "run",
        source,
        "--",
        b"\xfe",
    ]
    assert subprocess.run(command, input=b"", capture_output=True, check=False).returncode == 0xFE
