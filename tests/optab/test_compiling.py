"""C and C++ files as inputs."""

import importlib.util
import json
import os
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

import optab
from optab.cli import main
from tests.oracles import needs, qemu, run

pytestmark = needs("aarch64-linux-gnu-gcc")

QUICK = bool(os.environ.get("OPTAB_QUICK"))
LOOPS = """
#include <stdint.h>
int dot(const int8_t *a, const int8_t *b, int n) { int s = 0; for (int i = 0; i < n; i++) s += a[i] * b[i]; return s; }
int count(int *n) { return __atomic_add_fetch(n, 1, __ATOMIC_SEQ_CST); }
int convert(float x) { return __builtin_truncf(x); }
#if __ARM_FEATURE_BTI || __ARM_FEATURE_MEMORY_TAGGING || __ARM_FEATURE_RNG || defined NDEBUG
#error
#endif
"""
INTRINSICS = """
#include <arm_neon.h>
uint8x16_t f(uint8x16_t a, float16x8_t *h, int16x8_t *s) {
    *h = vaddq_f16(*h, *h), *s = vqrdmlahq_s16(*s, *s, *s);
    return veor3q_u8(vaeseq_u8(a, a), a, (uint8x16_t)vdotq_u32((uint32x4_t)a, a, a));
}
"""
NEEDS_LIBC = """
#include <math.h>
#include <stdio.h>
#include <string.h>
int twice(int);
int main(int count, char **words) {
    printf("%.3f %s\\n", tgamma(count + .5), strstr(words[1], "b"));
    return twice(count);
}
"""
NEEDS_LIBSTDCXX = """
#include <iostream>
#include <stdexcept>
int main() { try { throw std::runtime_error("caught"); } catch (std::exception &e) { std::cout << e.what() << 1.5; } }
"""


@pytest.fixture(autouse=True)
def scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("OPTAB_CC", raising=False)
    monkeypatch.delenv("OPTAB_CXX", raising=False)


@pytest.fixture(params=["gcc"] if QUICK else ["gcc", "clang", "zig"])
def compiler(request, monkeypatch):
    if request.param == "clang":
        monkeypatch.setenv("OPTAB_CC", "clang-19")
    if request.param == "zig":
        pytest.importorskip("ziglang")
        monkeypatch.setenv("PATH", "")
    return request.param


def saved(name, text):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text(text + "\n")
    return name


def command(*arguments):
    return CliRunner().invoke(main, list(arguments), catch_exceptions=False)


def mnemonics(program):
    return {line.split()[0] for line in optab.disassemble(program.text)}


@pytest.mark.parametrize(("core", "has_more"), [("cortex-a53", False), ("neoverse-v2", True), (None, False)])
def test_the_code_has_the_cores_instructions_and_none_that_the_table_lacks(compiler, core, has_more):
    program = optab.load(saved("k.c", LOOPS), core=core, cflags="-O3")
    assert compiler in program.compiler
    assert ".inst" not in mnemonics(program)
    assert ("ldaddal" in mnemonics(program), "ldaxr" in mnemonics(program)) == (has_more, not has_more)
    a = np.arange(-50, 50, dtype=np.int8)
    assert optab.Machine(program, core).call("dot", a, a, 100, returns=np.int32).value == sum(int(x) ** 2 for x in a)


def test_the_intrinsics_of_every_feature_compile(compiler):
    program = optab.load(saved("k.c", INTRINSICS), core="apple-m1")
    assert mnemonics(program) >= {"fadd", "sqrdmlah", "eor3", "aese", "udot"}


@pytest.mark.parametrize(
    ("options", "shown"),
    [
        (["--core", "graviton2"], "-mtune=neoverse-n1"),
        (["--core", "raspberry-pi-4"], "-march=armv8-a+crc -mtune=cortex-a72"),
        (["--cflags", "-mcpu=cortex-a55"], "-O2 -g -mcpu=cortex-a55"),
    ],
)
def test_the_note_names_the_compiler_and_its_flags(options, shown):
    done = command("run", saved("p.c", "int main(void) { return 3; }"), *options)
    assert done.exit_code == 3
    assert re.match(rf"note: compiled by aarch64-linux-gnu-gcc [0-9.]+ with.* {re.escape(shown)}\n", done.stderr)


def test_profile_compiles_for_each_core():
    source = saved("p.c", "int main(void) {\n#if __ARM_FEATURE_DOTPROD\nreturn 2;\n#endif\nreturn 1; }")
    command("profile", source, "--core", "cortex-a53", "--core", "cortex-a55", "--json", "out.json")
    assert [each["exit_status"] for each in json.loads(Path("out.json").read_text())] == [1, 2]


