"""Hand-written style: GNU as judges macros, repeats, conditionals and aliases, and gcc the C preprocessor."""

import pytest
from click.testing import CliRunner

import optab
from optab.cli import main
from tests.oracles import gnu_text, run

SOURCES = {
    "local names": r"""
        .altmacro
        .macro  spin
        local   again, out
        again:  cbz x0, out
        b       again
        out:
        .endm
        spin; spin
    """,
    "ampersands": r"""
        .macro  load number, size
        ld1     {v&number&.&size}, [x0]
        .word   7 & 3, \number & 6
        .endm
        load    2, 4s
        .altmacro
        load    3, 2d
    """,
    "label zero beside sizes": r"""
        .rept   4
        .size   f, . - f
        0:      b 0b
        b       0f
        .endr
        f: 0:   nop
    """,
    "defaults and keywords": r"""
        .macro  sum d:req, a = x1, b=#4
        add     \d, \a, \b
        .endm
        sum x0; SUM x2, x3; sum x4,, x5; sum b=x7, d=x6; 1: sum x8 x9 x10
    """,
    "spacing": r"""
        .macro  show a, b, c, d
        .ascii  "<\a|\b|\c|\d>"
        .endm
        show 1 + 2 3, 4
        show (1 + 2) * 3, -4 -5
        show "a b, c" d
        show v0.4s v1.s[1], #3
        show x0 #3
        show [x0] x1
        show (1) (2) 3
        show a (b c) d
        show a, , c,
        show 'x' , 1
    """,
    "vararg": r"""
        .macro  each op, first, rest:vararg
        \op     \first, \first, #1
        .ifnb   \rest
        each    \op, \rest
        .endif
        .endm
        each    add, x0, x1, w2
        .macro  with insn:vararg
        \insn
        .endm
        with    ldp x0, x1, [sp, #16]!
        with    add x0, x1, x2, lsl #3
        with    ld1 {v0.4s, v1.4s}, [x0], #32
        with    mov x0, #1
        with    b .+8
        with    b 1f
        1:
    """,
    "joining and counting": r"""
        .macro  spin n, t
.Lspin\@: add   v\n\().\t, v\n\().\t, v1\n\().\t
        cbnz    x\n, .Lspin\@
        .word   \@
        .endm
        spin 1, 4s; spin 2, 16b
        .irp i, 1, 2
        spin \i, 2d
        .endr
    """,
    "quoted statements": '.macro both a, b\n\\a\n\\b\n.endm\nboth "mov x0, #1; nop", "ldr x1, [x2, #8]"',
    "nested definitions": r"""
        .macro  function name, align=2
        .macro  endfunc
        .word   . - \name
        .purgem endfunc
        .endm
        .align  \align
\name:
        .endm
        function f; nop; endfunc
        function g, align=4; ret; endfunc
    """,
    "an instruction's name": ".macro ret\nbr x1\n.endm\nret\n.purgem ret\nret\n.macro .pad\nnop\n.endm\n.pad",
    "exitm": r"""
        .macro  down n
        .if     \n == 0
        .exitm
        .endif
        .byte   \n
        down    (\n - 1)
        .endm
        down    90
        .macro  first
        .irp    i, 1, 2, 3
        .byte   \i
        .exitm
        .endr
        .byte   9
        .endm
        first
    """,
    "repeats": r"""
        .set    i, 0
        .rept   3
        .irp    r, x1, x2 x3
        .irpc   n, 048
        ldr     \r, [sp, #i * 16 + \n * 8]
        .endr
        .endr
        .set    i, i + 1
        .endr
        .rep 0; junk; .endr
        .irp    none
        .word   1\none
        .endr
        .irpc   c, "12"
1:      .word   \c, 1b - .
        .endr
    """,
    "a long count of distances": "a: nop\nb:\n.set n, 0\n.rept 300\n.set n, n + (b - a)\n.endr\n.word n",
    "conditionals": r"""
        known = 2
        .irp    test, if, ifeq, ifne, iflt, ifle, ifgt, ifge
        .irp    n, -1, 0, known
        .\test \n; .byte 1; .else; .byte 0; .endif
        .endr
        .endr
        .if 0; .if junk; .error "no"; .else; junk; .endif; .elseif known == 2; .byte 2; .elseif 1; .else; .endif
        .ifdef known; .byte 3; .endif; .ifndef later; .byte 4; .endif; later: .ifdef later; .byte 5; .endif
        .ifc a + b, a+b; .byte 6; .endif; .ifnc x0,X0; .byte 7; .endif; .ifc ,; .byte 8; .endif
        .ifeqs "a", "a"; .byte 9; .endif; .ifnes "a", "a"; .byte 10; .endif; .ifb; .byte 11; .endif
    """,
    "a label in a skipped branch": ".if 0\na: .else\n.byte 1\nb: .endif\n.byte 2\n.endif\n.byte 3",
    "a comment after a label": "a: # one; .byte 1\n.byte 2; b: # two; .byte 3",
    "aliases": r"""
        acc .req v3; Count .req w2; lo .req x4; ptr .req lo; lr .req x30; one .req s1
        fmla    acc.4s, acc.4s, acc.s[1]
        fmla    acc.4s, acc.4s, acc.4s[2]
        ld1     {acc.16b-v5.16b}, [ptr], lo
        ldr     COUNT, [ptr, count, uxtw #2]
        csel    lo, lo, lr, lo
        fadd    one, one, one
        add     ptr, ptr, #later
        .unreq  ptr
        ptr     .req x9
        ldr     ptr, =later
        later = 8
    """,
    "altmacro": r"""
        .altmacro
        .macro  load n, text
        LOCAL   again
again:  ldr     x\n, [sp, #8 * n]
        text
        b       again
        .endm
        i = 1
        .rept   2
        load    %i + 1, <mov x0, x1>
        i = i + 1
        .endr
        .noaltmacro
    """,
    "subsections": """
661:    nop
662:    .subsection 1
663:    b       662b
664:    .org    . - (664b - 663b) + (662b - 661b)
        .balign 16
        .word   661b - ., end - 661b
        .previous
        b       663b
        .text   3
end:    ret
        .pushsection .text, 2
        adr     x0, end
        .popsection
        .text
        mov     x0, #end - 661b
    """,
    "symbols named like registers": "s1: b s1\nfp: adr x0, fp\nz0: cbz x0, z0\nx1: ldr x0, x1",
    "quoted symbols": '"a b": b "a b"\n"é": .word "é" - "a b"',
    "views": '.file 1 "a.c"\n.loc 1 1 view -0\n.loc 1 2 view .La\n.loc 1 3 view .Lb\nnop\n.loc 1 4 view .Lc\nnop\n'
    ".byte .La, .Lb, .Lc",
    "signed literal": "ldrsw x0, =-2\nldr w1, =-2\nldr x2, =-2\nldr s0, =1\nldr d0, =2",
    "wide padding": "nop\n.balignl 16, 0xd4200000\n.hword 1\n.p2alignw 3, 0x1234",
}

