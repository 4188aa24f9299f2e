"""The symbols of a relocatable ELF file."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import islice

from assembler.elf import structures as elf
from assembler.elf.structures import ElfSymbol
from assembler.link.indirection import is_thread_local, needs_slot
from assembler.objects import Group, Object, Reference, Section, Symbol, SymbolType, is_visible
from assembler.section_kinds import SHF_MERGE
from assembler.words import NOP

_VARIANT_PCS = 0x80


def local_label(unit: Object, name: str | None) -> Symbol | None:
    return None if name is None or name in unit.exported or name in unit.weak else unit.symbols.get(name)


class SymbolTable:
    def __init__(
        self, unit: Object, indices: Mapping[Section, int], groups: Mapping[Group, int], uses: Sequence[Reference]
    ) -> None:
        """`indices` and `groups` give the numbers of sections in the file."""
        self._unit = unit
        self._indices = indices
        self._thread_local = {use.symbol for use in uses if use.modifier and is_thread_local(use.modifier)}
        defined = (name for name, label in unit.symbols.items() if label.section is None or label.section in indices)
        declared = {*unit.types, *unit.sizes, *unit.visibilities, *unit.variant_pcs} - unit.weak - unit.symbols.keys()
        names = [
            *filter(is_visible, defined),
            *unit.commons,
            *sorted(unit.exported | declared),
            *(use.symbol for use in uses if use.symbol and not self._section_of(use)),
            *(group.signature for group in groups if group.signature in unit.symbols),
        ]
        named = {name: self._describe(name) for name in dict.fromkeys(names)}
        self._starts = {section: number for number, section in enumerate(indices, 1 + len(unit.source_names))}
        self._namesakes = {
            each.group: self._starts[each] for each in indices if each.group and each.group.signature == each.name
        }
        for group in groups.keys() - self._namesakes.keys():
            named.setdefault(group.signature, ElfSymbol(group.signature, groups[group]))
        self.symbols = [
            *(ElfSymbol(name, elf.SHN_ABS, kind=SymbolType.FILE) for name in unit.source_names),
            *(ElfSymbol("", index, kind=SymbolType.SECTION) for index in indices.values()),
            *(mark for section, index in indices.items() for mark in _mapping_symbols(section, index)),
        ]
        ordered = sorted(named.values(), key=lambda symbol: symbol.binding != elf.STB_LOCAL)
        self._numbers = {symbol.name: number for number, symbol in enumerate(ordered, 1 + len(self.symbols))}
        self.symbols += ordered

    def signature(self, group: Group) -> int:
        """The number of the symbol that names it."""
        return self._numbers.get(group.signature) or self._namesakes[group]

    def target(self, use: Reference) -> tuple[int, int]:
        """The number of a relocation's symbol, and its addend."""
        if use.symbol is None:
            return 0, use.addend % (1 << 64)
        if section := self._section_of(use):
            return self._starts[section], (self._unit.symbols[use.symbol].value + use.addend) % (1 << 64)
        return self._numbers[use.symbol], use.addend % (1 << 64)

    def _section_of(self, use: Reference) -> Section | None:
        """The section from whose start the target is given, if it is a local label that needs no symbol.

        A linker makes one slot for each symbol, checks that a thread-local one is marked so, and moves a merged item
        by the symbol that it holds.
        """
        label = local_label(self._unit, use.symbol)
        if not (label and label.section and label.section in self._indices):
            return None
        if use.modifier and (needs_slot(use.modifier) or is_thread_local(use.modifier)):
            return None
        is_merged = label.section.flags & SHF_MERGE and (use.addend or use.relative)
        return None if is_merged or label.section.thread_local else label.section

    def _describe(self, name: str) -> ElfSymbol:
        unit, label = self._unit, self._unit.symbols.get(name)
        kind = unit.types.get(name, SymbolType.NONE)
        if name in self._thread_local or (label and label.section and label.section.thread_local):
            kind = SymbolType.THREAD_LOCAL
        if label:
            index = self._indices.get(label.section, elf.SHN_ABS) if label.section else elf.SHN_ABS
            value = label.value
        else:
            index, value = (
                (elf.SHN_COMMON, unit.commons[name].alignment) if name in unit.commons else (elf.SHN_UNDEF, 0)
            )
        other = unit.visibilities.get(name, 0) | _VARIANT_PCS * (name in unit.variant_pcs)
        return ElfSymbol(name, index, value, self._binding(name), kind, unit.sizes.get(name, 0), other)

    def _binding(self, name: str) -> int:
        unit = self._unit
        if local_label(unit, name):
            return elf.STB_LOCAL
        return elf.STB_GNU_UNIQUE if name in unit.unique else elf.STB_WEAK if name in unit.weak else elf.STB_GLOBAL


def _mapping_symbols(section: Section, index: int) -> Iterator[ElfSymbol]:
    """`$x` and `$d` tell a disassembler, and ld's work-arounds for errata, where code and data start."""
    if not section.executable:
        return
    padding = {
        offset for offset in section.data_lines if not offset % 4 and section.whole_data().startswith(NOP, offset)
    }
    data = section.data_lines.keys() - padding
    current = ""
    for offset in sorted([*section.data_lines, *(section.lines if data else islice(section.lines, 1))]):
        name = "$d" if offset in data else "$x"
        if name != current:
            current = name
            yield ElfSymbol(name, index, offset)
