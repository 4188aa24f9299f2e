"""Apple's syntax, judged by clang for macOS, and by what a Mac does with a student's program."""

import os
import re
import struct
from pathlib import Path

import pytest
from click.testing import CliRunner

import optab
from isa import codec
from isa.forms import forms_of
from optab.cli import main
from optab.sampling import draw_word
from tests.oracles import run
from tests.strategies import BASE_ROWS, seeded

CLANG = "clang-19", "--target=arm64-apple-macos"

HELLO = """\
; It's a Mac's hello.
.global _start
.align 2
_start: mov X0, #1          ; ret
        adrp X1, text@PAGE
        add X1, X1, text@PAGEOFF
        mov X2, #6 %% mov X16, #4
        svc #0x80
        mov X16, #1
        svc #0x80
.data
text:   .ascii "a;b%%\\n"
"""


@pytest.fixture(autouse=True)
def scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def command(*arguments, stdin="", **files):
    for name, text in files.items():
        Path(f"{name}.s").write_text(text + "\n")
    return CliRunner().invoke(main, [*arguments, *(f"{name}.s" for name in files)], input=stdin, catch_exceptions=False)


def outcome(*options, stdin="", **files):
    done = command("run", "--core", "none", *options, stdin=stdin, **files)
    assert "warning" not in done.stderr and "error" not in done.stderr, done.stderr
    return done.stdout, done.exit_code


def main_with(body, rest=""):
    return f".globl _main\n_main: stp x29, x30, [sp, #-48]!\n{body}\nldp x29, x30, [sp], #48\nret\n{rest}"


def clangs_text(source):
    run(*CLANG, "-c", "-x", "assembler", "-", "-o", "theirs.o", input=source.encode())
    run("llvm-objcopy-19", "--dump-section", "__TEXT,__text=text", "theirs.o")
    return Path("text").read_bytes()


@pytest.mark.parametrize("options", [(), ("--syntax", "apple")])
def test_hello(options):
    assert outcome(*options, p=HELLO) == ("a;b%%\n", 6)


def test_gnus_syntax_can_be_insisted_on():
    done = command("run", "--syntax", "gnu", p=HELLO)
    assert done.stderr.count("error:") == 1
    assert "--syntax apple" in done.stderr


def _kinds(form):
    return [operand.kinds(form.shape)[0] for operand in form.operands]


def test_each_form_as_llvm_prints_it_for_apple():
    forms = [form for row in BASE_ROWS for form in forms_of(row) if "v." in " ".join(_kinds(form))]
    # LLVM 19 prints these products without their shapes or their operands.
    forms = [form for form in forms if not re.search("dot|fml[as]l|mmla", form.mnemonic)]
    words = [word for form in forms if codec.canonical(word := draw_word(form, seeded(form)))]
    words = words[::4] if os.environ.get("OPTAB_QUICK") else words
    listed = "\n".join(" ".join(map(hex, struct.pack("<I", word))) for word in words)
    printed = run(
        "llvm-mc-19",
        "--disassemble",
        "--triple=arm64-apple-macos",
        "--mattr=+all",
        "--output-asm-variant=1",
        input=listed.encode(),
    )
    pairs = list(zip(printed.decode().splitlines()[1:], words, strict=True))
    assert b"\tfadd." in printed
    text = optab.assemble("\n".join(line for line, _ in pairs), syntax="apple").text
    assert [(line, word) for (line, _), (word,) in zip(pairs, struct.iter_unpack("<I", text), strict=True)] == pairs


@pytest.mark.parametrize(
    "source",
    [
        "mov x0, #1 << 2 + 1\nmov x1, #6 | 1 & 3\nmov x2, #8 | 7 + 1\nmov x2, #2 * 3 << 1 * 2",
        "n = 1 << 1 + 1\n.quad n, 4 & 4 + 4, -8 >> 1, 1 | 2 == 2\nadd x0, x0, later << 1 + 1\nlater = 3",
        ".macro twice\nadd $0, $0, $1\nadd $0, $0, #1\n.endmacro\ntwice x1, x2",
        ".macro op size\nadd.\\size v0, v1, v2 ; it's \"short\n.endm\nop 8h",
        "mov w0, #';' ; nop\nnop %% ret // ; nop\n/* ; */ nop",
        "acc .req v3\nfmla.4s acc, v1, v2[3]",
        "Lagain: b Lagain\nl_next: cbz x0, Lagain\n1: b 1b",
    ],
)
def test_the_bytes_are_clangs(source):
    assert optab.assemble(source, syntax="apple").text == clangs_text(source)


