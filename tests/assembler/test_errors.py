import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import optab


def message(source):
    with pytest.raises(optab.Error) as caught:
        optab.assemble(source)
    return str(caught.value)


@pytest.mark.parametrize(
    ("source", "place", "cause"),
    [
        ("mov x0, #1/0", "1:11", "division by zero"),
        ("nop\n  b nowhere", "2:5", "undefined symbol 'nowhere'"),
        ("a: nop\na: nop", "2:1", "already defined at <source>:1"),
        (".eqv a, 1\na = 2", "2:1", "already has a value"),
        (".eqv a, b\n.eqv b, a", "1:6", "defined by itself"),
        (".struct 0\nnop", "2:1", "cannot hold instructions"),
        (".word 1 ! !2", "1:9", "expected ','"),
        ("#if VERSION(2)\n#endif", "1:1", "not a valid integer expression"),
        (".nop 8", "1:6", "with a size is not supported"),
        ("adrp x0, a@PAGE", "1:10", "undefined symbol 'a'"),
        ("b 1f", "1:3", "no label '1:' comes after"),
        ("b 1b", "1:3", "no label '1:' comes before"),
        ("add x0, x1, x32", "1:13", "'x32' is not a register"),
        ("nop; .byte 256", "1:12", "does not fit in 8 bits"),
        (".word 09", "1:7", "not a valid integer"),
        ('.ascii "abc', "1:8", "no closing quote"),
        ("nop /* open\nnop", "1:5", "no closing '*/'"),
        (".wrod 1", "1:1", "did you mean '.word'"),
        (".balign 3", "1:9", "not a power of two"),
        (".bss\n.word 1", "2:1", "only zeros"),
        ("a = b\nb = a", "1:1", "defined by itself"),
        ("a: .space b - a + 1\nb:", "1:1", "never settles"),
        ("tbz x0, #0, far\n.space 32764\nfar:", "1:13", "out of range"),
        ("ldr x0, [x0, :lo12:a]\n.data\n.byte 0\na:", "1:20", "not aligned to 8"),
        ("a: mov x0, a", "1:12", "cannot hold an address"),
        ("adr x0, =5", "1:10", "only a load"),
        ("ldr x0, [x1", "1:12", "expected ']'"),
        ("add x0, x1, x2,", "1:16", "expected an operand"),
        ("ld1 {v0.4s, v2.4s}, [x0]", "1:13", "consecutive"),
        (".float 1e50", "1:8", "too large"),
        (".space 1 << 31", "1:1", "limit of 1 GiB"),
        (".word " + "(" * 200 + "1" + ")" * 200, "1:108", "limit of 100"),
        (".macro m\nnop", "1:1", "no .endm"),
        ("nop\n.if 1\nnop", "2:1", "no .endif"),
        (".endr", "1:1", "no .rept"),
        (".if 1\n.else\n.else\n.endif", "3:1", "cannot follow .else"),
        (".if n\n.endif\nn = 1", "1:5", "define it before"),
        (".macro m a:req\n.endm\nm", "3:1", "needs a value for 'a'"),
        (".macro m a\n.endm\nm 1, 2", "3:1", "too many arguments"),
        (".macro m a\n.endm\nm b=1", "3:1", "no parameter 'b'"),
        ("a .req x0\na .req x1", "2:1", "already names x0"),
        ('.error "too wide"', "1:1", "too wide"),
        ('.include "absent.inc"', "1:1", "cannot find 'absent.inc'"),
        ("#define A x0\n/* a\nb */\nmov A, #1/0", "4:11", "division by zero"),
        ("nop\n#include <absent.h>", "2:1", "cannot find 'absent.h'"),
        ("#if 1\n#error wrong target\n#endif", "2:1", "wrong target"),
        ("#if 1 +\n#endif", "1:1", "not a valid integer expression"),
        ("#ifdef A\nnop", "1:1", "unterminated"),
        ("nop\n#define", "2:1", "cannot read this line"),
        (".macro m\nm\n.endm\nm", "2:1", "limit of 100"),
        (".rept 1 << 40\nnop\n.endr", "1:1", "limit of 2 million"),
        (".rept 999\n.rept 999\n.rept 999\nnop\n.endr\n.endr\n.endr", "1:1", "limit of 2 million"),
        (f".irpc a, {'1' * 200}\n" * 3 + "nop" + "\n.endr" * 3, "1:1", "limit of 2 million"),
        ("#define D(x) x##x\n#define E(x) D(x)\n" + "E(" * 40 + "n" + ")" * 40, "3:1", "limit of 2 MiB"),
        (".type f, %gnu_indirect_function", "1:1", "not supported"),
        (".macro m a\nm " + "\\a" * 1000 + "\n.endm\nm x", "2:1", "limit of 64 MiB"),
    ],
)
def test_an_error_gives_its_place_and_cause(source, place, cause):
    text = message(source)
    assert text.startswith(f"<source>:{place}: error: ")
    assert cause in text


