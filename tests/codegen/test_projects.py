"""What a kernel needs to go into a C, C++ or macOS project, as their own tools judge it."""

import re
import signal

import numpy as np
import pytest
from click.testing import CliRunner

import optab
from codegen.graph.tensors import DTYPES
from optab.cli import main
from tests.codegen.c_callers import STRICT, build_caller
from tests.codegen.strategies import Axis, Call
from tests.oracles import gnu_link, needs, qemu, run
from tests.strategies import thorough

M, K, H, N = Axis(7, True), Axis(9), Axis(21, True), Axis(13)
LAYERS = Call("relu(a @ b) @ c * 1.2345", "f32", {"a": [M, K], "b": [K, H], "c": [H, N]}, special=False)
MANY = Call(" + ".join("abcdefghij"), "i16", {key: [Axis(19, True)] for key in "abcdefghij"})
NAMES = "int int_ new restrict linux errno I NULL size_t int8_t __LINE__ _ é è result workspace typeof"
CALLS = pytest.mark.parametrize(("call", "sizes"), [(LAYERS, [7, 21]), (MANY, [19])], ids=["workspace", "stack"])


def lower(*arguments):
    return CliRunner().invoke(main, ["lower", *map(str, arguments)])


@thorough
@CALLS
@needs("qemu-aarch64")
def test_a_c_program_gets_the_bits_that_run_gives(call, sizes, tmp_path):
    """On an Armv8.0 core, where the landing pad does nothing."""
    kernel = optab.lower(call.expression, call.types)
    expected = kernel.run(**call.arrays).output.tobytes()
    program = build_caller(kernel, call.arrays, sizes, len(expected), tmp_path)
    assert run("qemu-aarch64", "-cpu", "cortex-a53", program) == expected


@thorough
@pytest.mark.parametrize(
    "compiler",
    [
        ("aarch64-linux-gnu-gcc", "-xc", "-std=c99"),
        ("aarch64-linux-gnu-gcc", "-xc", "-std=gnu2x"),
        ("aarch64-linux-gnu-g++", "-xc++", "-std=gnu++20"),
        ("clang-19", "--target=aarch64-linux-gnu", "-xc++", "-std=c++23"),
    ],
)
def test_no_name_or_comment_breaks_the_header(compiler):
    names = NAMES.split()
    expression = f"(({' + '.join(names)}) @ I) @ I  # */ oops /* ??/ \\"
    headers = [optab.lower(expression, dict.fromkeys(names, "?x?xi32"), opt=0).header]
    headers += [optab.lower("a", {"a": f"2x{dtype}"}, name=f"copy_{dtype}").header for dtype in DTYPES]
    source = "\n".join(["#include <errno.h>", "#define I (1)", *headers, *headers])
    run(*compiler, *STRICT, "-fsyntax-only", "-", input=source.encode())