def test_the_short_form_is_taken_for_linux_too():
    """https://github.com/below/HelloSilicon/issues/15"""
    assert optab.assemble("mul.8h v2, v5, v7[3]", syntax="gnu").text == struct.pack("<I", 0x4F7780A2)


def test_the_short_form_needs_no_other_sign_of_apple():
    assert optab.assemble("add.4s v0, v1, v2; ret").text == optab.assemble("add v0.4s, v1.4s, v2.4s\nret").text


@pytest.mark.parametrize(
    "source",
    [
        "#ifdef __APPLE__\n.section __TEXT,__text\nadrp x0, a@PAGE\n#endif\nnop; ret",
        ".if 0\n.private_extern _f\n.endif\nnop; ret",
        ".global _start\n_start: nop; ret // a@PAGE",
        ".global _helper\n_helper: nop; ret",
    ],
)
def test_a_source_that_is_right_for_gnu_as_stays_gnus(source):
    assert optab.assemble(source).text == optab.assemble("nop\nret").text


def test_a_linux_program_may_have_its_own_function_with_an_underscore():
    caller, callee = "_start: bl _strlen\nmov x8, #93; svc #0", ".global _strlen\n_strlen: mov x0, #3; ret"
    assert outcome(caller=caller, callee=callee) == ("", 3)


def test_a_slip_after_a_semicolon_is_not_taken_for_a_comment():
    with pytest.raises(optab.Error, match="mvo"):
        optab.assemble(".global _start\n_start: mov x0, #1; mvo x8, #93; svc #0")


def test_linuxs_calls_may_have_any_immediate_and_use_x16():
    assert outcome(p="mov x16, #4\nmov x0, #3\nmov x8, #93\nsvc #0") == ("", 3)
    assert outcome(p="mov x0, #3\nmov x8, #93\nsvc #0x80") == ("", 3)


@pytest.mark.parametrize(
    "call",
    [
        *("mov x16, #1\nsvc #0x80", "mov x16, #1\nsvc 0", "ldr x16, =0x2000001\nsvc #0x80"),
        *("mov x8, #3\nmov x16, #1\nsvc #0x80", "mov x8, #3\nmov x16, #1 ; the end\nsvc 0"),
    ],
)
def test_darwins_exit(call):
    assert outcome(p=f"mov x0, #9\n{call}") == ("", 9)


def test_darwins_read_and_write():
    echo = "mov x0, #0\nadd x1, sp, #16\nmov x2, #9\nmov x16, #3\nsvc #0x80\n"
    echo += "mov x2, x0\nmov x0, #1\nadd x1, sp, #16\nmov x16, #4\ncmp x0, x0\nsvc #0x80\ncinc x0, x0, cs"
    assert outcome(p=main_with(echo), stdin="four") == ("four", 4)


def test_a_failed_call_sets_the_carry_flag():
    source = main_with("mov x0, #77\nmov x1, sp\nmov x2, #1\nmov x16, #4\ncmn x0, #0\nsvc #0x80\ncsel x0, x0, xzr, cs")
    assert outcome(p=source) == ("", 9)


def test_variable_arguments_are_on_the_stack():
    body = """
        add x8, sp, #32 %% add x9, sp, #40 %% stp x8, x9, [sp, #-32]!
        adr x0, Lin
        bl _scanf
        ldp x8, x9, [sp, #64] %% stp x8, x9, [sp] %% str x0, [sp, #16]
        adrp x0, ___stdoutp@GOTPAGE
        ldr x0, [x0, ___stdoutp@GOTPAGEOFF]
        ldr x0, [x0]
        adrp x1, l_.out@PAGE
        add x1, x1, l_.out@PAGEOFF
        bl _fprintf
        add sp, sp, #32"""
    rest = 'Lin: .asciz "%ld %Lf"\n.cstring\nl_.out: .asciz "%ld %.2Lf %d%%Lf"'
    assert outcome(p=main_with(body, rest), stdin="12 2.5") == ("12 2.50 2%Lf", 12)