@pytest.mark.parametrize("name", ["$(touch made); `touch made` 'a\".c", "-o.c", "@flags.c"])
def test_no_name_or_flag_is_taken_for_more_than_it_is(name):
    saved("flags.c", "--version")
    saved("@in c/a.h", "#define A 1")
    source = saved(name, '#include "a.h"\nint f(void) { return A + sizeof B + sizeof C; }')
    program = optab.load(source, include=["@in c"], define={"B": '"$HOME"'}, cflags="""'-DC="; touch made"'""")
    assert optab.Machine(program, None).call("f", returns=np.int32).value == 1 + 6 + 13
    assert not Path("made").exists()


def test_errors_and_warnings_are_the_compilers():
    done = command("run", saved("p.c", '#warning "\x1b[2J"\nint main(void) { return x; }'))
    assert done.exit_code == 2
    assert "p.c:2:25: error:" in done.stderr
    assert "\x1b" not in done.stderr
    assert "p.c:1:2: warning:" in command("run", saved("p.c", "#warning\nint main(void) {}")).stderr


@pytest.mark.parametrize(
    ("variables", "flags", "message"),
    [
        ({}, "'", "no closing quotation"),
        ({}, "-E", "no ELF file for AArch64"),
        ({}, "-DA=\0", "cannot run"),
        ({"OPTAB_CC": "./absent"}, "", "cannot run ./absent"),
    ],
)
def test_bad_flags_or_a_bad_compiler(monkeypatch, variables, flags, message):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    with pytest.raises(optab.Error, match=message):
        optab.load(saved("k.c", "int f;"), cflags=flags)


def test_with_no_compiler_the_message_names_the_extra(monkeypatch):
    monkeypatch.setattr(shutil, "which", lambda name: None)
    monkeypatch.setattr(importlib.util, "find_spec", lambda name: None)
    with pytest.raises(optab.Error, match=r"no C\+\+ compiler.*\n.*optab\[cc\].*g\+\+"):
        optab.load(saved("k.cpp", "int f;"))


def test_no_output_replaces_a_header():
    header = saved("a b.h", "int main(void) {}")
    assert "is an input too" in command("run", saved("p.c", '#include "a b.h"'), "--json", header).stderr


def test_a_program_that_needs_more_than_the_runtime_gets_the_c_library():
    files = saved("p.c", NEEDS_LIBC), saved("twice.s", ".global twice\ntwice: add w0, w0, w0\nret")
    run("aarch64-linux-gnu-gcc", "-static", *files, "-lm", "-o", "theirs")
    done = command("run", "--core", "none", *files, "--", "abc")
    assert (done.stdout_bytes, done.exit_code) == qemu("theirs", "abc") == (b"1.329 bc\n", 4)
    assert "linked statically" in done.stderr


def test_entry_main_gets_the_shared_libraries():
    files = saved("p.c", NEEDS_LIBC), saved("twice.s", ".global twice\ntwice: add w0, w0, w0\nret")
    done = command("run", "--core", "none", "--entry", "main", *files, "--", "abc")
    assert (done.stdout, done.exit_code) == ("1.329 bc\n", 4)


def test_a_function_that_nothing_defines_is_the_linkers_error():
    done = command("run", saved("p.c", NEEDS_LIBC))
    assert done.exit_code == 2
    assert "undefined reference to `twice'" in done.stderr
    assert "optab-" not in done.stderr.replace(os.getcwd(), "")


def test_a_kernel_gets_the_compilers_libraries():
    source = (
        "#include <math.h>\ndouble f(double x, long y) { return exp(x) + (long)(((__int128)y << 64) / (y + 1) >> 60); }"
    )
    machine = optab.Machine(optab.load(saved("k.c", source)), None)
    assert machine.call("f", 1.0, 3, returns=float).value == pytest.approx(np.e + 12)


def test_cpp_with_constructors_needs_only_the_runtime():
    source = 'extern "C" int puts(const char *) noexcept;\n'
    source += 'struct A { A() { puts("a"); } ~A() { puts("b"); } } a;\nint main() {}'
    done = command("run", saved("p.cpp", source))
    assert (done.stdout, done.exit_code) == ("a\nb\n", 0)
    assert "g++" in done.stderr and "linked" not in done.stderr


if not QUICK:

    def test_cpp_gets_its_library():
        done = command("run", "--core", "none", saved("p.cc", NEEDS_LIBSTDCXX))
        assert (done.stdout, done.exit_code) == ("caught1.5", 0)

    def test_a_cpp_kernel_gets_its_library():
        source = (
            '#include <map>\nextern "C" long f(int n) { std::map<int, int> m; while (n--) m[n % 7]++; return m[3]; }'
        )
        assert optab.Machine(optab.load(saved("k.cc", source)), None).call("f", 70, returns=int).value == 10
