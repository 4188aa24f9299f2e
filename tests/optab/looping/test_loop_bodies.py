"""Which instructions are timed."""

import re

import pytest

import optab
from optab.looping.bodies import choose_bodies
from optab.looping.markers import Region
from optab.looping.pasted import assemble_pasted
from tests.oracles import run
from tests.strategies import thorough


def chosen(source, lines=None):
    unit = assemble_pasted(source, "p.s", None, (), {}, ())
    return choose_bodies(unit, source, "p.s", lines and Region(*lines))


def paths(source, lines=None):
    """Each body's line numbers. A | in the source ends a line."""
    return [[each.source.line for each in body.instructions] for body in chosen(source.replace("|", "\n"), lines)]


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("nop|nop", [[1, 2]]),
        ("f: nop|nop|ret", [[1, 2]]),
        ("nop|b.ne .L3", [[1, 2]]),
        ("nop|b.ne .L3|ret", [[1, 2]]),
        ("nop|cbz x0, 2f|b.ne 1b", [[1, 2, 3]]),
        ("adrp x0, a|ldr q0, [x0, :lo12:a]|ldr x1, [x1, :got_lo12:b]|ldr x2, =0x123456789|bl f", [[1, 2, 3, 4, 5]]),
        ("nop|1: nop|b.ne 1b|b tail", [[2, 3]]),
        (".global f|f: nop|b.ne f|ret", [[2, 3]]),
        ("1: nop|.p2align 4|.word 0x91000400|.p2align 4", [[1, 2, 2, 2, 3]]),
        ("1: nop|b.ne 1b|2: nop|b.ne 2b|ret", [[1, 2], [3, 4]]),
        ("1: nop|2: nop|b.ne 2b|b.ne 1b|ret", [[2, 3]]),
        ("1: nop|2: nop|b.ne 2b|b.ne 1b", [[1, 2, 3, 4]]),
        ("1: nop|b.ne 1b|nop|b.ne 1b|ret", [[1, 2]]),
        ("1: cbz x0, 2f|b.ne 1b|nop|b 1b|2: ret", [[1, 2, 3, 4]]),
        ("b 2f|1: nop|2: nop|b.ne 1b|ret", [[2, 3, 4]]),
        ("1: b.eq 3f|2: nop|b.ne 1b|ret|3: nop|b 2b", [[1, 2, 3]]),
        ("1: b.eq 2f|nop|b 3f|2: nop|3: b.ne 1b", [[1, 2, 3, 5]]),
        ("1: b.ne 2f|ret|2: b 1b", [[1, 3]]),
        ('.section .text.f, "ax"|nop|ret|.section .text.g, "ax"|1: b.ne 1b|ret', [[5]]),
        ("f(int, char*):  // @f|.L2:| bl std::map<int, int>::at(int) const| bne .L2| ret", [[3, 4]]),
        ("LBB0_1: ; =>This Inner Loop Header: Depth=1|add x0, x0, x0|b.ne LBB0_1", [[2, 3]]),
        ("adrp x8, _a@PAGE|fmla.4s v0, v1, v2|b.ne LBB0_1", [[1, 2, 3]]),
        ("MOVD.P 8(R0), R1|CBZ R1, done|ADD R1, R2|BNE loop", [[1, 2, 3, 4]]),
        ("TEXT ·f(SB), $512|again: CALL ·g(SB)|CBNZ R0, again|RET", [[2, 3]]),
    ],
)
def test_a_source_gives_its_loops(source, expected):
    assert paths(source) == expected


MACROS = "n .req x1|.equ STEP, 4|.macro m r|1: add \\r, \\r, #STEP|cbnz n, 1b|.endm|m x2|m x3|m x2|2: nop|m x4|b 2b"


@pytest.mark.parametrize(
    ("lines", "expected"),
    [((7, 7), [[4, 5]]), ((10, 12), [[10, 4, 5, 12]]), ((12, 99), [[12]]), ((7, 8), [[4, 5]] * 2)],
)
def test_lines_are_read_with_the_files_macros(lines, expected):
    assert paths(MACROS, lines) == expected


@pytest.mark.parametrize("directive", [".include", "#include"])
def test_included_code_goes_with_the_line_that_includes_it(directive, tmp_path):
    (tmp_path / "part.s").write_text("add x0, x0, #1\nadd x1, x1, #1\n")
    include = f'{directive} "{tmp_path}/part.s"'
    source = f"{include}\nnop\n// LLVM-MCA-BEGIN\n{include}\nb.ne 1b\n// LLVM-MCA-END\n{include}\n"
    (body,) = choose_bodies(assemble_pasted(source, "p.S", None, (), {}, ()), source, "p.S")
    assert (len(body.instructions), body.first, body.last) == (3, 4, 5)