def test_the_functions_that_only_macos_has():
    body = """
        add x0, sp, #16 %% adr x1, Lpattern %% mov x2, #20 %% bl _memset_pattern16
        add x0, sp, #34 %% mov x1, #4 %% bl _bzero
        adr x0, Lpattern %% adr x1, Lpattern + 14 %% mov x2, #7 %% add x3, sp, #16 %% bl ___assert_rtn"""
    done = command("run", p=main_with(body, 'Lpattern: .asciz "0123456789abcdef"'))
    assert "'0123456789abcdef01' failed, at line 7 of 'ef'" in done.stderr


@pytest.mark.parametrize(("flags", "left"), [(0x201, "new two"), (0x209, "one twonew"), (0x601, "new")])
def test_open_takes_darwins_flags(flags, left):
    """O_WRONLY and O_CREAT, alone, with O_APPEND, and with O_TRUNC."""
    Path("new").write_text("one two")
    body = f"mov x8, #0644 %% str x8, [sp, #-16]! %% adr x0, 1f %% mov x1, #{flags} %% bl _open\n"
    body += "add sp, sp, #16 %% adr x1, 1f %% mov x2, #3 %% bl _write"
    assert outcome("--write", ".", p=main_with(body, '1: .asciz "new"')) == ("", 3)
    assert Path("new").read_text() == left


def test_a_label_is_not_the_function_with_an_underscore_before_it():
    assert outcome("--syntax", "apple", p=main_with("b exit\n_start: udf #0\nexit: mov x0, #5\nbl _exit")) == ("", 5)


@pytest.mark.parametrize("entry", ["_start", "start", "_main"])
def test_any_entry_is_called_as_main_is(entry):
    assert outcome("--syntax", "apple", p=f"udf #0\n.global {entry}\n{entry}: add x0, x0, #6\nret") == ("", 7)


@pytest.mark.parametrize("helper", ["_twice: ; Apple's\n", "_twice:\n", "twice:\n"])
def test_files_of_either_syntax_link(helper):
    other = f".globl {helper.partition(':')[0]}\n{helper}add x0, x0, x0\nret"
    assert outcome(p=main_with("mov x0, #4\nbl _twice"), other=other) == ("", 8)


def test_a_function_is_called_by_either_name():
    program = optab.assemble(".globl _next\n_next: add x0, x0, #1 ; one more\nLend: ret")
    machine = optab.Machine(program, None)
    assert [machine.call(name, 4, returns=int).value for name in ("_next", "next")] == [5, 5]
    assert "Lend" not in program.image.symbols


def test_the_preprocessor_is_a_macs():
    source = "#include <sys/syscall.h>\n#if __APPLE__ && !__linux__\nmov x16, SYS_exit ; it's 1\n#endif\nsvc #0x80"
    assert outcome("--syntax", "apple", p=f"mov x0, #3\n{source}") == ("", 3)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("adrp x0, a@PAGES", "@PAGES is not supported"),
        ("fadd.4s v0.4s, v1.4s, v2.4s", "without an arrangement"),
        ("fadd.16b v0, v1, v2", "p.s:1:10: error"),
        ("mov v0[1], v1[0]", "need an arrangement"),
        (".zerofill __DATA", "a segment and a section"),
        ("mov x16, #5\nsvc #0x80", "Darwin's system call 5"),
    ],
)
def test_errors(source, message):
    assert message in command("run", "--syntax", "apple", p=source).stderr


@pytest.mark.parametrize("kind", ["exe", "obj"])
@pytest.mark.parametrize("source", [HELLO, main_with("bl _printf")])
def test_no_elf_file_is_made_of_what_linux_would_get_wrong(source, kind):
    assert command("asm", "-f", kind, "-o", "out", p=source).exit_code == 2
    assert not os.path.exists("out")


def test_a_mach_o_file_is_refused():
    run(*CLANG, "-c", "-x", "assembler", "-", "-o", "mac.o", input=b"ret")
    assert "Mach-O" in command("run", "mac.o").stderr