def test_all_errors_come_at_once_in_order():
    lines = message("again:\n\tb agian\nfrob x0\nadd x0, x1, #5000001\n").split("\n")
    assert lines[:4] == [
        "<source>:2:4: error: undefined symbol 'agian'",
        "\tb agian",
        "\t  ^",
        "hint: did you mean 'again'?",
    ]
    assert [line.split(": ")[0] for line in lines if ": error: " in line][1:] == ["<source>:3:1", "<source>:4:13"]


def test_an_error_in_a_macro_shows_its_arguments_and_its_callers():
    lines = message(".macro inner r\n b \\r\n.endm\n.macro outer\ninner lost\n.endm\nouter").split("\n")
    assert lines == [
        "<source>:2:4: error: undefined symbol 'lost'",
        " b lost",
        "   ^",
        "<source>:5: note: expanded from here",
        "<source>:7: note: expanded from here",
    ]


def test_macros_that_double_are_refused_at_the_first_call():
    macros = "".join(f".macro m{n + 1}; m{n}; m{n}; .endm\n" for n in range(40))
    text = message(f".macro m0; nop; .endm\n{macros}m40")
    assert text.startswith("<source>:42:1: error: the source expands to more than the limit of 2 million")


@pytest.mark.parametrize(("name", "directive"), [("self.s", ".include"), ("self.S", "#include")])
def test_a_file_that_includes_itself(tmp_path, name, directive):
    (tmp_path / name).write_text(f'{directive} "{name}"\n')
    with pytest.raises(optab.Error, match="limit of 100"):
        optab.load(tmp_path / name)


def test_warnings_are_shown_once_however_many_passes_there_are(capsys):
    optab.assemble('.space n\n.warning "old"\n.print "hi"\nn = 4')
    assert capsys.readouterr() == ("", "<source>:2: warning: old\n<source>:3: note: hi\n")


def test_formulas_that_double_take_no_longer():
    chain = "".join(f".eqv a{n + 1}, a{n} + a{n}\n" for n in range(40))
    assert optab.assemble(f".eqv a0, one\n{chain}.quad a40\none = 1").text == (1 << 40).to_bytes(8, "little")


def test_terminal_commands_in_a_line_are_not_echoed():
    assert "\x1b" not in message("frob \x1b[2J")


WORDS = "ldr add b mov .word .set .space .align .section .org .comm .float .fill x0 w1 sp v0.4s a 1 1f . lsl :lo12:"
BLOCKS = ".macro .endm .rept .irp .irpc .endr .if .ifc .else .endif .req .exitm .altmacro .subsection #define #if"
TOKENS = [*WORDS.split(), *BLOCKS.split(), *"[]{},,,#=!:;+-*/()'\"\n\n\\", "1.5", "/*"]


@settings(max_examples=500, deadline=None, derandomize=True)
@given(st.lists(st.sampled_from(TOKENS), max_size=10).map(" ".join))
def test_any_text_assembles_or_gets_a_located_error(source):
    try:
        optab.assemble(source)
    except optab.Error as error:
        assert str(error).startswith("<source>:")
