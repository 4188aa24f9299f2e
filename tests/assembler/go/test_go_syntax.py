import subprocess
import sys
from pathlib import Path

import pytest

import optab
from assembler.go import assemble_object, is_go
from assembler.text.diagnostics import AssemblyError
from tests.go_files import assert_as_go
from tests.oracles import gnu_text

EXAMPLES = Path(__file__).parents[3] / "examples"

SYNTAX = """\
#include "textflag.h"
#define STEP (1<<3 + 1)
TEXT ·f(SB), NOSPLIT|NOFRAME, $0-16
top: again:	ADD $STEP*2, R1; SUB $(7&3|8), R2 /* a comment
    over two lines */
	MOVD $0x123456789abcdef0, R3 // ; not a statement
	CBNZ R3, 2(PC)
	REM R1, R2, R3
	MOVD $~0xff, g
	MOVD $'a', LR
	MOVW (2*STEP-2)(RSP), R4
	MOVB (R1)(R2<<0), R4
	MOVD (R3)(R6*1), R5
	ADD R1<<(1+1), R2, R3
	FMOVD $(-0.5), F1
	TBZ $3, R1, out
	BLO top
	BL again
	BEQ hop
hop:	JMP 1(PC)
	B top
out:
	RET
"""


def code(text, **options):
    result = assemble_object(text, "f.s", **options)
    result.diagnostics.check()
    return bytes(result.sections[".text"].data)


def errors(text):
    with pytest.raises(AssemblyError) as caught:
        code(text)
    return caught.value.diagnostics


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("REM R1, R2, R3", "9ac10c5b 9b018b63"),
        ("REM R4, R5", "9ac40cbb 9b049765"),
        ("SDIV R13, R21, R9", "9acd0ea9"),
        ("SDIV R6, R7", "9ac60ce7"),
        ("FADDS F12, F2, F10", "1e2c284a"),
        ("FADDS F1, F2", "1e212842"),
        ("MOVK $(0x9abc<<48), R5", "f2f35785"),
        ("CMPW R4.UXTH<<2, R9", "6b24293f"),
        ("REM R1, R2, R27", "9ac10c5b 9b018b7b"),
    ],
)
def test_known_words(line, words):
    assert code(line) == b"".join(bytes.fromhex(word)[::-1] for word in words.split())


def test_where_we_differ_from_go():
    assert code("MOVD $0xff000000, RSP") == gnu_text("orr sp, xzr, #0xff000000\n")


@pytest.mark.parametrize("text", [SYNTAX, *(path.read_text("utf-8") for path in sorted(EXAMPLES.glob("*_arm64.s")))])
def test_a_whole_file_is_what_go_makes(text):
    ours = code(text)
    assert_as_go(text)
    assert code(text.replace("\n", "\r\n")) == ours


