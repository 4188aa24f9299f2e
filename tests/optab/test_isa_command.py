"""`optab isa`, in both syntaxes."""

import re

import pytest
from click.testing import CliRunner

from isa.forms import forms_named, forms_of, rows_by_mnemonic
from isa.go.codec import forms_by_opcode
from isa.table.whole import ROWS
from optab.cli import main
from simulator.timing.cores import core_names, load_core
from simulator.timing.figures import example, figures
from tests.strategies import drawn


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


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("fmla v0.4s, v1.4s, v2.4s", {"a53": "8/1", "a72": "7/1", "n1": "4/2"}),
        ("umulh x0, x1, x2", {"a53": "6/0.25", "a72": "6/0.25"}),
        ("ldr x0, [x1]", {"a72": "4/1", "n1": "4/2"}),
        ("str x0, [x1]", {"a53": "-/1"}),
        ("fadd h0, h1, h2", {"a53": "absent", "n1": "2/2"}),
    ],
)
def test_a_mnemonic_shows_the_measured_latency_and_throughput(text, expected):
    lines = isa(text.split()[0]).output.splitlines()
    heading, cells = (lines[lines.index(above) + 1].split() for above in ("Latency/instructions a cycle", text))
    assert len(heading) == len(core_names())
    assert expected.items() <= dict(zip(heading, cells, strict=True)).items()
    assert [line for line in lines if len(line) > 80] == []


def test_every_row_has_figures():
    forms = [form for row in drawn(ROWS) for form in [form for form in forms_of(row) if example(form)][-1:]]
    for form, found in zip(forms, figures(forms, load_core("simple")), strict=True):
        assert 0 < found.per_cycle <= 1, form


@pytest.mark.parametrize("name", ["cortex-a55", "neoverse-v1"])
def test_forms_timed_together_have_the_figures_that_each_has_alone(name):
    core = load_core(name)
    forms = [form for form in forms_named("fdiv") if form.feature in core.features]
    assert figures(forms, core) == [figures([form], core)[0] for form in forms]
