"""The built-in C runtime, against glibc under QEMU."""

import json
import struct
from pathlib import Path
from random import Random

import numpy as np
import pytest
from click.testing import CliRunner

import optab
from assembler.runtime import offered
from optab.cli import main
from tests.oracles import qemu, run
from tests.strategies import SCALE, thorough

EXERCISES = Path(__file__).parents[1] / "programs" / "exercises"
GCC, CLANG = ["aarch64-linux-gnu-gcc"], ["clang-19", "--target=aarch64-linux-gnu"]
INPUT = b"3\npear 1.255 fig -2e1\napple .5 0x1g\n -012 and a long line\nthe rest \xff\n"
FRAME = ".global main\nmain: stp x29, x30, [sp, #-16]!\n{}\nldp x29, x30, [sp], #16\nret\n"


def command(*arguments, stdin=b""):
    return CliRunner().invoke(main, list(map(str, arguments)), input=stdin, catch_exceptions=False)


@pytest.fixture
def exercise(tmp_path):
    """Saves the body of a main, which starts on line 3."""

    def saved(body, rest=""):
        (tmp_path / "main.s").write_text(FRAME.format(body) + rest + "\n")
        return tmp_path / "main.s"

    return saved


def with_glibc(source, stdin=b""):
    run(*GCC, "-static", source, "-o", source.with_suffix(""))
    return qemu(source.with_suffix(""), stdin=stdin)


def assert_as_glibc(source, stdin=b""):
    done, (output, status) = command("run", "--core", "none", source, stdin=stdin), with_glibc(source, stdin)
    assert output
    assert done.stdout_bytes.split(b"\n") == output.split(b"\n"), done.stderr
    assert done.exit_code == status


def compiled(statements, folder):
    source = "#include <stdio.h>\n#include <string.h>\nint main() { int n; long b[8];\n" + "\n".join(statements) + "}"
    run(*GCC, "-S", "-w", "-fno-builtin", "-x", "c", "-", "-o", folder / "main.s", input=source.encode())
    return folder / "main.s"


@pytest.mark.parametrize("flags", ["-O0 -fstack-protector-all", "-O2", "-O2 -fno-pie -D_FORTIFY_SOURCE=2"])
@pytest.mark.parametrize("compiler", [GCC, CLANG], ids=["gcc", "clang"])
@pytest.mark.parametrize("name", ["words", "heap"])
def test_compiled_exercises_run_as_with_glibc(name, compiler, flags, tmp_path):
    quiet = ["-fno-addrsig"] if compiler is CLANG else []  # GNU as lacks that directive.
    run(*compiler, "-S", *quiet, *flags.split(), EXERCISES / f"{name}.c", "-o", tmp_path / "main.s")
    assert_as_glibc(tmp_path / "main.s", INPUT)


def random_rounding(random):
    return f'asm volatile("msr fpcr, %0" : : "r"({random.choice((0, 0, 0, 1, 2, 3))}l << 22));'


def random_double(random):
    any_bits = struct.unpack("<d", random.randbytes(8))[0]
    short = random.randint(-2000, 2000) / random.choice((1, 8, 10, 1000, 1e7))
    value = random.choice((any_bits, short, short, 0.0, -0.0, 5e-324, 9.9999995, 99999.95, 1e-4, 1.96875, 1e22))
    special = random.choice(('__builtin_nan("")', '-__builtin_nan("")', "__builtin_inf()", "-__builtin_inf()"))
    return special if value != value or random.random() < 0.05 else value.hex()


def random_conversion(random):
    """Its text and its arguments."""
    letter = random.choice("diuoxXbcCsSpaAeEfFgGg%!")
    width, precision = random.choice(("", "", "3", "12", "*")), random.choice(("", "", ".", ".1", ".7", ".30", ".*"))
    arguments = [str(random.randint(-9, 20)) for _ in range((width + precision).count("*"))]
    flags = "".join(random.choices("-+ #0-+ #0'I", k=random.randrange(4)))
    if letter in "aAeEfFgG":
        modifier = random.choice(("", "", "l", "L"))
        value = random_double(random) + (random.choice((" * 1.0L", " / 3.0L")) if modifier == "L" else "")
    elif letter in "cCsS":
        modifier = random.choice(("", "", "l", "h"))
        wide = modifier == "l" or letter.isupper()
        value = "L" * wide + ("'q'" if letter in "cC" else random.choice(('""', '"some text"')))
        value = "(char *)0" if letter in "sS" and random.random() < 0.1 else value
    elif letter in "%!":
        return f"%{flags}{width}{precision}{random.choice(('', 'l'))}{letter}".replace("*", ""), []
    else:
        modifier = "" if letter == "p" else random.choice(("", "", "hh", "h", "l", "ll", "z", "j", "t"))
        value = f"{random.choice('+-')}{random.getrandbits(random.choice((0, 3, 8, 16, 32, 64)))}ul"
    return f"%{flags}{width}{precision}{modifier}{letter}", [*arguments, value]


