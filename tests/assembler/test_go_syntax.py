import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

import optab
from assembler.diagnostics import AssemblyError
from assembler.go import assemble_object, is_go
from optab.cli import main
from tests.go_oracle import go_listing
from tests.oracles import gnu_text

EXAMPLES = Path(__file__).parents[2] / "examples"
STATUSES = {"gcd_arm64.s": 21, "basel_arm64.s": 31}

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


@pytest.mark.parametrize(
    ("line", "gnu"), [("MOVD $0xff000000, RSP", "orr sp, xzr, #0xff000000"), ("FMOVD $2.0, F1", "fmov d1, #2.0")]
)
def test_where_we_differ_from_go(line, gnu):
    assert code(line) == gnu_text(gnu + "\n")


@pytest.mark.parametrize("text", [SYNTAX, *((EXAMPLES / name).read_text("utf-8") for name in STATUSES)])
def test_a_whole_function_is_what_go_makes(text):
    ours = code(text)
    assert ours + bytes(-len(ours) % 16) == go_listing(text)[1]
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
        ("ADDW $0x100000000, R2", 5, "cannot take $4294967296"),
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
        ("TEXT ·f(SB), $16-0", 14, "frame"),
        ("TEXT ·f(SB), $0; BL ·g(SB)", 17, "needs a frame"),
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


@pytest.mark.parametrize(("name", "status"), STATUSES.items())
def test_the_examples_run(name, status):
    assert CliRunner().invoke(main, ["run", str(EXAMPLES / name)]).exit_code == status
