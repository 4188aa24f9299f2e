"""The test files of Go's own assembler, read from the Go installation."""

import re
from functools import cache
from pathlib import Path

from assembler.go import assemble_object
from common.errors import Error
from tests.oracles import run

PRIVILEGED = re.compile(
    r"^(TLBI|SYSL?|DCPS[123]|DRPS|ERET|HVC|SMC|HLT)\b"
    r"|^DC\s+(IG?D?VAC|[A-Z]*SW)\b"
    r"|^(MRS|MSR)\b.*(_EL[123]|SPSel|SPSR_|CurrentEL|DAIF|PAN|UAO|\bSP_EL0|DLR_EL0|DSPSR_EL0)"
)
EXPECTED = re.compile(r"\s*([A-Z].*?)\s*//(?:.*//)?\s*((?:[0-9a-f]{8})+)\s*")
REFUSED = re.compile(r"\s*([A-Z].*?)\s*// ERROR.*")
PADDING = 32  # Instructions on either side, for a target like -2(PC) to land on.


@cache
def folder():
    return Path(run("go", "env", "GOROOT").decode().strip(), "src/cmd/asm/internal/asm/testdata")


def matches(name, pattern):
    lines = (folder() / name).read_text(encoding="utf-8").splitlines()
    return [found.groups() for line in lines if (found := pattern.fullmatch(line))]


def encoding(line):
    """The line's bytes, or None if it is refused."""
    padding = PADDING * ("(PC)" in line)
    result = assemble_object("NOOP\n" * padding + f"{line}\n" + "NOOP\n" * padding, "line.s")
    try:
        result.diagnostics.check()
    except Error:
        return None
    code = result.sections[".text"].data
    return code[4 * padding : len(code) - 4 * padding].hex()


@cache
def outcomes():
    cases = matches("arm64.s", EXPECTED) + matches("arm64enc.s", EXPECTED)
    return [(line, expected, encoding(line)) for line, expected in cases]


def test_nearly_every_user_level_line_encodes():
    user_level = [(line, ours) for line, _, ours in outcomes() if not PRIVILEGED.search(line)]
    refused = [line for line, ours in user_level if ours is None]
    assert len(user_level) > 1500
    assert len(refused) <= 0.05 * len(user_level), refused


def test_no_line_encodes_to_wrong_bytes():
    assert [(line, expected, ours) for line, expected, ours in outcomes() if ours not in (None, expected)] == []


def test_every_line_that_go_refuses_is_refused():
    lines = [line for (line,) in matches("arm64error.s", REFUSED)]
    assert len(lines) > 300
    assert [line for line in lines if encoding(line) is not None] == []
