"""Whole objects, compared with those that GNU as makes of the same source."""

import io
import random
import struct

import pytest
from elftools.elf.elffile import ELFFile

import optab
from assembler.elf.object_writer import relocatable
from assembler.source import assemble_source
from tests.assembler.gnu.test_gnu_compiled import PROGRAM
from tests.oracles import qemu, run

CLANG = ["clang-19", "--target=aarch64-linux-gnu", "-fno-addrsig"]
CXX = r"""
extern "C" int puts(const char *);
struct Loud { const char *text; ~Loud() { puts(text); } };
struct Base { virtual int number() const { return 3; } virtual ~Base() {} };
inline int &shared() { static int count; return count; }
template <class T> __attribute__((noinline)) T twice(T x) { if (x > 9) throw Base(); return x + x + shared()++; }
thread_local int mine = 2;
Loud last{"last"};
__attribute__((noinline)) double pass(double x, int n) { Loud loud{"unwound"}; return x * twice(n) + twice(x); }
int main(int argc, char **) {
    try { return pass(argc, 9 + argc); } catch (const Base &base) { return base.number() + mine; }
}
"""
COMPILED = [
    (["aarch64-linux-gnu-gcc", "-O0", "-g", "-fcommon", "-fpatchable-function-entry=2", "-xc"], PROGRAM),
    (["aarch64-linux-gnu-gcc", "-O2", "-fPIC", "-mbranch-protection=pac-ret+b-key+bti", "-xc"], PROGRAM),
    ([*CLANG, "-O2", "-ffunction-sections", "-fdata-sections", "-fno-unique-section-names", "-xc"], PROGRAM),
    (["aarch64-linux-gnu-g++", "-O2", "-xc++"], CXX),
    ([*CLANG, "-O1", "-fPIC", "-xc++"], CXX),
]

SOURCES = {
    "symbols": """
        .file "x.c"; .ident "one"; .ident "two"
        .weak unused, late, early; .hidden h; .type t, %function; .size s, 4; .global g; .variant_pcs v
        .weakref r1, t1; .weakref r2, t2; .weakref r3, t3; .weakref r4, r1
        early = 7; .quad late, early, r1, r2, t2, r4; late = 5
        .comm c1, 3; .comm c2, 24; .lcomm l0, 1; .lcomm l1, 3; .local l2; .comm l2, 8; .lcomm l3, 24
        .global f; .type f, %function; .variant_pcs f; .protected f; f: nop; .size f, 4
        .set a1, f; .set a2, f + 4; .global a2; .weak a3; a3 = f; .internal a3
        .global mine; .local mine; mine: bl a1; bl a2; bl a3
        .data; .type u, %gnu_unique_object; u: .type o, "object"; o: .quad a1, .text + 4, .bss
    """,
    "sections": """
        .section a, "aG", %progbits, signature, comdat; .quad x
        .section a, "aG", %progbits, a; .byte 1
        .section b, "a?"; .byte 2
        .section a, "a", %progbits, unique, 1; x: .byte 3
        .section c, "awT", %nobits; t: .zero 4
        .section d, "aR", %note; .section e, "e"; .section f, "ao", %progbits, x; .section g, "", %0x6fff4c03
        .section .init_array.5; .section .fini_array, "aw", %progbits; .section h, "aw", %preinit_array
        .section .note.mine; .section .tdata.x; .section .text.x, "aw"; .section .data.x, "a"; .section text
        .section .note.GNU-stack, "x"
        .section m, "aMS", %progbits, 1; .asciz "a"; .Lb: .asciz "bc"
        .text; adrp x0, .Lb; adrp x0, .Lb + 3; .word .Lb - .
        movz x0, :prel_g3:y; movk x0, :prel_g2_nc:y; movz x0, :prel_g0:y
    """,
    "frames": """
        .cfi_startproc simple; .cfi_def_cfa x3, 8; .cfi_signal_frame; .cfi_return_column x9; nop; .cfi_endproc
        .cfi_startproc; .cfi_personality 0, p; .cfi_lsda 0x1c, l; nop; .cfi_endproc
        .cfi_startproc; .cfi_personality 0x9b, p; .cfi_lsda 3, l + 4; .cfi_lsda 0xff; nop
        .pushsection .text.b; .cfi_startproc; l: nop; .cfi_undefined lr; .cfi_endproc; .popsection
        .skip 300; .cfi_restore x19, d8; .skip 2000; .cfi_def_cfa sp, 2 * 8; .skip 300000; .cfi_same_value 3
        .cfi_endproc
        .text 1; nop; .cfi_startproc; nop; .cfi_offset fp, -16; .cfi_endproc
    """,
    "frames for a debugger alone": ".cfi_sections .debug_frame; .cfi_startproc; nop; .cfi_endproc",
}
STEPS = [
    *("nop", "nop; nop", ".cfi_negate_ra_state", ".cfi_escape 0x2e, 8", ".cfi_def_cfa_register {r}"),
    *(f".cfi_{name} {{r}}, {{n}}" for name in ("def_cfa", "offset", "rel_offset", "val_offset")),
    *(f".cfi_{name} {{r}}" for name in ("restore", "undefined", "same_value", "register x1,")),
    *(".cfi_def_cfa_offset {n}", ".cfi_adjust_cfa_offset {n}"),
    ".cfi_remember_state; .cfi_def_cfa_offset {n}; nop; .cfi_restore_state",
]