@pytest.mark.parametrize("name", ["int", "class", "main", "size_t", "NULL", "__LINE__", "INT8_MAX"])
def test_a_name_that_c_has_taken_is_refused_and_nothing_is_written(name, tmp_path):
    result = lower("a", "a=f32", "--name", name, "--header", tmp_path / "k.h", "-o", tmp_path / "k.s")
    assert result.exit_code == 2 and "cannot name a function in C" in result.stderr
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("options", "message"),
    [(["-o", "k.h"], "a file each"), (["-o", "missing/k.s"], "cannot write"), (["--syntax", "go"], "is for C")],
)
def test_no_header_is_written_without_its_kernel(options, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = lower("a", "a=f32", "--header", "k.h", *options)
    assert result.exit_code == 2 and message in result.stderr
    assert not list(tmp_path.iterdir())


def test_the_command_writes_the_header(tmp_path):
    assert lower("a == b", "a=?xu8", "b=u8", "--name", "same", "--header", tmp_path / "k.h").exit_code == 0
    declaration = "void same(const uint8_t *a, const uint8_t *b, bool *result, size_t a_dim0);"
    assert declaration in (tmp_path / "k.h").read_text()


@thorough
@needs("qemu-aarch64")
def test_indirect_calls_work_where_bti_is_enforced(tmp_path):
    caller = """
        .globl _start
        _start: adr x9, kernel_workspace_size; mov x0, #0; blr x9
                adr x9, kernel; mov x2, #0; blr x9
                mov x0, #0; mov x8, #93; svc #0
    """
    source = optab.lower("(a + a) @ a", {"a": "?x?xf32"}).source + caller

    def status(text):
        run("aarch64-linux-gnu-as", "-march=armv8-a", "-o", "k.o", input=text.encode(), cwd=tmp_path)
        run("aarch64-linux-gnu-ld", "-z", "force-bti", "--fatal-warnings", "k.o", "-o", "k", cwd=tmp_path)
        return qemu(tmp_path / "k")[1]

    assert status(source) == 0
    described = run("aarch64-linux-gnu-readelf", "-nlW", tmp_path / "k").decode()
    assert "feature: BTI, PAC" in described and re.search(r"GNU_STACK.* RW ", described)
    assert status(re.sub(r".*// bti c", "", source)) == 132


@thorough
@needs("qemu-aarch64")
def test_a_large_frame_does_not_step_over_a_threads_guard(tmp_path):
    """The stack has 16 KiB, then a guard of 16 KiB, then other memory. With sizes of 0, only the probes go there."""
    caller = """
        .globl _start
        _start: ldr x0, =guard; mov x1, #16384; mov x2, #PROTECTION; mov x8, #226; svc #0
                ldr x9, =guard + 32768; mov sp, x9; mov x3, #0; mov x4, #0; mov x5, #0; bl kernel
                mov x0, #0; mov x8, #93; svc #0
        .bss; .balign 16384; .zero 262144
        guard: .zero 32768
    """
    source = optab.lower("a @ b", dict.fromkeys("ab", "?x?xf32")).source + ".text" + caller
    statuses = [qemu(gnu_link(source.replace("PROTECTION", each), tmp_path))[1] for each in ("3", "0")]
    assert statuses == [0, 128 + signal.SIGSEGV]


@pytest.mark.parametrize("expression", ["a * 2", "(a + a) @ a.T"])
def test_the_frame_is_described_rightly_at_every_instruction(expression, tmp_path):
    """The table that readelf makes of the CFI, against what the instructions do to the stack."""
    source = optab.lower(expression, {"a": "75x75xf32"}, core="neoverse-n1").source
    run("aarch64-linux-gnu-as", "-o", tmp_path / "k.o", input=source.encode())
    table = run("aarch64-linux-gnu-readelf", "-wF", tmp_path / "k.o").decode().partition("FDE")[2]
    heading, *lines = [line.split() for line in table.splitlines()[1:] if line] or [[]]
    rows = {int(line[0], 16): dict(zip(heading[1:], line[1:], strict=True)) for line in lines}
    listing = run("aarch64-linux-gnu-objdump", "-d", "--no-show-raw-insn", tmp_path / "k.o").decode()
    depth, saved, row = 0, {}, {"CFA": "sp+0"}
    for address, text in re.findall(r"^ +(\w+):\t(.*)", listing, re.MULTILINE):
        row = rows.get(int(address, 16), row)
        assert {key: place for key, place in row.items() if place != "u"} == {"CFA": f"sp+{depth}", **saved}, text
        names = [name.replace("d", "v") for name in re.findall(r"\b[xd]\d+", text)]
        if text.endswith("[sp, #-16]!"):
            depth += 16
            saved |= {name: f"c-{depth - 8 * index}" for index, name in enumerate(names)}
        elif text.endswith("[sp], #16"):
            depth -= 16
            saved = {name: place for name, place in saved.items() if name not in names}
        elif move := re.match(r"(add|sub)\tsp, sp, #(\w+)(, lsl #12)?", text):
            depth += (1 if move[1] == "sub" else -1) * int(move[2], 0) << 12 * bool(move[3])
    assert text == "ret" and bool(rows) == ("@" in expression)


@thorough
@CALLS
def test_clang_takes_apples_syntax_and_so_do_we(call, sizes, tmp_path):
    apple, gnu = (
        optab.lower(call.expression, call.types, core="apple-m1", syntax=syntax) for syntax in ("apple", "gnu")
    )
    assert apple.run(**call.arrays).output.tobytes() == gnu.run(**call.arrays).output.tobytes()
    (tmp_path / "k.s").write_text(apple.source)
    run("clang-19", "--target=arm64-apple-macos", "-Werror", "-c", "k.s", cwd=tmp_path)
    listing = run("llvm-objdump-19", "-dt", tmp_path / "k.o").decode()
    assert re.search(r" g .* _kernel$", listing, re.MULTILINE) and not re.search(r"\b[xw](18|29)\b", listing)


@thorough
def test_apples_syntax_reaches_data_past_the_range_of_a_relocation(tmp_path):
    constants = {"c": np.arange(1 << 20 | 2, dtype=np.float64)}
    source = optab.lower("(a + c) * 1.2345", {"a": "f64"}, constants=constants, syntax="apple").source
    run(
        "clang-19",
        "--target=arm64-apple-macos",
        "-c",
        "-xassembler",
        "-",
        "-o",
        tmp_path / "k.o",
        input=source.encode(),
    )
