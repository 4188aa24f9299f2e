"""The pipeline diagram, through the command. The pictures are worked out from docs/timing.md."""

import re

import pytest
from click.testing import CliRunner

from optab.cli import profile

EXIT = "mov x0, #0\nmov x8, #93\nsvc #0\n"
SUM = """\
.global _start
_start: mov  x1, #40
        mov  x0, sp
next:   ldr  x3, [x0], #-8
        add  x2, x2, x3     // [bold]waits[/bold]
        subs x1, x1, #1
        b.ne next
"""


def loop(body, iterations=20):
    head = f".global _start\n_start: mov x1, #{iterations}\nadr x0, buffer\n1:\n"
    return f"{head}{body}\nsubs x1, x1, #1\nb.ne 1b\n{EXIT}.bss\nbuffer: .skip 200000\n"


@pytest.fixture
def draw(tmp_path):
    def run(source, *options, status=0):
        (tmp_path / "t.s").write_text(source)
        result = CliRunner().invoke(profile.command, [str(tmp_path / "t.s"), "--pipeline", *options])
        assert result.exit_code == status, result.output
        assert max(map(len, result.stderr.splitlines())) <= 80
        return result.stderr[result.stderr.index("Pipeline on") :].partition("\nFindings")[0]

    return run


def test_two_iterations_on_the_textbook_core(draw):
    picture = """
              cycle 0    5    10
4 ldr x3, [x0], #-8 I=   .    .
5 add x2, x2, x3    .oI  .    .    x3 from line 4
6 subs x1, x1, #1   .  I .    .
7 b.ne next         .   Imm   .    mispredicted
  (next iteration)
4 ldr x3, [x0], #-8 .    . I= .
5 add x2, x2, x3    .    .  oI.    x3 from line 4
6 subs x1, x1, #1   .    .    I
7 b.ne next         .    .    .Imm mispredicted
"""
    assert picture in draw(SUM + EXIT, "--core", "simple")


def test_a_mark_stands_under_its_cycle(draw):
    rows = draw(SUM + EXIT, "--core", "simple", "--window", "100-110").splitlines()
    ruler = next(row for row in rows if "cycle 100" in row)
    # Two moves, then 7 cycles an iteration: the 15th load issues in cycle 100, and its branch 4 later.
    assert next(row for row in rows if "ldr" in row).index("I") == ruler.index("100")
    assert next(row for row in rows if "b.ne" in row).index("Imm") + 1 == ruler.index("105")
    assert sum("ldr" in row for row in rows) == 2


def test_the_hottest_loop_is_the_inner_one(draw):
    drawn = draw(loop("mov x2, #30\n2: mul x3, x3, x3\nsubs x2, x2, #1\nb.ne 2b", 4))
    assert "lines 6-8" in drawn and "b.ne 1b" not in drawn


def test_without_a_loop_it_is_the_start(draw):
    drawn = draw(f".global _start\n_start: mul x1, x1, x1\n{EXIT}")
    assert "the start of the run" in drawn and "svc #0" in drawn


def test_a_long_miss_is_folded(draw):
    drawn = draw(loop("ldr x2, [x0]\nadd x3, x3, x2\nadd x0, x0, #4096"))
    assert re.search(r"add x3, x3, x2 .*cc~c.*x2 from line 5", drawn)
    assert "cycles left out" in drawn


@pytest.mark.parametrize("core", ["cortex-a53", "cortex-a72", "neoverse-n1"])
def test_a_long_body_is_paged_and_loses_no_instruction(draw, core):
    body = "fmla v10.4s, v21.4s, v22.4s\nldr x2, [x0]\nudiv x3, x2, x1\nadd x0, x0, #512\n" * 12
    drawn = draw(loop(body, 12), "--core", core)
    assert len(re.findall(r"^ +cycle \d", drawn, re.MULTILINE)) > 1
    rows = [row for row in drawn.splitlines() if re.match(r" ?\d+ (fmla|ldr|udiv|add|subs|b.ne) ", row)]
    assert [int(row.split()[0]) for row in rows] == [*range(5, 53), 54, 55]
    assert all("I" in row and ("R" in row) == (core != "cortex-a53") for row in rows)


@pytest.mark.parametrize(
    ("window", "first"),
    [("t.s:6", "6 subs"), (":6", "6 subs"), ("_start", "2 mov"), ("next", "4 ldr"), ("1,0", "5 add")],
)
def test_a_window(draw, window, first):
    assert re.search(r"cycle \d.*\n *(\d \w+)", draw(SUM + EXIT, "--core", "simple", "--window", window))[1] == first


def test_a_window_on_code_that_did_not_run_says_so(draw):
    assert "nothing ran at unused" in draw(SUM + EXIT + "unused: ret", "--window", "unused")


def test_a_window_may_be_the_line_that_calls_a_macro(draw):
    drawn = draw(".macro square\nmul x2, x2, x2\n.endm\nnop\nsquare\n" + EXIT, "--window", "t.s:5")
    assert "mul x2, x2, x2" in drawn and "nop" not in drawn


def test_an_empty_program_has_no_picture(draw):
    assert "no instruction ran" in draw("")


def test_an_outer_loop_that_shares_its_head_is_drawn_whole(draw):
    inner = "add x3, x3, #1\ntst x3, #1\nb.ne 1b\n"
    drawn = draw(loop(inner + "udiv x4, x3, x1\nudiv x4, x4, x1"), "--core", "simple")
    assert "lines 5-11" in drawn
    assert (drawn.count("tst x3"), drawn.count("subs x1")) == (4, 2)


def test_a_window_past_the_end_says_so(draw):
    assert "the run ends after 283 cycles" in draw(SUM + EXIT, "--core", "simple", "--window", "5000")


@pytest.mark.parametrize(("window", "message"), [("9-3", "ends before it starts"), ("nowhere", "no symbol 'nowhere'")])
def test_a_bad_window_is_refused(tmp_path, window, message):
    (tmp_path / "t.s").write_text(SUM + EXIT)
    result = CliRunner().invoke(profile.command, [str(tmp_path / "t.s"), "--window", window])
    assert result.exit_code and message in str(result.exception)
