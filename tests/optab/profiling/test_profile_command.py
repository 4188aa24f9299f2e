import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner
from rich.cells import cell_len

from optab.cli import main
from tests.oracles import gnu_link

ROOT = Path(__file__).parents[3]
LOOP = "main: mov x1, #50\n1: mul x2, x2, x1\nadd x2, x2, #1\nsubs x1, x1, #1\nb.ne 1b\n"
EXIT = "mov x0, #7\nmov x8, #93\nsvc #0\n"
CAT = """\
main:   sub sp, sp, #16
1:      mov x0, #0; mov x1, sp; mov x2, #3; mov x8, #63; svc #0
        cbz x0, 2f
        mov x2, x0; mov x0, #1; mov x8, #64; svc #0
        b 1b
2:      ret
"""


@pytest.fixture(autouse=True)
def _in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def invoke(*arguments, **options):
    done = CliRunner().invoke(main, arguments, catch_exceptions=False, **options)
    assert max(map(cell_len, done.stderr.splitlines()), default=0) <= 80 or done.exit_code
    return done


def profile(source, *arguments, **options):
    Path("p.s").write_text(source, encoding="utf-8")
    return invoke("profile", "p.s", "--json", "p.json", *arguments, **options), json.loads(Path("p.json").read_text())


@pytest.mark.parametrize("core", ["cortex-a53", "neoverse-n1", "none"])
def test_the_json_is_runs_with_lines(core):
    done, document = profile(LOOP + "mrs x5, pmccntr_el0\n" + EXIT, "--core", core)
    lines, (function,) = document.pop("lines"), document.pop("functions")
    assert [loop["iterations"] for loop in document.pop("loops")] == [50]
    assert document.pop("warnings") == []
    assert function["cycles"] == function["inclusive_cycles"] == document["cycles"]
    assert (done.exit_code, done.stdout) == (7, "")
    assert document == json.loads(invoke("run", "p.s", "--core", core, "--json", "-").stdout)
    assert [(line["file"], line["line"], line["count"]) for line in lines[:2]] == [("p.s", 1, 1), ("p.s", 2, 50)]
    assert lines[2]["text"] == "add x2, x2, #1"
    assert [line["address"] for line in lines] == list(range(lines[0]["address"], lines[-1]["address"] + 4, 4))
    cycles = [line["cycles"] for line in lines]
    assert cycles == [None] * 9 if core == "none" else sum(cycles) == document["cycles"]


def test_several_cores_get_one_input_and_give_one_output():
    cores = ["cortex-a53", "simple", "none", "cortex-a72", "neoverse-n1", "cortex-a76"]
    done, documents = profile(CAT, *(f"--core={core}" for core in cores), input="some input\n")
    assert done.stdout == "some input\n"
    assert [each["core"] for each in documents] == cores
    assert {each["instructions"] for each in documents} == {1 + 4 * 11 + 6 + 1}
    assert re.search(r"count +cortex-a53 +simple +line", done.stderr)


@pytest.mark.parametrize(
    ("ending", "arguments", "status"),
    [("ldr x0, [x1]", [], 139), ("brk #0", [], 133), ("2: add x0, x0, 1\nb 2b", ["--max-instructions=400"], 124)],
)
def test_a_run_that_is_cut_short_has_its_profile(ending, arguments, status):
    done, document = profile(LOOP + ending, *arguments)
    assert done.exit_code == document["exit_status"] == status
    assert sum(line["cycles"] for line in document["lines"]) == document["cycles"]
    assert "lines 2-5 of main" in done.stderr


def test_a_fault_at_the_first_instruction_gives_an_empty_profile():
    done, document = profile("ldr x0, [x1]", "--pipeline", "--html", "p.html")
    assert (done.exit_code, document["lines"]) == (139, [])