def test_printf_formats_as_glibc_does(tmp_path):
    random = Random(1)
    calls = [
        'printf("%2$s %1$*3$d %4$.2f %1$x", 255, "two", 6, 0.125)',
        'printf("abc%n%y", &n) + n',
        'printf("%c|%lc", 0, 0x3b1)',
        'printf("50%")',
        'printf("%g %.2g %#g", 999999.5, 99.5, 999999.4)',
        'printf("%.5000f %Lf %Le", 0.1, 1e4900L, 1e-4950L)',
    ]
    for _ in range(300 * SCALE):
        conversions = [random_conversion(random) for _ in range(random.choice((1, 2, 3, 30)))]
        # After an unusual conversion, glibc 2.36 pads on the right with zeros where `*` is negative. C says spaces.
        conversions.sort(key=lambda conversion: conversion[0].lower().endswith(("!", "hc", "hs")))
        template = "|".join(text for text, _ in conversions)
        arguments = [argument for _, arguments in conversions for argument in arguments]
        calls.append(f"({{ {random_rounding(random)} printf({', '.join([json.dumps(template), *arguments])}); }})")
    assert_as_glibc(compiled([f'printf(" = %d\\n", {call});' for call in calls], tmp_path))


def test_the_alternative_g_keeps_its_zeros_when_it_rounds_up_to_an_exponent(tmp_path):
    """C says so. glibc 2.36 prints 1.e+06, so it cannot be the judge."""
    assert command("run", compiled(['printf("%#g", 999999.5);'], tmp_path)).stdout == "1.00000e+06"


SCANNED = (
    *("", " ", "\n", ",", "%", "-", "+", ".", "0", "7", "-12", "+089", "0x", "0x1F", "017", "300", "abc", "]-z", "e"),
    *("4294967297", "9223372036854775808", "-18446744073709551616", "1.5", ".25", "1e3", "1e", "2E-", "1e400"),
    *("1e-45", "16777217.000000001", "0x1.8p1", "inf", "-Infinity", "infin", "nan", "2.4703282292062328e-324"),
    *("-0.1", "-1e400", "1e-400", "(nil)", "(ni", "0b11"),
)
DIRECTIVES = (
    *("d", "d", "i", "u", "o", "x", "hhd", "hu", "ld", "li", "llu", "zx", "p", "f", "lf", "lg", "Le", "a"),
    *("s", "c", "n", "[a-c]", "[^,\n]", "[]0-9-]"),
    *("p", "hf", "zf", "llf", "Ld", "qu", "jd", "hs", "y", "[", "%", "C", "lc"),
)
SCAN_FLAGS = ("", "", "", "", "", "*", "*", "'", "I'*")


def test_scanf_reads_as_glibc_does(tmp_path):
    random = Random(2)
    statements = ['void show(int n) { printf("%d", n); for (n = 0; n < 8; n++) printf(" %lx", b[n]); puts(""); }']
    for _ in range(800 * SCALE):
        conversions = [
            f"%{position}{random.choice(SCAN_FLAGS)}{random.choice(('', '', '', '1', '4'))}{random.choice(DIRECTIVES)}"
            for position in random.choice((("", ""), ("", ""), ("2$", "1$"), ("2$", "")))
        ]
        template = json.dumps(random.choice(("", "", " ", ",", "%%")).join(conversions) + "%n")
        text = json.dumps("".join(random.choice(SCANNED) + random.choice(("", " ", " ")) for _ in range(2))[:30])
        statements.append(f'{random_rounding(random)} memset(b, 0, 64); printf("%s: ", {json.dumps(text + template)});')
        statements.append(f"show(sscanf({text}, {template}, b, b + 4, b + 7));")
    assert_as_glibc(compiled(statements, tmp_path))


@thorough
def test_every_name_links_alone_and_brings_little_else():
    for name, macro in offered().items():
        runtime = optab.assemble(f"adrp x0, {name}").image.runtime
        assert (name in runtime) == (macro != "variable")
        assert len(runtime) <= 4
    assert optab.assemble("bl printf; bl strlen").image.runtime == ("printf", "strlen")
    assert optab.assemble("bl puts; puts: ret").text == struct.pack("<2I", 0x94000001, 0xD65F03C0)


def test_a_programs_own_definition_wins(exercise, tmp_path):
    (tmp_path / "mine.s").write_text(".global strlen\nstrlen: mov x0, #42\nret\n")
    done = command("run", exercise("adr x0, 1f; bl puts; bl strlen", '1: .asciz "text"'), tmp_path / "mine.s")
    assert (done.stdout, done.exit_code) == ("text\n", 42)