def ours(source):
    return relocatable(assemble_source(source, "source.s", None, (), {}))


def described(data):
    """All that a linker reads, but for debug information and the marks of code and data."""
    file = ELFFile(io.BytesIO(data))
    sections, symbols = list(file.iter_sections()), list(file.get_section_by_name(".symtab").iter_symbols())

    def place(index):
        return sections[index].name if isinstance(index, int) else index

    def name(symbol):
        return symbol.name or place(symbol["st_shndx"])

    def target(number, addend):
        """A local label is as good as its section, unless a linker may move the item that it labels."""
        symbol = symbols[number]
        if symbol["st_info"].bind != "STB_LOCAL" or not isinstance(symbol["st_shndx"], int):
            return symbol.name, addend
        if sections[symbol["st_shndx"]]["sh_flags"] & 0x10 and symbol.name:
            return place(symbol["st_shndx"]), symbol["st_value"], addend
        return place(symbol["st_shndx"]), symbol["st_value"] + addend

    def contents(section):
        if section["sh_type"] == "SHT_RELA":
            rows = section.iter_relocations()
            return sorted((r["r_offset"], r["r_info_type"], target(r["r_info_sym"], r["r_addend"])) for r in rows)
        if section["sh_type"] == "SHT_GROUP":
            flags, *members = struct.unpack(f"<{section['sh_size'] // 4}I", section.data())
            return name(symbols[section["sh_info"]]), flags, sorted(map(place, members))
        return section.data().hex(" ", -4)

    found = [
        (
            each.name,
            each["sh_type"],
            each["sh_flags"],
            each["sh_addralign"],
            each["sh_entsize"],
            place(each["sh_link"]),
            contents(each),
        )
        for each in sections
        if each["sh_type"] not in ("SHT_SYMTAB", "SHT_STRTAB") and ".debug" not in each.name
        if each.name != ".note.GNU-stack" or each["sh_flags"]  # We always write one.
    ]
    found += [
        (
            each.name,
            *each["st_info"].values(),
            *each["st_other"].values(),
            place(each["st_shndx"]),
            each["st_value"],
            each["st_size"],
        )
        for each in symbols
        if each.name and not each.name.startswith(("$", ".L")) and each["st_info"].type != "STT_SECTION"
    ]
    return [file["e_ident"]["EI_OSABI"], *sorted(map(str, found))]


