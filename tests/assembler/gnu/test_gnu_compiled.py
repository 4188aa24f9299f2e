"""What the compilers print assembles, section by section, to what GNU as makes of it."""

import io

import pytest
from elftools.elf.elffile import ELFFile

from assembler.source import assemble_source
from tests.oracles import run

COMPILERS = {"gcc": ["aarch64-linux-gnu-gcc"], "clang": ["clang-19", "--target=aarch64-linux-gnu", "-fno-addrsig"]}
OPTIONS = [
    "-O0 -g -fno-pic -fcommon",
    "-O1 -fpic -ffunction-sections -fdata-sections",
    "-O2 -g -fPIC",
    "-Os -mcmodel=tiny",
]

# The names s1, d0 and fp are also those of registers.
PROGRAM = r"""
extern int s1, puts(const char *), absent(void) __attribute__((weak));
extern __thread int theirs;
__thread int ours = 3;
static __thread long zeroed;
int tentative[10];
static short d0[5];
const char *const names[] = {"a\t\"b\"", "\xff;//"};
__attribute__((constructor)) static void start(void) { d0[1] = s1; }
__attribute__((visibility("hidden"), noinline)) int café(int x) { return x + d0[x]; }
static int maybe(void) __attribute__((weakref("elsewhere")));
int fp(int x) {
    switch (x) {
    case 0: return puts("zero");
    case 1: return theirs;
    case 2: return ours++;
    case 3: return zeroed++;
    case 4: return café(s1) + 1;
    case 5: return tentative[s1];
    case 6: return absent ? absent() : maybe();
    case 7: return names[s1][0];
    case 8: return s1 * 77;
    case 9: __builtin_trap();
    case 10: return s1 / 3;
    case 11: return fp(s1) ^ 5;
    }
    return 0;
}
int other_name(int) __attribute__((alias("fp")));
double scale(double a, float b) { __asm__ volatile("1: nop; b 1b"); return a * 1.234567 + b * 0.5f; }
"""


def without(data, fields):
    data = bytearray(data)
    for offset, size in fields:
        data[offset : offset + size] = bytes(size)
    return bytes(data)


@pytest.mark.parametrize("options", OPTIONS)
@pytest.mark.parametrize("compiler", COMPILERS)
def test_same_sections_as_gnu_as(compiler, options, tmp_path):
    source = run(*COMPILERS[compiler], *options.split(), "-S", "-xc", "-", "-o-", input=PROGRAM.encode())
    run("aarch64-linux-gnu-as", "-o", tmp_path / "gnu.o", input=source)
    theirs = ELFFile(io.BytesIO((tmp_path / "gnu.o").read_bytes()))
    ours = assemble_source(source.decode(), "program.s", None, (), {})
    ours.diagnostics.check()
    assert any(section.lines for section in ours.sections.values())
    for name, section in ours.sections.items():
        if name in (".debug_line", ".debug_line_str"):  # GNU as writes these itself, from .loc and .file.
            continue
        # What a linker fills in is judged by running linked programs.
        fields = [(reference.offset, reference.data_size or 4) for reference in section.references]
        expected = theirs.get_section_by_name(name).data()
        assert without(section.data + bytes(section.reserved), fields) == without(expected, fields), name