def test_a_macros_own_lines_give_each_different_expansion():
    source = ".macro m r\nadd \\r, \\r, #1\nret\n.endm\nm x2\nm x3\nm x2\n"
    assert [body.words for body in chosen(source, (2, 2))] == [[0x91000442], [0x91000463]]


@pytest.mark.parametrize(
    "source",
    [
        "nop|# LLVM-MCA-BEGIN|nop|nop|# LLVM-MCA-END|nop",
        "nop|# LLVM-MCA-BEGIN a simple one|nop|nop",
        "# LLVM-MCA-BEGIN a|nop|# LLVM-MCA-BEGIN b|nop|nop|# LLVM-MCA-END a|nop|nop|# LLVM-MCA-END b|nop",
        "# LLVM-MCA-BEGIN a|nop|# LLVM-MCA-BEGIN|nop|# LLVM-MCA-END|nop",
        "# LLVM-MCA-BEGIN a|# LLVM-MCA-END|# LLVM-MCA-BEGIN a|nop|# LLVM-MCA-END|nop",
        '# see LLVM-MCA-BEGIN|nop|.data|.ascii "# LLVM-MCA-END"|.text|nop',
        "# LLVM-MCA-BEGIN|// OSACA-BEGIN|nop|// OSACA-END|nop|# LLVM-MCA-END",
    ],
)
def test_markers_mean_what_they_do_to_llvm_mca(source):
    text = source.replace("|", "\n") + "\n"
    report = run("llvm-mca-19", "-mtriple=aarch64", "-mcpu=neoverse-n1", "-iterations=1", input=text.encode())
    assert list(map(len, paths(source))) == list(map(int, re.findall(rb"^Instructions: +(\d+)", report, re.M)))


@pytest.mark.parametrize(
    "source",
    [
        "nop|// LLVM-MCA-BEGIN|nop",
        "nop|// OSACA-BEGIN|nop|// OSACA-END|nop",
        "\ufeffnop\r|/* LLVM-MCA-BEGIN */\r|nop\r|/* LLVM-MCA-END */\r|nop",
        "nop\r# LLVM-MCA-BEGIN\rnop\r# LLVM-MCA-END\rnop",
        ".build_version macos|nop ; LLVM-MCA-BEGIN|add x0, x0, #1 ; LLVM-MCA-END|nop",
        "TEXT ·f(SB), $0|// LLVM-MCA-BEGIN|ADD $1, R0|// LLVM-MCA-END|RET",
    ],
)
def test_markers_are_comments_of_any_kind(source):
    assert paths(source) == [[3]]


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("", "no instructions"),
        ("nop|ret|nop|ret", "no loop.*--lines"),
        ("add x0, x0, #STEP", "p.s:1:14: error: undefined symbol 'STEP'"),
        ("nop; fmlaa v0.4s, v1.4s, v2.4s", "unknown instruction 'fmlaa'"),
        ("# LLVM-MCA-BEGIN|nop|# LLVM-MCA-BEGIN", "p.s:3: error: the region that begins on line 1 is still open"),
        ("# LLVM-MCA-BEGIN a|nop|# LLVM-MCA-END b", "p.s:3: error: .* none named 'b' is open"),
        ("# LLVM-MCA-BEGIN|nop|# LLVM-MCA-END|" * 101, "limit of 100 regions"),
        ("1: nop|b.ne 1b|" * 9, r"9 innermost loops; choose one:\n  --lines 1-2 +2 instructions\n  --lines 3-4"),
        (".rept 100001|nop|.endr", "100,001 instructions, more than the limit of 100,000"),
        ("nop|.zero 20000000", "limit of 16 MiB"),
    ],
    ids=lambda text: text[:30],
)
def test_what_cannot_be_timed_is_explained(source, message):
    with pytest.raises(optab.Error, match=message):
        paths(source)


@thorough
@pytest.mark.parametrize("target", ["aarch64-linux-gnu", "arm64-apple-macos"])
def test_the_loops_are_those_that_clang_calls_inner(target):
    flags = "-O2", "-g", "-S", "-ffreestanding", "-o", "-", "-x", "c", "-"
    source = """
        void f(float *a, int n, int m) { for (int i = 0; i < n; i++) for (int j = 0; j < m; j++) a[j] *= i; }
        int g(int *p, int k) { for (int n = 0;; p++) { if (*p == k) return n; if (*p & 1) n += k / *p; } }
    """
    text = run("clang-19", f"--target={target}", *flags, input=source.encode()).decode()
    bodies = chosen(text)
    assert len(bodies) == text.count("Inner Loop Header") > 2
    for body in bodies:
        assert [each.words for each in chosen(text, (body.first, body.last))] == [body.words]