def assert_same_object(source, folder):
    run("aarch64-linux-gnu-as", "-o", folder / "gnu.o", input=source.encode() + b"\n")
    assert described(ours(source)) == described((folder / "gnu.o").read_bytes())


@pytest.mark.parametrize("name", SOURCES)
def test_written_sources(name, tmp_path):
    assert_same_object(SOURCES[name], tmp_path)


@pytest.mark.parametrize(("compiler", "program"), COMPILED, ids=range(len(COMPILED)))
def test_compiled_sources(compiler, program, tmp_path):
    assert_same_object(run(*compiler, "-S", "-", "-o-", input=program.encode()).decode(), tmp_path)


def test_random_frames(tmp_path):
    chance, lines = random.Random(1), []
    for _ in range(300):
        steps = [
            step.format(r=chance.choice(["x19", "w30", "sp", "d8", "q31", "29", "96"]), n=8 * chance.randint(-20, 20))
            for step in chance.choices(STEPS, k=chance.randrange(8))
        ]
        lines += [".cfi_startproc", *steps, ".cfi_endproc"]
    assert_same_object("\n".join(lines), tmp_path)


def test_an_exception_passes_through_our_objects(tmp_path):
    between = """
        .global between
        between: .cfi_startproc
        stp x19, x30, [sp, #-32]!; .cfi_adjust_cfa_offset 32; .cfi_rel_offset x19, 0; .cfi_rel_offset lr, 8
        mov x19, #0; bl thrower; udf 0
        .cfi_endproc
    """
    program = CXX.replace("return pass(argc, 9 + argc);", "between(argc);").replace(
        "int main", 'extern "C" { void between(int); void thrower(int n) { pass(n, 9 + n); } }\nint main'
    )
    compiled = run("aarch64-linux-gnu-g++", "-O2", "-S", "-xc++", "-", "-o-", input=program.encode()).decode()
    (tmp_path / "a.o").write_bytes(ours(compiled))
    (tmp_path / "b.o").write_bytes(ours(between))
    run("aarch64-linux-gnu-g++", "-static", "-Wl,--fatal-warnings", "a.o", "b.o", "-o", "program", cwd=tmp_path)
    assert qemu(tmp_path / "program") == (b"unwound\nlast\n", 5)


@pytest.mark.parametrize(
    ("source", "phrase"),
    [
        (".cfi_def_cfa_offset 16", "no .cfi_startproc"),
        (".cfi_startproc", "no .cfi_endproc"),
        (".cfi_startproc; .cfi_offset x19, 4; .cfi_endproc", "not a multiple of 8"),
        (".cfi_startproc; .cfi_restore_state; .cfi_endproc", "no .cfi_remember_state"),
        (".cfi_startproc; .cfi_label here; .cfi_endproc", "not supported"),
    ],
)
def test_a_faulty_frame_stops_an_object_but_not_a_run(source, phrase):
    assert optab.assemble(f"{source}\nret").text == optab.assemble("ret").text
    with pytest.raises(optab.Error, match=f"1:[0-9]+: error: .*{phrase}"):
        ours(source)


@pytest.mark.parametrize(
    ("source", "phrase"),
    [
        (".symver f, f@@V1", "symbol versions"),
        (".type f, %funtcion", "not a type of symbol"),
        ('.section a, "aq"', "not a section flag"),
        ('.section a, "a", %nobit', "not a section type"),
        ('.section a, "aM", %progbits', "expected ','"),
        ('.section a, "aM", %progbits, 0xffffffffffffffffff', "size of an entry"),
        ('.section .text, "awx"', "cannot change"),
        (".comm a, 4; .comm a, 8", "another size"),
        ("a: .comm a, 8", "already defined"),
        (".weakref a, b; .weakref b, a", "refers to itself"),
    ],
)
def test_a_directive_that_cannot_have_its_meaning_is_refused(source, phrase):
    with pytest.raises(optab.Error, match=phrase):
        optab.assemble(source)