def test_macros_and_includes_are_shown_where_they_are_used():
    Path("macros.s").write_text(".macro twice r\nmul \\r, \\r, \\r\nmul \\r, \\r, x9\n.endm\n")
    done, document = profile('.include "macros.s"\nmain: mov x1, #90\n1: twice x2\nsubs x1, x1, #1\nb.ne 1b\nret')
    assert [(line["file"], line["line"]) for line in document["lines"][:3]] == [
        ("p.s", 2),
        ("macros.s", 2),
        ("macros.s", 3),
    ]
    assert "p.s:3: twice x2 (from macros.s)" in done.stderr
    assert "mul x2, x2, x9" in done.stderr
    assert "macros.s:3 (expanded at p.s:3) waits" in done.stderr


def test_a_go_line_of_two_words_shows_both():
    report = invoke("profile", str(ROOT / "examples/gcd_arm64.s")).stderr
    assert re.search(r"12 +\|> REM +R1, R0, R2.*\n.*= sdiv x27, x0, x1\n.*= msub x2, x27, x1, x0\n", report)


def test_an_executable_is_shown_by_symbol_and_cut_to_its_hot_parts(tmp_path):
    source = ".global _start\n_start:\n" + "nop\n" * 100 + f"bl work\n{EXIT}work: mov x1, #200\n"
    executable = gnu_link(source + "again: udiv x2, x2, x1\nsubs x1, x1, #1\nb.ne again\nret\n", tmp_path)
    report = invoke("profile", str(executable), "--core=simple").stderr
    assert "b.ne again" in report
    assert "b.ne again" in invoke("profile", str(executable), "--pipeline").stderr.partition("Pipeline on")[2]
    assert "nop" not in report
    assert "(104 not shown)" in report
    assert re.search(r"the udiv at 0x[0-9a-f]+ in work keeps", " ".join(report.split()))


def test_the_built_in_runtime_is_noted_and_not_listed():
    done, _ = profile("main: mov w0, #65\nbl putchar\n" + EXIT)
    assert done.stdout == "A"
    assert "not glibc's" in " ".join(done.stderr.split())
    assert "<runtime>" not in done.stderr


def test_a_fault_after_a_tail_call_names_the_built_in_function():
    done, _ = profile("main: mov x0, #8\nb strlen")
    assert done.exit_code == 139
    assert done.stderr.startswith("error: in strlen: ")


def test_a_line_of_the_built_in_runtime_is_not_given_as_the_users():
    calls = "1: mov x0, sp\nbl strlen\nsub x1, x0, #1" + "; udiv x1, x1, x19" * 3 + "\nsubs x19, x19, #1\nb.ne 1b\n"
    done, _ = profile("main: mov x19, #50\n" + calls + EXIT, "--window", "strlen")
    assert max(map(int, re.findall(r"\bline (\d+)", done.stderr))) <= 9


def test_rows_stay_aligned_with_each_other_where_one_is_too_wide():
    source = "main: mov x20, sp\nldr     x5, [x20, x21, lsl #3]\nmul     x5, x5, x5\nfmla    v10.4s, v11.4s, v12.s[1]\n"
    done, _ = profile(source + "1: ret", "--core=cortex-a53", "--core=neoverse-n1", "--max-instructions=99")
    wide, _ = profile(source.replace("v12.s[1]", "v12.s[1 + 0 + 0]") + "ret", "--core=cortex-a53", "--core=neoverse-n1")
    assert "mul     x5" in done.stderr
    assert "mul x5" in wide.stderr and "v12.s[1 + 0 + 0]" in wide.stderr


def test_wide_names_fit_the_diagram():
    name = "漢" * 45
    source = f'#include "textflag.h"\nTEXT ·{name}(SB), NOSPLIT, $0\nMOVD $9, R1\nl: SUBS $1, R1\nBNE l\nRET\n'
    done, _ = profile(source, "--pipeline")
    assert done.exit_code == 0 and "Pipeline on" in done.stderr


