"""Our static link, judged by what GNU ld makes of the same sources and how that runs under QEMU."""

import struct
from pathlib import Path

import pytest
from click.testing import CliRunner

import optab
from optab.cli import main
from tests.oracles import qemu, run

START = ".global _start\n_start: "
EXIT = "\nmov x8, #93; svc #0\n"
COMDAT = '.section .text.f, "axG", %progbits, f, comdat\n.global f\nf: mov x0, #{}; ret\n'
TABLE = '.section tab, "{}"\n.balign {}\n.byte 1, 2, 3\n'
BOUNDS = START + "ldr x0, =__stop_tab; ldr x1, =__start_tab; sub x0, x0, x1" + EXIT

# The status, and the sources.
PROGRAMS = {
    "words after the last mnemonic": (7, START + "mov x0, #1\n.word 0x91001800, 0xd2800ba8, 0xd4000001"),
    "a function of words": (7, START + "mov x0, #1; bl f" + EXIT + "f: .word 0x91001800, 0xd65f03c0"),
    "a function of bytes, in a later file": (
        7,
        START + "bl f" + EXIT,
        '.global f\nf: .byte 0xe0, 0, 0x80, 0xd2\n.ascii "\\xc0\\x03\\x5f\\xd6"',
    ),
    "data after the last mnemonic": (132, START + "nop\n.word 0"),
    "running on into the next file": (5, START + 'mov x0, #5\n.section other, "ax"\nudf 0', ".balign 64" + EXIT),
    "a call to an absent weak symbol": (42, ".weak hook\n" + START + "bl hook; b hook; mov x0, #42" + EXIT),
    "a weak alias": (
        2,
        ".weak g\n.set g, f\n" + START + "bl g" + EXIT + "f: mov x0, #1; ret",
        ".global g\ng: mov x0, #2; ret",
    ),
    "a weak number": (9, ".weak n\n" + START + "ldr x0, =n" + EXIT + "n = 3", ".global n\nn = 9"),
    "a weak reference": (
        3,
        ".weakref a, b\n.weakref c, d\n" + START + "ldr x0, =a; bl c" + EXIT + "d: add x0, x0, 3; ret",
    ),
    "bounds over files": (19, BOUNDS + TABLE.format("a", 1), TABLE.format("aw", 16)),
    "bounds of no section": (0, ".weak __start_tab, __stop_tab\n" + BOUNDS),
    "bounds of .bss": (
        1,
        START + "ldr x0, =_end; ldr x1, =z + 64; cmp x0, x1; ldr x0, =__bss_start; ldr x1, =z; ccmp x1, x0, 0, hs\n"
        "cset x0, hs" + EXIT + ".data\n.quad 1\n.bss\nz: .zero 64",
    ),
    "a COMDAT group": (42, START + "bl f" + EXIT + COMDAT.format(42), COMDAT.format(43)),
    "a COMDAT group's data": (
        3,
        BOUNDS + '.section tab, "aG", %progbits, g, comdat\n.byte 1, 2, 3',
        '.section tab, "aG", %progbits, g, comdat\n.byte 1, 2, 3',
    ),
    "a plain group": (
        2,
        BOUNDS + '.section tab, "aG", %progbits, g\n.byte 1',
        '.section tab, "aG", %progbits, g\n.byte 1',
    ),
    "section symbols": (
        6,
        ".data\n.byte 5, 6\n.text\n"
        + START
        + "adr x1, .data + 1; ldrb w0, [x1]; b out\n"
        + '.section out, "ax"'
        + EXIT,
        ".data\n.byte 7, 8",
    ),
    "a name that only looks standard": (4, START + "adr x1, n; ldrb w0, [x1]" + EXIT + '.section bss, "a"\nn: .byte 4'),
    "no constructors before _start": (0, START + "mov x0, #0" + EXIT + "f: udf 0\n.section .init_array\n.quad f"),
}