@pytest.mark.parametrize("joint", ["; ", "\n"])
@pytest.mark.parametrize(
    "ending",
    [
        "main: mov x8, #172\nsvc #0\nmov x0, #7\nret",
        ".macro sys n\nmov x8, #\\n\nsvc #0\n.endm\nsys 93",
        ".equ N, 93\nmov x8, #N\nsvc #0",
        "mov x8, #0b1011101\nsvc #0",
        "nr .req x8\nmov nr, #93\nsvc #0",
        "mov x9, #93\nmov x8, x9\nsvc #0",
        "mov x9, #93\nstp x9, x9, [sp]\nldp x9, x8, [sp]\nsvc #0",
        "mov x8, #94-1\nsvc #0x80",
    ],
)
def test_x16_is_a_plain_register_where_x8_is_written(ending, joint):
    assert outcome(p=f"mov x16, #5\nmov x0, #3{joint}add x0, x0, #4\n{ending}") == ("", 7)


START = ".global _start\n_start: bl {}\nmov x8, #93\nsvc #0"
OWN_STRLEN = ".global _strlen\n_strlen: mov x0, #3\nret"


@pytest.mark.parametrize("body", ["mov x0, #1; add x0, x0, #2", "mov x0, #1<<1+1"])
def test_gnus_reading_is_kept_with_a_warning_where_apples_differs(body):
    done = command("run", start=START.format("_main"), p=f".global _main\n_main: {body}\nret")
    assert (done.exit_code, "--syntax apple" in done.stderr) == (3, True)
    done = command("run", start=START.format("f"), p=f".global f\nf: {body}\nret\nb _strlen", own=OWN_STRLEN)
    assert (done.exit_code, "--syntax apple" in done.stderr) == (3, True)


def test_another_file_may_explain_a_sign_of_the_mac():
    assert outcome(p=".global main\nmain: b _main", q=".global _main\n_main: mov x0, #3\nret") == ("", 3)
    assert outcome(p="_start: mov x0, #3\nmov x8, #93\nb f", q=".global f\nf: mov x16, #5\nsvc #0") == ("", 3)
    command("asm", "-f", "obj", "-o", "own.o", own=OWN_STRLEN)
    assert outcome("own.o", start=START.format("f"), p=".global f\nf: b _strlen") == ("", 3)


@pytest.mark.parametrize("joint", ["; ", "\n"])
def test_an_object_keeps_the_names_and_code_that_gnu_as_gives(joint):
    command("asm", "-f", "obj", "-o", "p.o", p=f".global _main\n_main: mov x0, #1{joint}add x0, x0, #2\nret")
    assert outcome("p.o", start=START.format("_main")) == ("", 3)


@pytest.mark.parametrize(
    "source",
    [
        "mov x16, #3\nnop; addd x0, x0, x0",
        ".global _f\n_f: nop; ret\nnop; addd x0, x0, x0",
        ".global _main\n_main: nop; ret\nnop; addd x0, x0, x0",
        ".global _f\n_f: nop; add x0, x0, #99999",
    ],
)
def test_a_habit_of_the_mac_does_not_hide_an_error(source):
    with pytest.raises(optab.Error, match=r"addd|99999"):
        optab.assemble(source)


def test_a_comment_may_start_as_a_statement_does():
    source = ".global _sum\n_sum: add w0, w0, w1 ; add them\nret ; w0 = 5"
    assert optab.assemble(source).text == optab.assemble("add w0, w0, w1\nret").text


def test_a_name_that_lacks_only_its_underscore_gets_a_hint():
    assert "--syntax apple" in command("run", p="main: b sum", q=".global _sum\n_sum: ret").stderr
    Path("c.c").write_text("int sum(void); int main(void) { return sum(); }")
    assert "--syntax apple" in command("run", "c.c", "q.s").stderr


def test_a_tail_call_to_printf_keeps_its_own_convention():
    mac = main_with("mov x8, #7 %% str x8, [sp, #-16]!\nbl _linux\nadd sp, sp, #16", ".globl _mac\n_mac: b _printf")
    linux = ".global linux\nlinux: mov x19, x30; adr x0, 1f; mov x1, #5; bl mac\n"
    linux += 'mov x30, x19; adr x0, 1f; mov x1, #5; b printf\n1: .asciz "%d"'
    assert outcome(mac=mac, linux=linux) == ("75", 1)


def test_a_programs_own_printf_wins():
    assert outcome(p=main_with("bl _printf ; ours"), q=".globl _printf\n_printf: mov x0, #3\nret") == ("", 3)