@pytest.mark.parametrize(
    ("line", "column", "cause"),
    [
        ("REM R27, R1, R2", 4, "R27 cannot be a source"),
        ("REM R1, R27", 8, "R27 cannot be a source"),
        ("ADD $0x12345678, R27", 17, "R27 cannot be a source"),
        ("MOVD R27, 40000(R1)", 5, "R27 cannot be a source"),
        ("SMULL R5, R6, R7, R8", 0, "takes 2 or 3 operands, not 4"),
        ("MOVD.P R1, 8(R1)", 11, "unpredictable"),
        ("LSL $64, R1", 4, "LSL cannot take $64 as operand 1"),
        ("ADD F1, R2", 4, "cannot take F1"),
        ("ADD r1, R2", 4, "cannot take the name 'r1'"),
        ("ADDW $0x100000000, R2", 5, "cannot take $0x100000000"),
        ("MOVD $0x10000000000000000, R2", 6, "64 bits"),
        ("MOVD $1/0, R2", 7, "division by zero"),
        ("MOVD 5, R2", 6, "base register"),
        ("MOVD R28, R2", 5, "'R28' is not"),
        ("MOVD 8(R1)(R2), R3", 10, "both an offset and an index"),
        ("ADD.P R1, R2", 3, "needs an operand in memory"),
        ("SDVI R1, R2", 0, "unknown instruction"),
        ("B nowhere", 2, "'nowhere' is not defined"),
        ("B 9(PC)", 2, "outside this function"),
        ("a: a: RET", 3, "already defined"),
        ("TEXT ·f(SB), $12-0", 14, "multiple of 8"),
        ("TEXT ·f(SB), 512, $16", 19, "NOFRAME"),
        ("TEXT ·f(SB), $0; TEXT ·f(SB), $0", 22, "already defined"),
        ("TEXT f, $0", 5, "expected a symbol"),
        ("MOVD R27, ·v(SB)", 5, "R27 cannot be a source"),
        ("MOVW $·v(SB), R1", 5, "only MOVD"),
        ("ADD ·v(SB), R1", 4, "cannot take the name 'v'"),
        ("MOVD ·v(SB), ·w(SB)", 13, "cannot take the name 'w'"),
        ("MOVD.P x+0(FP), R1", 4, "with a base register"),
        ("WORD $0x100000000", 5, "32 bits"),
        ("WORD R1", 0, "takes one constant"),
        ("PCALIGN $24", 0, "power of two"),
        ("DATA v(SB)/8, $1", 0, "no size"),
        ("DATA v(SB)/8, $1; GLOBL v(SB), $4", 32, "at least 8"),
        ("GLOBL v(SB), $16; DATA v(SB)/8, $1; DATA v+4(SB)/4, $1", 41, "filled to 8"),
        ("GLOBL v(SB), $8; DATA v(SB)/3, $1", 31, "DATA takes"),
        ("GLOBL v(SB), $8; DATA v(SB)/1, $256", 31, "8 bits"),
        ('GLOBL v(SB), $8; DATA v(SB)/2, $"abc"', 31, "3 bytes"),
        ('GLOBL v(SB), $8; DATA v(SB)/2, $"\\q"', 31, "unknown escape"),
        ("GLOBL v(SB), $8; DATA v(SB)/4, $v(SB)", 31, "size 8"),
        ("GLOBL v(SB), $0x7fffffffffff", 0, "limit of 1 GiB"),
        ("#ifdef A", 0, "no #endif"),
        ("#endif", 0, "no #ifdef"),
        ("#if 1", 0, "has no #if"),
        ("#define F(a, b) a\nF(1)", 0, "takes 2 arguments, not 1"),
        ("#define F(a) a\nF(1", 0, "no closing ')'"),
        ("#define F(a) F(a a)\nF(1)", 0, "limit of 2 MiB"),
        ("#ifndef A\n#endif A", 7, "the end of the line"),
        ("#pragma once", 0, "has no #pragma"),
        ("#line x", 6, 'a number and a "file"'),
        ("#define A 1\n#define A 2", 0, "already defined"),
        ("TEXT ·f(SB), NOSPLIT, $0", 13, "'NOSPLIT' is not a defined constant"),
        ('#include "absent.h"', 9, "cannot find"),
        ("RET /* open", 4, "no closing"),
        ("#define A A\nMOVD $A, R1", 0, "limit of 100"),
    ],
)
def test_a_wrong_line_is_blamed_at_its_cause(line, column, cause):
    (error,) = errors(line)
    assert (error.column, cause in error.cause) == (column, True), error


def test_all_errors_are_reported_and_labels_stay_in_their_function():
    text = "TEXT ·f(SB), $0\nhere: FOO\nTEXT ·g(SB), $0\nB here\nLSL $64, R1"
    assert [error.line.line for error in errors(text)] == [2, 4, 5]


def test_functions_are_aligned_and_call_each_other():
    text = "TEXT ·f(SB), 512, $0\nBL g<>(SB)\nTEXT g<>(SB), $0\nB ·f(SB)\n"
    assert optab.assemble(text, syntax="go").text == gnu_text("f: bl g\n.zero 12\ng: b f\n")


def test_include_folders_and_defines(tmp_path):
    (tmp_path / "sizes.h").write_text("#define SIZE (N*8)\r\n", encoding="utf-8-sig")
    text = '#include "sizes.h"\nADD $SIZE, R1'
    assert code(text, include_dirs=[tmp_path], defines={"N": "3"}) == code("ADD $24, R1")


def test_only_a_text_directive_means_go():
    assert is_go(SYNTAX)
    assert not any(map(is_go, [".text\nret", "/*\nTEXT follows\n*/ ret", "TEXT = 4", "TEXT: ret"]))


def test_telling_the_syntax_does_not_load_the_table():
    probe = "import sys, assembler.go; sys.exit('isa.go.table' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", probe]).returncode == 0
