"""What a static link adds to its objects before it places them: common symbols, and global offset tables."""

from collections.abc import Sequence

from assembler.objects import Object, Reference, Section, Symbol
from assembler.section_kinds import CODE, SHF_ALLOC, SHT_PROGBITS
from assembler.words import EXIT_CODE, code_of
from common.image import SourceLine

TABLE_SYMBOL = "_GLOBAL_OFFSET_TABLE_"
# What the slot holds, by the modifier that asks for it.
_SLOTS = {
    **dict.fromkeys(("got", "got_lo12", "gotpage_lo15"), "address"),
    **dict.fromkeys(("gottprel", "gottprel_lo12"), "tprel"),
    **dict.fromkeys(("tlsdesc", "tlsdesc_lo12"), "descriptor"),
}
# A TLS descriptor is a function and its argument. In a static program the argument is the answer.
_RESOLVER = ".L=tlsdesc"
_RESOLVER_CODE = (0xF9400400, 0xD65F03C0)  # ldr x0, [x0, #8]; ret


def is_thread_local(modifier: str) -> bool:
    return "tprel" in modifier or "tlsdesc" in modifier


def needs_slot(modifier: str) -> bool:
    return modifier in _SLOTS


def allocate_commons(objects: Sequence[Object]) -> None:
    """Each gets the largest size and alignment that any file asks for, unless a file defines it."""
    defined = {name for unit in objects for name in (unit.exported - unit.weak) & unit.symbols.keys()}
    for unit in objects:
        for name in [name for name in unit.commons if name not in defined]:
            requests = [other.commons[name] for other in objects if name in other.commons]
            section = unit.section(".bss")
            alignment = max(request.alignment for request in requests)
            section.alignment = max(section.alignment, alignment)
            section.reserved += -section.size % alignment
            unit.symbols[name] = Symbol(section, section.size, unit.commons[name].line)
            section.reserved += max(request.size for request in requests)
            unit.exported.add(name)
            defined.add(name)


def add_offset_table(unit: Object) -> None:
    """Gives the object a table of its own, and points each reference that needs a slot at that slot."""
    for section in [section for section in unit.sections.values() if section.loaded]:
        for index, reference in enumerate(section.references):
            if needs_slot(reference.modifier):
                section.references[index] = reference._replace(symbol=_slot(unit, reference), addend=0)


def _slot(unit: Object, use: Reference) -> str:
    """The label of the slot, which is made on first use."""
    kind = _SLOTS[use.modifier]
    label = f".L={kind} {use.symbol}+{use.addend}"
    if label not in unit.symbols:
        table = unit.sections.setdefault(" got", Section(".got", SHT_PROGBITS, SHF_ALLOC, alignment=8))
        unit.symbols.setdefault(TABLE_SYMBOL, Symbol(table, 0, use.line))
        unit.symbols[label] = Symbol(table, table.size, use.line)
        if kind == "descriptor":
            _add_resolver(unit, use.line)
            _append(table, use._replace(symbol=_RESOLVER, addend=0), "")
        _append(table, use, "" if kind == "address" else "tprel")
    return label


def _append(table: Section, use: Reference, modifier: str) -> None:
    table.references.append(use._replace(offset=table.size, modifier=modifier, data_size=8))
    table.data += bytes(8)


def _add_resolver(unit: Object, line: SourceLine) -> None:
    if _RESOLVER not in unit.symbols:
        code = bytearray(code_of(EXIT_CODE + _RESOLVER_CODE))  # The program may run off its end into this.
        section = unit.sections[" tlsdesc"] = Section(
            ".text", SHT_PROGBITS, CODE, built_in=True, alignment=4, data=code
        )
        unit.symbols[_RESOLVER] = Symbol(section, 4 * len(EXIT_CODE), line)
