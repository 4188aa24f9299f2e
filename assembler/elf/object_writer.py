"""An object as a relocatable ELF file, for another linker. Debug information is left out."""

import struct
from collections.abc import Iterator
from itertools import islice

from assembler.elf import structures as elf
from assembler.elf.relocations import relocation_type
from assembler.elf.structures import ElfFile, ElfSymbol, SectionHeader
from assembler.link.indirection import is_thread_local, needs_slot
from assembler.link.linker import patch
from assembler.objects import Object, Reference, Section, Symbol, is_visible, section_family
from assembler.relocations import DISTANCES, field_kind
from assembler.text.diagnostics import SourceError
from common.errors import EncodingError, Error

_RELA = struct.Struct("<QIIQ")  # The offset, type, symbol and addend.
_SECTION_TYPES = {".note": 7, ".init_array": 14, ".fini_array": 15, ".preinit_array": 16}


def relocatable(unit: Object) -> bytes:
    """Patches the object's sections in place. Raises its errors and the writer's together."""
    sections = [section for section in unit.sections.values() if section.loaded]
    if 2 * len(sections) + 4 > elf.SHN_LORESERVE:
        raise Error(f"error: {len(sections):,} sections are too many for an ELF object; split the source")
    left = {section: list(_left_for_the_linker(unit, section)) for section in sections}
    unit.diagnostics.check()
    file = ElfFile()
    indices = {section: file.add_section(_header(section), section.data) for section in sections}
    file.add_section(SectionHeader(".note.GNU-stack", elf.SHT_PROGBITS))  # Or ld would make the stack executable.
    table = _SymbolTable(unit, indices, [reference for found in left.values() for reference, _ in found])
    link = file.add_symbols(table.symbols)
    for section, found in left.items():
        rows = b"".join(_RELA.pack(use.offset, number, *table.target(use)) for use, number in found)
        header = SectionHeader(f".rela{section.name}", elf.SHT_RELA, elf.SHF_INFO_LINK, alignment=8)
        if rows:
            file.add_section(header._replace(link=link, info=indices[section], entry_size=_RELA.size), rows)
    return file.finish(elf.ET_REL)


def _header(section: Section) -> SectionHeader:
    kind = elf.SHT_NOBITS if section.zeroed else _SECTION_TYPES.get(section_family(section.name), elf.SHT_PROGBITS)
    flags = elf.SHF_WRITE * section.writable | elf.SHF_EXECINSTR * section.executable
    flags |= elf.SHF_ALLOC | elf.SHF_TLS * section.thread_local
    return SectionHeader(section.name, kind, flags, size=section.size, alignment=section.alignment)


def _local(unit: Object, name: str | None) -> Symbol | None:
    return None if name is None or name in unit.exported or name in unit.weak else unit.symbols.get(name)


def _left_for_the_linker(unit: Object, section: Section) -> Iterator[tuple[Reference, int]]:
    """Each reference with its relocation type, in order. A distance within the section is filled in instead."""
    for use in sorted(section.references, key=lambda use: use.offset):
        word = int.from_bytes(section.data[use.offset : use.offset + 4], "little")
        is_distance = use.relative if use.data_size else not use.modifier and field_kind(word) in DISTANCES
        label = _local(unit, use.symbol)
        try:
            if is_distance and label and label.section is section:
                patch(section, 0, use, label.value + use.addend)
                continue
            if use.symbol and not is_visible(use.symbol) and use.symbol not in unit.symbols:
                raise SourceError(f"undefined symbol '{use.symbol}'")
            if not use.data_size:
                # Leaves the field zero, and sets any shift that the modifier implies.
                patch(section, -use.offset, use, 0)
            yield use, relocation_type(use, word)
        except (SourceError, EncodingError) as error:
            unit.diagnostics.add(use.line, SourceError(error.cause, use.column, error.hint))


def _needs_own_symbol(use: Reference) -> bool:
    """A linker makes one slot for each symbol, and checks that a thread-local one is marked so."""
    return needs_slot(use.modifier) or is_thread_local(use.modifier)


class _SymbolTable:
    def __init__(self, unit: Object, indices: dict[Section, int], uses: list[Reference]) -> None:
        self._unit = unit
        self._indices = indices
        self._thread_local = {use.symbol for use in uses if is_thread_local(use.modifier)}
        defined = (name for name, label in unit.symbols.items() if label.section is None or label.section in indices)
        names = [
            *filter(is_visible, defined),
            *unit.commons,
            *sorted(unit.exported),
            *(use.symbol for use in uses if use.symbol and not self._section_of(use)),
        ]
        named = sorted(map(self._describe, dict.fromkeys(names)), key=lambda symbol: symbol.binding != elf.STB_LOCAL)
        starts = [ElfSymbol("", index, kind=elf.STT_SECTION) for index in indices.values()]
        marks = [mark for section, index in indices.items() for mark in _mapping_symbols(section, index)]
        self.symbols = starts + marks + named
        self._starts = {section: number for number, section in enumerate(indices, 1)}
        self._numbers = {symbol.name: number for number, symbol in enumerate(named, 1 + len(starts) + len(marks))}

    def target(self, use: Reference) -> tuple[int, int]:
        """The number of a relocation's symbol, and its addend."""
        if use.symbol is None:
            return 0, use.addend % (1 << 64)
        if section := self._section_of(use):
            return self._starts[section], (self._unit.symbols[use.symbol].value + use.addend) % (1 << 64)
        return self._numbers[use.symbol], use.addend % (1 << 64)

    def _section_of(self, use: Reference) -> Section | None:
        """The section from whose start the target is given, if it is a local label."""
        label = _local(self._unit, use.symbol)
        return label.section if label and label.section in self._indices and not _needs_own_symbol(use) else None

    def _describe(self, name: str) -> ElfSymbol:
        unit, label = self._unit, self._unit.symbols.get(name)
        binding = elf.STB_LOCAL if _local(unit, name) else elf.STB_WEAK if name in unit.weak else elf.STB_GLOBAL
        kind = elf.STT_FUNC if name in unit.functions else elf.STT_NOTYPE
        if name in self._thread_local or (label and label.section and label.section.thread_local):
            kind = elf.STT_TLS
        symbol = ElfSymbol(name, elf.SHN_UNDEF, 0, binding, kind, unit.sizes.get(name, 0), name in unit.hidden)
        if label:
            index = self._indices.get(label.section, elf.SHN_ABS) if label.section else elf.SHN_ABS
            return symbol._replace(section=index, value=label.value)
        if common := unit.commons.get(name):
            return symbol._replace(
                section=elf.SHN_COMMON, value=common.alignment, kind=elf.STT_OBJECT, size=common.size
            )
        return symbol


def _mapping_symbols(section: Section, index: int) -> Iterator[ElfSymbol]:
    """`$x` and `$d` tell a disassembler, and ld's work-arounds for errata, where code and data start."""
    code = section.lines if section.data_lines else islice(section.lines, 1)
    current = ""
    for offset in sorted([*section.data_lines, *code]) if section.executable else ():
        name = "$x" if offset in section.lines else "$d"
        if name != current:
            current = name
            yield ElfSymbol(name, index, offset)
