"""An ELF file whose headers lie is refused with a message, by everything that reads one."""

import struct
from contextlib import suppress
from random import Random

import pytest
from click.testing import CliRunner

import optab
from assembler.elf import structures as elf
from assembler.elf.reader import read_elf
from optab.cli import main

HUGE = 1 << 62
# By elf(5): the header that holds each field, its offset there, and its format.
FIELDS = {
    "class": ("file", 4, "B"),
    "data": ("file", 5, "B"),
    "type": ("file", 16, "H"),
    "machine": ("file", 18, "H"),
    "entry": ("file", 24, "Q"),
    "phoff": ("file", 32, "Q"),
    "shoff": ("file", 40, "Q"),
    "phentsize": ("file", 54, "H"),
    "phnum": ("file", 56, "H"),
    "shentsize": ("file", 58, "H"),
    "shnum": ("file", 60, "H"),
    "shstrndx": ("file", 62, "H"),
    "p_type": ("segment", 0, "I"),
    "p_offset": ("segment", 8, "Q"),
    "p_vaddr": ("segment", 16, "Q"),
    "p_filesz": ("segment", 32, "Q"),
    "p_memsz": ("segment", 40, "Q"),
    "symtab flags": ("symtab", 8, "Q"),
    "symtab offset": ("symtab", 24, "Q"),
    "symtab size": ("symtab", 32, "Q"),
    "symtab link": ("symtab", 40, "I"),
    "strtab size": ("strtab", 32, "Q"),
}


@pytest.fixture(scope="module")
def whole():
    source = "_start: mov x0, #7; mov x8, #93; svc #0; .data; cell: .quad 1"
    return CliRunner().invoke(main, ["asm", "-", "-f", "exe", "-o", "-"], input=source).stdout_bytes


def with_field(whole, name, value):
    """The segment is the last that is loaded: the data."""
    segments, sections, segment_count, section_count = struct.unpack_from("<32xQQ8xH2xH", whole)
    loads = [at for at in range(segments, segments + 56 * segment_count, 56) if whole[at : at + 4] == b"\1\0\0\0"]
    by_type = {whole[at + 4]: at for at in range(sections, sections + 64 * section_count, 64)}
    starts = {"file": 0, "segment": loads[-1], "symtab": by_type[elf.SHT_SYMTAB], "strtab": by_type[elf.SHT_STRTAB]}
    header, offset, kind = FIELDS[name]
    data = bytearray(whole)
    struct.pack_into("<" + kind, data, starts[header] + offset, value % (1 << 8 * struct.calcsize(kind)))
    return bytes(data)


@pytest.mark.parametrize(
    ("name", "value", "phrase"),
    [
        ("class", 9, "damaged"),
        ("data", 9, "damaged"),
        ("type", 4, "core dump"),
        ("machine", 62, "x64"),
        *(("entry", value, "entry point") for value in (4, 0x400002, -4)),
        *((name, HUGE, "damaged") for name in ("phoff", "shoff", "p_offset", "p_filesz", "symtab offset")),
        *((name, 1, "damaged") for name in ("phentsize", "shentsize", "symtab size", "strtab size")),
        *((name, 999, "damaged") for name in ("shnum", "shstrndx", "symtab link")),
        ("phnum", -1, "limit"),
        ("p_type", 3, "dynamically linked"),
        ("p_memsz", HUGE, "1 GiB"),
        ("p_vaddr", 0, "no program can be loaded"),
        ("p_vaddr", -4, "no program can be loaded"),
        ("p_vaddr", 0x400004, "overlap"),
        ("p_vaddr", 0xFFFE_0000, "where the stack starts"),
        ("p_vaddr", HUGE, "where the stack starts"),
        ("symtab flags", 0x800, "compressed"),
    ],
)
def test_a_lie_is_refused(whole, name, value, phrase, tmp_path):
    path = tmp_path / "program"
    path.write_bytes(with_field(whole, name, value))
    with pytest.raises(optab.Error, match=phrase):
        optab.Machine(optab.load(path), None)
    for command in (["run"], ["profile"], ["run", "--gdb", "0"]):
        done = CliRunner().invoke(main, [*command, str(path)])
        assert (done.exit_code, phrase in done.stderr) == (2, True)
    assert CliRunner().invoke(main, ["dis", str(path)]).exit_code in (0, 2)  # It needs only the text to be sound.


def test_a_file_with_no_entry_point_runs_only_from_a_named_one(whole):
    data = with_field(whole, "entry", 0)
    refused = CliRunner().invoke(main, ["run", "-"], input=data)
    assert (refused.exit_code, "no entry point" in refused.stderr) == (2, True)
    assert CliRunner().invoke(main, ["run", "-", "--entry", "_start"], input=data).exit_code == 7


def test_the_true_file_runs(whole):
    assert CliRunner().invoke(main, ["run", "-"], input=with_field(whole, "type", 2)).exit_code == 7


def test_random_lies_give_nothing_but_errors(whole):
    random, read = Random(0), 0
    for _ in range(150):
        with suppress(optab.Error):
            data = with_field(whole, random.choice([*FIELDS]), random.choice([0, 1, 2, 24, 64, 4096, HUGE, -1]))
            read += bool(read_elf(data, "file", to_run=random.random() < 0.5))
    assert 0 < read < 150


def test_symbols_that_all_share_one_long_name_are_refused():
    file = elf.ElfFile()
    text = file.add_section(elf.SectionHeader(".text", elf.SHT_PROGBITS, elf.SHF_EXECINSTR), bytes(4))
    names = file.add_section(elf.SectionHeader(".names", elf.SHT_STRTAB), b"n" * (1 << 20) + b"\0")
    rows = b"".join(elf.SYMBOL.pack(start, 0, 0, text, 0, 0) for start in range(1000))
    file.add_section(elf.SectionHeader(".symtab", elf.SHT_SYMTAB, link=names), rows)
    with pytest.raises(optab.Error, match="damaged"):
        read_elf(file.finish(elf.ET_REL), "file", to_run=False)
