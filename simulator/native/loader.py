"""Loads a self-contained x86-64 ELF object that we compiled, in far less time than importing a linker takes.

The file is mapped as it is, each section at its offset. The layouts are those of elf(5).
"""

import ctypes
import mmap
import struct
import sys
from collections.abc import Iterator
from typing import NamedTuple

_HEADER = struct.Struct("<18xH20xQ12xH")  # The machine, and where and how many the section headers are.
_SECTION = struct.Struct("<4xIQ8xQQII16x")
_SYMBOL = struct.Struct("<I2xHQ8x")  # Name, section and value.
_RELOCATION = struct.Struct("<QIIq")  # Offset, type, symbol and addend.
_EM_X86_64 = 62
_SHT_SYMTAB, _SHT_RELA = 2, 4
_SHF_WRITE, _SHF_ALLOC = 1, 2
_RELATIVE = (2, 4)  # R_X86_64_PC32 and R_X86_64_PLT32, which are alike within one object.


class _Section(NamedTuple):
    kind: int
    flags: int
    offset: int
    size: int
    link: int
    info: int

    def content(self, code: bytes) -> bytes:
        return code[self.offset : self.offset + self.size]


class Loaded:
    """Gives each symbol's address."""

    def __init__(self, mapping: mmap.mmap, offsets: dict[bytes, int]) -> None:
        self._mapping, self._offsets = mapping, offsets
        self.start = ctypes.addressof(ctypes.c_char.from_buffer(mapping))

    def __getitem__(self, symbol: str) -> int:
        return self.start + self._offsets[symbol.encode()]


def load(code: bytes) -> Loaded | None:
    """None if the object needs a real linker: it is for another host, has variables, or refers to anything outside."""
    machine, table, count = _HEADER.unpack_from(code)
    if sys.platform != "linux" or machine != _EM_X86_64:
        return None
    sections = [_Section(*row) for row in _SECTION.iter_unpack(code[table : table + count * _SECTION.size])]
    if any(section.flags & _SHF_WRITE for section in sections):
        return None
    symbols = list(_symbols(code, sections))
    mapping = mmap.mmap(-1, len(code), flags=mmap.MAP_PRIVATE)
    mapping[:] = code
    for place, kind, symbol, addend in _relocations(code, sections):
        target = symbols[symbol][1]
        if kind not in _RELATIVE or target is None:
            return None
        struct.pack_into("<i", mapping, place, target + addend - place)
    loaded = Loaded(mapping, {name: offset for name, offset in symbols if offset is not None})
    rights = mmap.PROT_READ | mmap.PROT_EXEC
    failed = ctypes.CDLL(None).mprotect(ctypes.c_void_p(loaded.start), ctypes.c_size_t(len(code)), rights)
    return None if failed else loaded


def _symbols(code: bytes, sections: list[_Section]) -> Iterator[tuple[bytes, int | None]]:
    """Each name, with its offset in the file if it lies in a section."""
    table = next(section for section in sections if section.kind == _SHT_SYMTAB)
    names = sections[table.link].content(code)
    for name, index, value in _SYMBOL.iter_unpack(table.content(code)):
        yield names[name : names.index(0, name)], sections[index].offset + value if 0 < index < len(sections) else None


def _relocations(code: bytes, sections: list[_Section]) -> Iterator[tuple[int, int, int, int]]:
    """Each one's offset in the file, type, symbol and addend."""
    for table in sections:
        if table.kind == _SHT_RELA and sections[table.info].flags & _SHF_ALLOC:
            for offset, kind, symbol, addend in _RELOCATION.iter_unpack(table.content(code)):
                yield sections[table.info].offset + offset, kind, symbol, addend
