"""The built-in C runtime: the parts of its sources that a program uses and does not define."""

import re
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from assembler.objects import Object
from assembler.section_kinds import TABLES, section_family
from assembler.source import assemble_source
from common.image import RUNTIME_FILE, SPOILED, START_UP

# An extra is assembled only for a program that calls it. It may use the base, and no other extra.
_BASE, _EXTRAS = "libc.s", ("ctype.s", "darwin.s", "files.s", "stdlib.s", "string.s")
_DEFINITION = re.compile(r"^ +(function|alias|variable|hosted)(?:_with_state)? +(\w+)", re.MULTILINE)
_HOSTED = re.compile(r"^ +hosted(?:_with_state)? +(\w+).*", re.MULTILINE)


@cache
def source_of(name: str) -> str:
    return Path(__file__).with_name(name).read_text(encoding="utf-8")


@cache
def _definitions(source: str) -> dict[str, str]:
    return {name: macro for macro, name in _DEFINITION.findall(source_of(source))}


@cache
def offered() -> dict[str, str]:
    """Each name that a program may use, and the macro that defines it."""
    return {name: macro for source in (_BASE, *_EXTRAS) for name, macro in _definitions(source).items()}


def needs_simulator(name: str) -> bool:
    return offered()[name] == "hosted"


def with_runtime(objects: Sequence[Object]) -> list[Object]:
    """The objects, and after them the runtime if they need any of it."""
    lacking = undefined(objects)
    wanted = lacking & offered().keys() if lacking else lacking
    if _needs_start_up(objects, wanted):
        wanted.add(START_UP)
    return [*objects, _runtime(wanted)] if wanted else list(objects)


def _needs_start_up(objects: Sequence[Object], wanted: set[str]) -> bool:
    """As on Linux, nothing runs before a program's own `_start`."""
    if any("_start" in unit.symbols and not (unit.shared or unit.spare) for unit in objects):
        return False
    families = {section_family(section.name) for unit in objects for section in unit.sections.values() if section.size}
    return bool(families & TABLES.keys() or wanted & {"atexit", "__cxa_atexit"})


def undefined(objects: Sequence[Object]) -> set[str]:
    """Go's functions are called in Go's way, so a name that one of them lacks is not C's."""
    used = {name for unit in objects if not unit.go_functions for name in unit.imports()}
    for unit in objects:
        used -= unit.definitions()
    return used


def _runtime(wanted: set[str]) -> Object:
    """Its functions call each other, and never a program's own of the same name."""
    whole = "".join(map(source_of, [_BASE, *(extra for extra in _EXTRAS if wanted & _definitions(extra).keys())]))
    # No other function calls a hosted one, so those that are not wanted need not even be assembled.
    return assemble_part(_HOSTED.sub(lambda line: line[0] if line[1] in wanted else "", whole), wanted)


def assemble_part(source: str, wanted: set[str]) -> Object:
    """A part of the runtime, with only the symbols that are wanted and the sections that those need."""
    unit = assemble_source(source_of("macros.s") + source, RUNTIME_FILE, "gnu", (), {"SPOILED": hex(SPOILED)})
    reached, waiting = set(wanted), list(wanted)
    while waiting:
        symbol = unit.symbols.get(waiting.pop())  # The linker defines the tables' bounds.
        section = symbol.section if symbol else None
        found = {use.symbol for use in section.references if use.symbol} - reached if section else set()
        reached |= found
        waiting += found
    unit.symbols = {name: symbol for name, symbol in unit.symbols.items() if name in reached}
    kept = {unit.sections[".text"], *(symbol.section for symbol in unit.symbols.values())}
    unit.sections = {name: section for name, section in unit.sections.items() if section in kept}
    for section in unit.sections.values():
        section.built_in = True
    unit.exported = wanted
    return unit