CONSTRUCTED = r"""
#include <stdio.h>
#include <stdlib.h>
#define SAY(name, ...) __attribute__((__VA_ARGS__)) static void name(void) { puts(FILE_ #name); }
SAY(late, constructor) SAY(second, constructor(2000)) SAY(first, constructor(101))
SAY(early, destructor) SAY(next, destructor(2000)) SAY(last, destructor(101))
SAY(pre, used) SAY(old1, used) SAY(old2, used) SAY(old3, used) SAY(undo1, used) SAY(undo2, used) SAY(handler, used)
#define TABLE(name, where, ...) __attribute__((used, section(where))) static void (*name[])(void) = {__VA_ARGS__};
TABLE(a, ".preinit_array", pre) TABLE(b, ".ctors", old1, old2) TABLE(c, ".ctors.65035", old3)
TABLE(d, ".dtors", undo1, undo2)
#ifdef END
static int count;
__attribute__((constructor)) static void see(int argc, char **argv) { count = argc + !argv[argc]; atexit(handler); }
int main(int argc, char **argv) { atexit(pre); puts("main"); fflush(stdout); END(count + argc + !argv[1]); }
#endif
"""


@pytest.fixture(autouse=True)
def in_a_fresh_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def command(*arguments):
    return CliRunner().invoke(main, arguments, catch_exceptions=False)


def saved(sources):
    names = [f"{number}.s" for number in range(len(sources))]
    for name, source in zip(names, sources, strict=True):
        Path(name).write_text(source + "\n")
    return names


def assert_runs_as(names, expected):
    done = command("run", "--core", "none", *names)
    assert (done.stdout_bytes, done.exit_code) == expected, done.stderr
    assert command("asm", *names, "-o", "ours").exit_code == 0
    assert qemu("./ours") == expected


@pytest.mark.parametrize("name", PROGRAMS)
def test_a_program_runs_as_gnu_ld_links_it(name):
    status, *sources = PROGRAMS[name]
    names = saved(sources)
    run("aarch64-linux-gnu-gcc", "-static", "-nostdlib", *names, "-o", "theirs")
    assert qemu("./theirs") == (b"", status)
    assert_runs_as(names, (b"", status))


@pytest.mark.parametrize("ending", ["return", "exit", "__builtin__exit"])
def test_constructors_and_destructors_run_in_the_order_of_glibc(ending):
    for name, flags in (("a", [f"-DEND={ending}"]), ("b", [])):
        flags += [f'-DFILE_="{name} "', "-o", f"{name}.s"]
        run("aarch64-linux-gnu-gcc", "-O1", "-S", "-xc", "-", *flags, input=CONSTRUCTED.encode())
    run("aarch64-linux-gnu-gcc", "-static", "a.s", "b.s", "-o", "theirs")
    expected = qemu("./theirs")
    assert expected[1] == 4
    assert_runs_as(["a.s", "b.s"], expected)


def test_the_static_objects_of_cxx_are_made_once_and_destroyed():
    source = b"""
        extern "C" int puts(const char *);
        struct Loud { const char *s; Loud(const char *s) : s(s) { puts(s); } ~Loud() { puts(s + 1); } };
        inline Loud shared("shared"); static Loud own(NAME);
        template <class T> __attribute__((noinline)) int next() { static T count; return ++count; }
        int other();
    """
    for name, rest in (
        ("a", b"int main() { return next<int>() + other(); }"),
        ("b", b"int other() { return next<int>(); }"),
    ):
        flags = ["-O1", "-S", "-std=c++17", "-fno-exceptions", f'-DNAME="own {name}"', "-o", f"{name}.s"]
        run("aarch64-linux-gnu-g++", *flags, "-xc++", "-", input=source + rest)
    run("aarch64-linux-gnu-g++", "-static", "a.s", "b.s", "-o", "theirs")
    assert_runs_as(["a.s", "b.s"], qemu("./theirs"))


COUNTED = """
f:      adrp x1, n; ldr x0, [x1, :lo12:n]; add x0, x0, #1; str x0, [x1, :lo12:n]; ret
status: mov x19, x30; bl f; bl exit
.data; n: .quad 40
.section .init_array; .quad f
"""


def test_constructors_run_once_before_a_call_or_another_entry():
    machine = optab.Machine(optab.assemble(COUNTED))
    assert [machine.call("f", returns=int).value for _ in range(2)] == [42, 43]
    assert command("run", "--entry", "status", *saved([COUNTED])).exit_code == 42


def test_a_pool_of_go_is_not_run():
    source = "MOVD RSP, R1\nSUB $0x2000000, R1, R1\nMOVD 0x1fffff1(R1), R2"
    assert command("run", "--syntax", "go", *saved([source])).exit_code == 0


