"""`optab isa`, in both syntaxes."""

import re

import pytest
from click.testing import CliRunner

from isa.forms import rows_by_mnemonic
from isa.go.codec import forms_by_opcode
from optab.cli import main


def isa(*arguments):
    return CliRunner().invoke(main, ["isa", *arguments])


def test_go_rows_show_classes_and_size():
    rows = [re.split(r"  +", line)[:3] for line in isa("rem", "--syntax", "go").output.splitlines()]
    assert rows[1:] == [["REM", "ZREG, ZREG, ZREG", "8"], ["REM", "ZREG, ZREG", "8"]]


def test_gnu_rows_show_timing_and_bits():
    assert re.search(r"sdiv +Rd, Rn, Rm +4 +div.*0011010110", isa("SDIV").output, re.DOTALL)


@pytest.mark.parametrize(("syntax", "index"), [("gnu", rows_by_mnemonic), ("go", forms_by_opcode)])
def test_every_opcode_is_listed_within_80_columns(syntax, index):
    lines = isa("--syntax", syntax).output.splitlines()
    assert {line.split(" ")[0] for line in lines} - {"", "opcode"} == set(index())
    assert [line for line in lines if len(line) > 80] == []


def test_an_unknown_mnemonic_gets_a_hint():
    result = isa("sdivv")
    assert (result.exit_code, "did you mean sdiv?" in result.stderr) == (2, True)
