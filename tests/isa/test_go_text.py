"""Words to Go text, judged by Go's assembler."""

import random
import struct

import pytest
from click.testing import CliRunner

import optab
from assembler.go.disassembler import labelled_source
from isa.forms import forms_named, rows_by_mnemonic
from isa.go import codec
from optab.cli.dis import command
from tests.go_oracle import go_listing
from tests.oracles import needs

NOP, RET = 0xD503201F, 0xD65F03C0


def packed(words):
    return struct.pack(f"<{len(words)}I", *words)


def words_of_every_form(rng, each):
    for form in (form for mnemonic in rows_by_mnemonic() for form in forms_named(mnemonic) if form.base):
        for _ in range(each):
            fields = {
                name: rng.choice([0, mask, *rng.choices(range(mask + 1), k=3)]) for name, mask in form.pattern.fields
            }
            yield form.pattern.pack(fields)


def assert_round_trip(words, symbols):
    code = packed([*words, RET])
    lines = list(labelled_source(code, 0, symbols))
    source = "".join(f"{line}\n" for line in lines)
    theirs = go_listing(source)[1]
    instructions = [line for line in lines if line.startswith(" ")]
    assert [line for i, line in enumerate(instructions) if theirs[4 * i : 4 * i + 4] != code[4 * i : 4 * i + 4]][
        :30
    ] == []
    assert optab.assemble(source).text == code
    return instructions


@needs("go")
def test_go_takes_back_the_text_of_every_base_form():
    lines = assert_round_trip(list(words_of_every_form(random.Random(0), each=2)), {})
    assert sum("WORD" not in line for line in lines) > 1500


def test_go_takes_back_branches_and_labels():
    source = """
        top: b next; cbz x0, top; b.ne .+4096; adr x1, next; adr x1, .+1
        next: tbz x1, #40, g; bl next; b .; R1: b R1; g: b.eq R1; b .-4096; b next
    """
    program = optab.assemble(source)
    words = [word for (word,) in struct.iter_unpack("<I", program.text)]
    lines = assert_round_trip(words, {"top": 0, "next": 20, "R1": 32, "g": 36})
    assert lines[0] == "    B next"


def test_go_takes_back_branches_at_the_end_of_their_range():
    assert_round_trip([0x36000000 | (8191 - i) << 5 for i in range(5)] + [NOP] * 8192, {})


@pytest.mark.parametrize(
    ("gnu", "go"),
    [
        ("sxtw x0, w1", "SXTW R1, R0"),
        ("mov w0, wzr", "MOVWU ZR, R0"),
        ("stp x29, x30, [sp, #-16]!", "STP.W (R29, R30), -16(RSP)"),
        ("ld1 {v31.4s, v0.4s}, [x1], x2", "VLD1.P (R1)(R2), [V31.S4, V0.S4]"),
        ("dmb ish", "DMB $11"),
        ("fmul v0.4s, v1.4s, v2.4s", "WORD $0x6e22dc20 // fmul v0.4s, v1.4s, v2.4s"),
        ("fmov d0, #2.0", "WORD $0x1e601000 // fmov d0, #2.0"),
        (".inst 0xffffffff", "WORD $0xffffffff"),
    ],
)
def test_spelling(gnu, go):
    assert optab.disassemble(optab.assemble(gnu).text, syntax="go") == [go]


def test_an_undefined_word_has_no_text():
    assert codec.text(0xFFFFFFFF) is None


def test_an_unknown_syntax_is_refused():
    with pytest.raises(optab.Error, match="'gnu' or 'go'"):
        optab.disassemble(b"", syntax="intel")


def test_the_command_prints_a_function():
    result = CliRunner().invoke(command, ["-", "-f", "hex", "--syntax", "go"], input="9ac20c20\n")
    assert result.output.splitlines() == ["TEXT ·code(SB), 516, $0 // NOSPLIT|NOFRAME", "    SDIV R2, R1, R0"]