def test_a_descriptor_call_in_the_last_section_comes_back():
    source = """
        main: mov x19, x30; adrp x0, :tlsdesc:v; ldr x1, [x0, :tlsdesc_lo12:v]; add x0, x0, :tlsdesc_lo12:v; blr x1
        mrs x1, tpidr_el0; ldr w0, [x1, x0]; ret x19
        .section mine, "awT"; .balign 64; v: .word 9
    """
    assert_runs_as(saved([source]), (b"", 9))


def test_an_absent_weak_symbol_is_relocated_as_by_gnu_ld():
    uses = ["adr x0, w", "adr x0, w + 8", "adrp x0, w", "adrp x0, w + 4095", "add x0, x0, :lo12:w + 4", "ldr x0, w"]
    uses += ["b w", "bl w", "movz x0, :abs_g0:w + 1", ".word w - ., w + 3", ".quad w + 8 - ."]
    source = ".weak w\n" + "\n".join(uses)
    run("aarch64-linux-gnu-gcc", "-static", "-nostdlib", "-Wl,-e0,-Ttext=0x400000", *saved([source]), "-o", "theirs")
    assert optab.assemble(source).text.hex(" ", 4) == optab.load("theirs").text.hex(" ", 4)


HERE = 0x400000
# From the tables of AAELF64: a use, what its value is measured from, the least and the first too large, and the step.
RANGES = [
    (".word x", 0, -(1 << 31), 1 << 32, 1),
    (".hword x", 0, -(1 << 15), 1 << 16, 1),
    (".word x - .", HERE, -(1 << 31), 1 << 31, 1),
    (".hword x - .", HERE, -(1 << 15), 1 << 15, 1),
    *((f"movz x0, :abs_g{group}:x", 0, 0, 1 << 16 * (group + 1), 1) for group in range(3)),
    *((f"movz x0, :abs_g{group}_s:x", 0, -(1 << 16 * (group + 1)), 1 << 16 * (group + 1), 1) for group in range(3)),
    *((f"movz x0, :prel_g{group}:x", HERE, -(1 << 16 * (group + 1)), 1 << 16 * (group + 1), 1) for group in range(3)),
    ("adr x0, x", HERE, -(1 << 20), 1 << 20, 1),
    ("adrp x0, x", HERE, -(1 << 32), 1 << 32, 1),
    ("ldr x0, x", HERE, -(1 << 20), 1 << 20, 4),
    ("b.eq x", HERE, -(1 << 20), 1 << 20, 4),
    ("tbz x0, 1, x", HERE, -(1 << 15), 1 << 15, 4),
    ("bl x", HERE, -(1 << 27), 1 << 27, 4),
]


def linked_with(use, value):
    return command("asm", *saved([use, f".global x\nx = {value % (1 << 64):#x}"]), "-f", "bin")


@pytest.mark.parametrize(("use", "origin", "least", "limit", "step"), RANGES)
def test_a_relocation_takes_its_whole_range_and_no_more(use, origin, least, limit, step):
    values = [least, limit - step, least - step, limit, *range(1, step)]
    assert [linked_with(use, origin + value).exit_code for value in values] == [0, 0] + [2] * (len(values) - 2)


@pytest.mark.parametrize(
    ("use", "size"), [("ldrh w0", 2), ("str w0", 4), ("ldrsw x0", 4), ("ldr d0", 8), ("str q0", 16)]
)
def test_a_scaled_offset_must_be_aligned(use, size):
    assert [linked_with(f"{use}, [x1, :lo12:x]", value).exit_code for value in (size, size // 2)] == [0, 2]


def test_an_unchecked_page_wraps():
    assert linked_with("adrp x0, :pg_hi21_nc:x", HERE + (1 << 33)).stdout_bytes == struct.pack("<I", 0x90000000)


@pytest.mark.parametrize(
    ("source", "phrase"),
    [
        (".section code\n_start: nop", "section code is not loaded"),
        ("main: ret\n.section .init\nbl main", "code in .init is not supported"),
        (".weakref a, b\nbl a\nbl b", "undefined symbol 'b'"),
        ("ldr x0, =__start_none", "undefined symbol '__start_none'"),
        ("b end", "undefined symbol 'end'"),
        ("movk x0, :abs_g0_s:x\nx:", "movk cannot take a signed group"),
    ],
)
def test_what_cannot_be_linked_is_refused(source, phrase):
    with pytest.raises(optab.Error, match=phrase):
        optab.assemble(source)