HEADER = """
#pragma once
#define ENTRY(name) .globl name; \\
    .balign 16; name:
#define ADD(a, b, s) add a.16b, b.16b, s.16b  // Neither b in 16b is the parameter.
#define X(n) x##n
    .word 7
"""
PREPROCESSED = r"""
#include "macros.h"
#include <macros.h>
#define SIZE (4 * STEP)
#if defined(__has_include) && __has_include("macros.h") && !__has_include(<absent.h>)
    .word 8
#endif
#define f 3
#define NAME "a ## b"; mov x ## 1, x2
# A comment that isn't a directive.
#if defined(__aarch64__) && __ASSEMBLER__ && defined __ELF__ && STEP > 1
ENTRY(start)
#elif 1
#error not this
#endif
    ADD(v0, v1,
        v2)
    add X(3), X(4), #SIZE /* two
    lines */
    b 1f
    .macro twice r
    mov \r, #f; mov \r, #__LINE__
    .endm
1:  twice X(5)
    .ascii "SIZE // f??!", NAME
"""


@pytest.mark.parametrize("name", SOURCES)
def test_same_bytes_as_gnu_as(name):
    source = SOURCES[name] + "\n"
    assert optab.assemble(source).text == gnu_text(source)


def assembled(*arguments):
    result = CliRunner().invoke(main, ["asm", "-f", "bin", "-o", "-", *map(str, arguments)])
    assert result.exit_code == 0, result.output
    return result.stdout_bytes


def test_the_preprocessor_agrees_with_gcc(tmp_path):
    (tmp_path / "headers").mkdir()
    (tmp_path / "headers/macros.h").write_text("\ufeff" + HEADER, newline="\r\n")
    (tmp_path / "main.S").write_text(PREPROCESSED)
    options = f"-I{tmp_path}/headers", "-DSTEP=2", tmp_path / "main.S"
    assert assembled(*options) == gnu_text(run("aarch64-linux-gnu-gcc", "-E", *options).decode())


def test_include_and_incbin_search_the_given_folders(tmp_path):
    (tmp_path / "lib").mkdir()
    (tmp_path / "lib/macros.inc").write_text(".macro two\nnop; ret\n.endm\n", encoding="utf-8-sig", newline="\r\n")
    (tmp_path / "lib/table").write_bytes(b"0123456789")
    (tmp_path / "main.s").write_text('.include "macros.inc"\ntwo\n.incbin "table", 2, 4\n')
    assert assembled("-I", tmp_path / "lib", tmp_path / "main.s") == gnu_text('nop; ret; .ascii "2345"\n')