def test_the_runtime_does_not_call_a_programs_own_function(exercise):
    source = exercise("mov x0, #1; mov x1, #8; bl calloc; ldr x0, [x0]", ".global memset\nmemset: brk #0")
    assert command("run", source).exit_code == 0


def test_go_gets_no_c_functions():
    with pytest.raises(optab.Error, match="undefined symbol"):
        optab.assemble("TEXT ·f(SB), $0\nCALL ·strlen(SB)\nRET\n")


def test_output_keeps_its_order_with_write_and_the_run_ends_after_the_last_line():
    write = "mov x0, #1; adr x1, text; mov x2, #1; mov x8, #64; svc #0"
    source = f'.data\ntext: .asciz "ab"\n.text\nadr x0, text; bl printf; {write}; mov x0, #99; bl putchar\n'
    done = command("run", "-", stdin=source)
    assert (done.stdout, done.exit_code) == ("abac", 0)
    assert "printf, putchar" in done.stderr
    assert "not glibc's" in done.stderr


def test_a_call_from_python_has_the_runtime_and_keeps_its_heap(capfd):
    program = optab.assemble("show: b printf\nnew: b malloc\ndelete: b free")
    machine, template = optab.Machine(program), np.frombuffer(b"%d %.1f\n\0", np.uint8)
    assert machine.call("show", template, 3, 2.5, returns=int).value == 6
    assert capfd.readouterr().out == "3 2.5\n"
    first, second = (machine.call("new", 24, returns=int).value for _ in range(2))
    machine.call("delete", first)
    assert machine.call("new", 20, returns=int).value == first != second


@pytest.mark.parametrize("size", [100_000, 1 << 20])
def test_freed_memory_is_used_again(size, exercise):
    loop = f"mov x19, #300\n1: ldr x0, ={size}; bl malloc; str x0, [x0]; bl free; subs x19, x19, #1; b.ne 1b"
    assert command("run", exercise(loop + "; mov x0, #0"), "--max-memory", "12M", "--core", "none").exit_code == 0


@pytest.mark.parametrize(
    ("call", "status", "message"),
    [
        *[(f"bl {name}", 139, f"in {name}: bad address") for name in ("puts", "strlen", "memcpy", "memset", "free")],
        ("bl printf", 139, "in printf: bad address: read of 1 byte at 0x10,"),
        ("adr x0, string; bl printf", 139, "in printf: bad address: read of 1 byte at 0x20,"),
        ("adr x0, string; bl scanf", 139, "in scanf: bad address: write"),
        ("adr x0, wide; bl printf", 2, "limit of 16 MiB"),
        ("adr x0, precise; mov x1, #1 << 30; bl printf", 2, "limit of 16 MiB"),
        ("bl malloc; mov x19, x0; bl free; mov x0, x19; bl free", 134, "in free: the program aborted"),
        ("bl abort", 134, "aborted"),
        ("bl __stack_chk_fail", 134, "stack smashing"),
        ("adr x0, wide; adr x1, string; bl __assert_fail", 134, "failed, at line 48 of '%s'"),
    ],
)
def test_a_fault_names_the_calling_line(call, status, message, exercise):
    formats = f'string: .asciz "%s"\nwide: .asciz "%{"9" * 5000}d"\nprecise: .asciz "%.*f"'
    done = command("run", exercise(f"mov x0, #16; mov x1, #32; mov x2, #48\n{call}", formats), stdin=b"word")
    assert done.exit_code == status
    assert "main.s:4: error: " in done.stderr
    assert message in done.stderr


def test_an_executable_runs_on_linux(tmp_path):
    (tmp_path / "main.s").write_text(
        '.data\ntext: .asciz "copied"\n.text\nmov x0, #7; mov x1, #1; bl calloc; adr x1, text; bl strcpy\n'
        "mov x1, #1 << 20; bl realloc; mov x19, x0; bl puts; mov x0, x19; bl free; mov x0, #33; bl putchar\n"
    )
    assert command("asm", tmp_path / "main.s", "-o", tmp_path / "main").exit_code == 0
    assert qemu(tmp_path / "main") == (b"copied\n!", 0)


def test_an_executable_that_would_not_run_is_refused_with_a_way_that_works(exercise, tmp_path):
    source = exercise("adr x0, 1f; bl printf", '1: .asciz "text"')
    done = command("asm", source, "-o", tmp_path / "refused")
    assert (done.exit_code, (tmp_path / "refused").exists()) == (2, False)
    assert "-f obj" in done.stderr
    command("asm", source, "-f", "obj", "-o", tmp_path / "main.o")
    assert with_glibc(tmp_path / "main.o") == (b"text", 4)


@pytest.mark.parametrize(("name", "hint"), [("_printf", "on Linux the name is 'printf'"), ("strtok", "gcc -static")])
def test_a_name_that_the_runtime_lacks_gets_a_hint(name, hint):
    with pytest.raises(optab.Error, match=hint):
        optab.assemble(f"main: bl {name}")