def test_odd_bytes_in_a_name_or_a_comment_reach_no_output():
    name = "\x1b[2J<b>.s"
    Path(name).write_bytes(b"main: mov x0, #8 // caf\xe9\nldr x0, [x0]")
    done = invoke("profile", name, "--html", "p.html", "--json", "-", color=True)
    page = Path("p.html").read_text(encoding="utf-8")
    assert "?[2J<b>.s:2: error" in done.stderr
    assert "\x1b[2J" not in done.stderr + page
    assert "<title>?[2J&lt;b&gt;.s" in page
    assert json.loads(done.stdout)["lines"][0]["text"].endswith("caf?")


def test_source_text_stays_text():
    done, _ = profile("main: ret // [red]\x1b[2J\x9b\u202e" + "漢" * 60, "--pipeline", color=True)
    assert "[red]?[2J??漢" in done.stderr
    assert not re.search("\x1b\\[2J|\x9b|\u202e", done.stderr)


@pytest.mark.parametrize(
    ("terminal", "no_color", "coloured"), [(True, "", True), (True, "1", False), (False, "", False)]
)
def test_colour_is_for_a_terminal(terminal, no_color, coloured):
    done, _ = profile(LOOP + "ret", "--pipeline", color=terminal, env={"NO_COLOR": no_color, "TERM": "xterm"})
    assert ("\x1b[" in done.stderr) == coloured


def test_a_reader_that_has_gone_costs_neither_the_status_nor_the_page():
    Path("p.s").write_text(LOOP + EXIT)
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([sys.executable, "-m", "optab", "profile", "p.s", "--html", "p.html"], stderr=writer)
    os.close(writer)
    assert done.returncode == 7
    assert "mul x2, x2, x1" in Path("p.html").read_text(encoding="utf-8")


def test_each_cores_registers_are_headed_by_its_name():
    done, _ = profile(LOOP + "ret", "--regs", "--core=simple", "--core=none")
    assert re.findall(r"^(On \w+:|nzcv)", done.stderr, re.MULTILINE) == ["On simple:", "nzcv", "On none:", "nzcv"]


def test_the_page_counts_what_it_leaves_out_at_the_end():
    done, _ = profile(LOOP + "nop\n" * 80, "--core=simple", "--html", "p.html")
    (left_out,) = re.findall(r"\((\d+) not shown\)\n\n", done.stderr)
    assert f" {left_out} instructions left out</tr>\n</table>" in Path("p.html").read_text(encoding="utf-8")


def test_a_window_draws_those_cycles():
    assert "cycles 200 to 210" in profile(LOOP + "ret", "--window", "200-210")[0].stderr


def test_a_lowered_kernel_takes_the_cycles_that_check_counts():
    kernel = ["--lower", "a * b", "a=?xf32", "b=?xf32", "--size", "50", "--json", "-"]
    checked = json.loads(invoke("check", *kernel).stdout)["cases"][0]
    assert json.loads(invoke("profile", *kernel).stdout)["cycles"] == checked["cycles"]


def test_a_wrong_kernel_is_profiled_with_a_warning():
    done = invoke("profile", "--lower", "a + b", "a=?xf32", "b=?xf32", f"--kernel={ROOT}/examples/kernels/multiply.s")
    assert "does not give numpy's answer" in done.stderr
    assert "fmul" in done.stderr


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--size", "3"], "go with --lower"),
        (["--html", "p.s"], "it is an input too"),
        (["--html", "out", "--json", "out"], "a file each"),
        (["--core", "simple", "--core", "z80"], "z80"),
        (["--window", "9-3"], "ends before it starts"),
        (["--window", "mian", "--html", "p.html"], "no symbol 'mian'"),
        (["--window", "p.s:99", "--core", "none"], "no instruction at 'p.s:99'"),
        (["--window", ""], "a window is"),
        (["--lower", "a"], "is not NAME=TYPE"),
    ],
)
def test_bad_usage_is_refused_before_the_run(arguments, words):
    Path("p.s").write_text(CAT)
    done = invoke("profile", "p.s", *arguments, input="ran")
    assert (done.exit_code, done.stdout) == (2, "")
    assert words in done.stderr
