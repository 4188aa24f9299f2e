"""The directives that choose a section, and give it its type, flags and group."""

import re
from dataclasses import replace

from assembler.gnu import data
from assembler.gnu.symbols import symbol_name
from assembler.gnu.unit import ABSOLUTE, Unit
from assembler.limits import IMAGE_LIMIT
from assembler.objects import Group, Section
from assembler.section_kinds import (
    ARRAYS,
    CODE,
    SHF_ALLOC,
    SHF_EXCLUDE,
    SHF_EXECINSTR,
    SHF_GNU_RETAIN,
    SHF_GROUP,
    SHF_LINK_ORDER,
    SHF_MERGE,
    SHF_STRINGS,
    SHF_TLS,
    SHF_WRITE,
    SHT_FINI_ARRAY,
    SHT_INIT_ARRAY,
    SHT_NOBITS,
    SHT_NOTE,
    SHT_PREINIT_ARRAY,
    SHT_PROGBITS,
    standard_kind,
)
from assembler.text.diagnostics import SourceError
from assembler.text.scanner import Scanner

_NAME = re.compile(r'"([^"]+)"|([^\s,"]+)')
_TYPE = re.compile(r',\s*(?:[@%](\w+)|"(\w+)")')
_NUMBER = re.compile(r"0x[0-9a-fA-F]{1,8}|[1-9][0-9]{0,8}|0")
_SUBSECTION = re.compile(r",\s*(?=[0-9])")
_COMDAT = re.compile(r",\s*comdat\b")
_UNIQUE = re.compile(r",\s*unique\s*,")
_NO_SYMBOL = re.compile(r"0\b")

_TYPES = {
    "progbits": SHT_PROGBITS,
    "nobits": SHT_NOBITS,
    "note": SHT_NOTE,
    "init_array": SHT_INIT_ARRAY,
    "fini_array": SHT_FINI_ARRAY,
    "preinit_array": SHT_PREINIT_ARRAY,
}
_FLAGS = {
    "a": SHF_ALLOC,
    "w": SHF_WRITE,
    "x": SHF_EXECINSTR,
    "M": SHF_MERGE,
    "S": SHF_STRINGS,
    "o": SHF_LINK_ORDER,
    "G": SHF_GROUP,
    "T": SHF_TLS,
    "R": SHF_GNU_RETAIN,
    "e": SHF_EXCLUDE,
    "?": 0,  # In the current section's group, if that has one.
}
_ACCESS = CODE | SHF_WRITE | SHF_TLS


def standard(unit: Unit, scanner: Scanner, name: str) -> None:
    unit.switch(unit.object.section(name))
    if not scanner.at_end:
        unit.section = unit.subsection(unit.section, data.count(unit, scanner))


def subsection(unit: Unit, scanner: Scanner) -> None:
    unit.switch(unit.subsection(unit.section, data.count(unit, scanner)))


def section(unit: Unit, scanner: Scanner) -> None:
    """`name, subsection, "flags", @type, entry size, linked symbol, group, comdat, unique, number`."""
    name = _name(scanner, "the name of a section")
    number = data.count(unit, scanner) if scanner.match(_SUBSECTION) else 0
    chosen = _described(unit, scanner, name) if scanner.take(",") else unit.object.section(name)
    unit.switch(unit.subsection(chosen, number))


def push(unit: Unit, scanner: Scanner) -> None:
    unit.section_stack.append((unit.section, unit.previous))
    section(unit, scanner)


def pop(unit: Unit, scanner: Scanner) -> None:
    if not unit.section_stack:
        raise SourceError(".popsection has no .pushsection before it")
    unit.section, unit.previous = unit.section_stack.pop()


def structure(unit: Unit, scanner: Scanner) -> None:
    start = 0 if scanner.at_end else unit.known_number(scanner)
    unit.switch(Section(ABSOLUTE, SHT_NOBITS, reserved=start))


def identification(unit: Unit, scanner: Scanner) -> None:
    new = Section(".comment", SHT_PROGBITS, SHF_MERGE | SHF_STRINGS, entry_size=1, data=bytearray(1))
    current, unit.section = unit.section, unit.object.sections.setdefault(new.name, new)
    try:
        data.strings(unit, scanner, b"\0")
    finally:
        unit.section = current


def _name(scanner: Scanner, what: str) -> str:
    found = scanner.require(_NAME, what)
    return found[1] or found[2]


def _described(unit: Unit, scanner: Scanner, name: str) -> Section:
    """Sections of one name are apart if their groups, linked symbols or unique numbers differ."""
    column = scanner.position
    new = _with_attributes(unit, scanner, name)
    unique = data.count(unit, scanner) if scanner.match(_UNIQUE) else None
    marks = (new.group and new.group.signature, new.linked_to, unique)
    found = unit.object.sections.setdefault(name if marks == (None, None, None) else f"{name} {marks}", new)
    if new.flags & _ACCESS & ~found.flags:
        raise SourceError(f"the flags of section {name} cannot change", column, "give these to a section of a new name")
    return found


def _with_attributes(unit: Unit, scanner: Scanner, name: str) -> Section:
    column, letters = scanner.position, scanner.string().decode(errors="replace")
    if unknown := [letter for letter in letters if letter not in _FLAGS]:
        raise SourceError(f"'{unknown[0]}' is not a section flag", column, f"the flags are {' '.join(_FLAGS)}")
    flags = sum(_FLAGS[letter] for letter in set(letters))
    usual_kind, usual_flags = standard_kind(name)
    kind = _type(scanner) or usual_kind
    if not flags & _ACCESS & ~usual_flags:  # Flags that go beyond the name's take their place.
        flags |= usual_flags
    new = Section(name, usual_kind if usual_kind in ARRAYS else kind, flags)
    if new.zeroed and new.executable:
        raise SourceError("a section of code cannot be @nobits", column)
    if "M" in letters:
        scanner.expect(",")
        column, new.entry_size = scanner.position, data.count(unit, scanner)
        if new.entry_size > IMAGE_LIMIT:
            raise SourceError("the size of an entry is larger than the image's limit of 1 GiB", column)
    if "o" in letters and scanner.take(",") and not scanner.match(_NO_SYMBOL):
        new.linked_to = symbol_name(scanner)
    if "G" in letters:
        scanner.expect(",")
        new.group = Group(_name(scanner, "the name of a group"), bool(scanner.match(_COMDAT)))
    elif "?" in letters and unit.section.group:
        return replace(new, flags=flags | SHF_GROUP, group=unit.section.group)
    return new


def _type(scanner: Scanner) -> int | None:
    if not (found := scanner.match(_TYPE)):
        return None
    word = found[1] or found[2]
    if _NUMBER.fullmatch(word):
        return int(word, 0)
    if word not in _TYPES:
        raise SourceError(f"'{word}' is not a section type", found.start(), f"the types are {' '.join(_TYPES)}")
    return _TYPES[word]
