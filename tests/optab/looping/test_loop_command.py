import json
import re

import pytest
from click.testing import CliRunner

from optab.cli import main

DOT = "1: ldr q1, [x0], #16\nldr q2, [x1], #16\nfmla v0.4s, v1.4s, v2.4s\nsubs x2, x2, #4\nb.ne 1b\n"


def loop(source, *options, file="-"):
    return CliRunner().invoke(main, ["loop", file, *options], input=source, catch_exceptions=False)


def figures(source, *options):
    return json.loads(loop(source, "--json", "-", *options).stdout)


def test_the_json_has_the_bounds_and_each_instructions_part():
    found = figures(DOT, "--core", "neoverse-n1")
    assert (found["core"], found["cycles"], found["limit"]) == ("neoverse-n1", 2, "chain")
    assert found["bounds"] == {"chain": 2, "pipes": 1, "width": 1.75}
    assert [line["chain"] for line in found["lines"]] == [None, None, 2, None, None]
    assert (found["lines"][2]["latency"], found["lines"][2]["pipes"]) == (4, {"v0": 0.5, "v1": 0.5})
    assert sum(line["cycles"] for line in found["lines"]) == pytest.approx(2)


def test_several_cores_or_bodies_give_a_list():
    found = figures(DOT + "2: mul x0, x0, x0\nb 2b\n", "--core", "simple", "--core", "cortex-a55")
    expected = [(1, "simple"), (1, "cortex-a55"), (6, "simple"), (6, "cortex-a55")]
    assert [(each["first_line"], each["core"]) for each in found] == expected


def test_the_report_marks_the_chain_and_draws_the_pipeline():
    report = loop(DOT, "--core", "neoverse-n1", "--pipeline").stdout
    assert re.search(r"^ +3 +4 > +2 +\.50 +\.50 +fmla", report, re.M)
    assert re.search(r"^headroom +at the limit", report, re.M)
    assert "(next iteration)" in report
    assert "separate accumulators" in " ".join(report.split())


def test_a_body_that_uses_every_pipe_fits_80_columns():
    body = "mul x3, x4, x5\nstr x3, [x9]\nfdiv v4.4s, v5.4s, v6.4s\nshl v7.4s, v8.4s, #1 // \x1b[2J\n"
    report = loop(DOT.replace("subs", body + "subs"), "--core", "neoverse-v2").stdout
    assert max(map(len, report.splitlines())) <= 80
    assert report.count("fdiv v4.4s, v5.4s, v6.4s") == 1
    assert "\x1b" not in report


def test_a_body_with_no_branch_is_not_told_to_share_it():
    report = loop("".join(f"add x{number}, x{number}, #1\n" for number in range(6)), "--core", "neoverse-n1").stdout
    assert "Unroll" not in report
    assert "at the limit of the integer pipes" in " ".join(report.split())


@pytest.mark.parametrize(
    ("source", "note"),
    [
        ("nop", "No branch closes"),
        ("1: udiv x0, x1, x2\nb 1b", "udiv on line 1 is timed at 12 cycles whatever its operands"),
        ("1: bl f\nb 1b", "bl on line 1 calls is not counted"),
        ("1: cbz x0, out\nb 1b", "cbz on line 1 falls through"),
        ("1: ldr x0, [sp, #8]\nstr x0, [sp, #8]\nb 1b", "ldr on line 1 loads what the body stores"),
        ("1: ldr x0, [x1]\nstr x0, [x1]\nadd x1, x1, #8\nb 1b", None),
    ],
)
def test_what_is_assumed_is_noted(source, note):
    notes = [each for each in figures(source, "--core", "neoverse-n1")["notes"] if "settles" not in each]
    assert [note in each for each in notes] == [True] * bool(note)


def test_each_core_gets_its_own_branch_of_the_preprocessor():
    source = "#ifdef __ARM_FEATURE_DOTPROD\nsdot v0.4s, v1.16b, v2.16b\n#else\nnop\n#endif\n"
    assert [each["first_line"] for each in figures(source, "--core", "cortex-a53", "--core", "cortex-a55")] == [4, 2]


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        ("sdot v0.4s, v1.16b, v2.16b", [], "<stdin>:1:1: error: cortex-a53 lacks the dotprod feature"),
        ("nop\n.word 0xffffffff", [], "<stdin>:2:1: error: ffffffff is no instruction"),
        ("nop", ["--lines", "3-2"], "such as 12-20"),
        ("nop", ["--lines", "5-6"], "no instructions at lines 5-6"),
        ("nop", ["--core", "none"], "name a core"),
        ("\x7fELF", [], "takes assembly text"),
    ],
)
def test_bad_input_is_refused(source, options, message):
    done = loop(source, *options)
    assert (done.exit_code, done.stdout) == (2, "")
    assert message in done.stderr


def test_the_json_does_not_replace_the_source(tmp_path):
    (path := tmp_path / "p.s").write_text(DOT)
    assert "it is an input too" in loop("", "--json", str(path), file=str(path)).stderr
    assert path.read_text() == DOT
