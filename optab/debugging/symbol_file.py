"""The ELF file from which a debugger learns a program's symbols and source lines."""

import os
import struct
from collections.abc import Mapping
from typing import NamedTuple

from assembler.dwarf import sleb128, uleb128
from assembler.elf import structures as elf
from assembler.elf.structures import ElfFile, ElfSymbol, SectionHeader
from assembler.section_kinds import SHT_NOBITS, SHT_PROGBITS
from common.image import Image, SourceLine
from optab.files import read_input

_ENTRY = slice(24, 32)  # e_entry.

# DWARF 4, chapter 7. The one abbreviation is a compile unit with no children, and these attributes and forms: name and
# comp_dir as strings, language as data2, low_pc and high_pc as addresses, and stmt_list as a section offset.
_ABBREVIATIONS = bytes([1, 0x11, 0, 0x03, 0x08, 0x1B, 0x08, 0x13, 0x05, 0x11, 0x01, 0x12, 0x01, 0x10, 0x17, 0, 0, 0])
_VERSION, _ASSEMBLY_LANGUAGE = 4, 0x8001
_COPY, _ADVANCE_PC, _ADVANCE_LINE, _SET_FILE = b"\1", b"\2", b"\3", b"\4"
_SET_ADDRESS, _END_SEQUENCE = b"\0\x09\2", b"\0\1\1"
# Instructions of 4 bytes and one operation, each a statement; no use of special opcodes; the operands of opcodes 1-4.
_LINE_PARAMETERS = bytes([4, 1, 1, 0, 1, 5, 0, 1, 1, 1])


class SymbolFile(NamedTuple):
    data: bytes
    bias: int = 0  # How far a position-independent executable was moved.


def symbol_file(image: Image, path: str) -> SymbolFile:
    """An executable is its own, with whatever debugging information it has, if it can be read a second time."""
    if image.entry is not None and path != "-" and os.path.isfile(path):
        data = read_input(path)
        return SymbolFile(data, image.entry - int.from_bytes(data[_ENTRY], "little"))
    file = ElfFile()
    _add_contents(file, image)
    # Names such as <stdin> are not files that a debugger could show.
    if lines := {address: line for address, line in sorted(image.lines.items()) if not line.file.startswith("<")}:
        sections = {"abbrev": _ABBREVIATIONS, "info": _compile_unit(lines), "line": _line_table(lines)}
        for name, contents in sections.items():
            file.add_section(SectionHeader(f".debug_{name}", SHT_PROGBITS), contents)
    return SymbolFile(file.finish(elf.ET_EXEC, image.entry or image.text_address))


def _add_contents(file: ElfFile, image: Image) -> None:
    """The sections only place the symbols: the debugger reads their bytes from memory."""
    places = {}
    for segment in image.segments:
        header = elf.section_for(segment)._replace(kind=SHT_NOBITS, size=segment.size)
        places[range(segment.address, segment.address + segment.size)] = file.add_section(header)
    symbols = [
        ElfSymbol(name, next((places[span] for span in places if at in span), elf.SHN_ABS), at, elf.STB_GLOBAL)
        for name, at in image.symbols.items()
    ]
    file.add_symbols(symbols)


def _compile_unit(lines: Mapping[int, SourceLine]) -> bytes:
    names = _string(lines[min(lines)].file) + _string(os.getcwd())
    numbers = struct.pack("<HQQI", _ASSEMBLY_LANGUAGE, min(lines), max(lines) + 4, 0)
    return _counted(struct.pack("<HIBB", _VERSION, 0, 8, 1) + names + numbers)


def _line_table(lines: Mapping[int, SourceLine]) -> bytes:
    files = {name: number for number, name in enumerate(dict.fromkeys(line.file for line in lines.values()), 1)}
    header = _LINE_PARAMETERS + b"\0" + b"".join(_string(name) + bytes(3) for name in files) + b"\0"
    program = bytearray()
    for address, line in lines.items():
        previous = lines.get(address - 4)
        if previous is None:
            program += _SET_ADDRESS + struct.pack("<Q", address)
        if line != previous:
            advance = line.line - (previous.line if previous else 1)
            program += _SET_FILE + uleb128(files[line.file]) + _ADVANCE_LINE + sleb128(advance) + _COPY
        program += _ADVANCE_PC + uleb128(1) + (b"" if address + 4 in lines else _END_SEQUENCE)
    return _counted(struct.pack("<H", _VERSION) + _counted(header) + program)


def _counted(data: bytes) -> bytes:
    return struct.pack("<I", len(data)) + data


def _string(text: str) -> bytes:
    return os.fsencode(text) + b"\0"
