"""Every directive by name, and those for sections and symbols."""

import re
from collections.abc import Callable
from functools import partial

from assembler.diagnostics import SourceError
from assembler.expressions import GNU
from assembler.gnu import data
from assembler.gnu.unit import Unit
from assembler.scanner import Scanner

Directive = Callable[[Unit, Scanner], None]

_SECTION_NAME = re.compile(r'"([^"]+)"|([^\s,"]+)')
_SECTION_TYPE = re.compile(r',\s*[@%"](\w+)"?')


def _named_section(name: str, unit: Unit, scanner: Scanner) -> None:
    unit.switch(unit.object.section(name))


def _section(unit: Unit, scanner: Scanner) -> None:
    found = scanner.require(_SECTION_NAME, "the name of a section")
    name = found[1] or found[2]
    new = name not in unit.object.sections
    section = unit.object.section(name)
    unit.switch(section)
    if not scanner.take(","):
        return
    flags, kind = scanner.string(), scanner.match(_SECTION_TYPE)
    _ignore(unit, scanner)  # Entry sizes and groups serve only to merge duplicates.
    section.loaded |= b"a" in flags or b"x" in flags
    section.writable |= b"w" in flags
    if new:
        section.executable |= b"x" in flags
        section.zeroed = (kind[1] == "nobits" if kind else section.zeroed) and not section.executable
        section.alignment = 4 if section.executable else 1


def _push_section(unit: Unit, scanner: Scanner) -> None:
    unit.section_stack.append((unit.section, unit.previous))
    _section(unit, scanner)


def _pop_section(unit: Unit, scanner: Scanner) -> None:
    if not unit.section_stack:
        raise SourceError(".popsection has no .pushsection before it")
    unit.section, unit.previous = unit.section_stack.pop()


def _name(scanner: Scanner) -> str:
    name = scanner.peek(GNU.name)
    if not name or name[0][0].isdigit():
        raise scanner.expected("the name of a symbol")
    scanner.move_to(name.end())
    return name[0]


def _names(scanner: Scanner) -> list[str]:
    return [_name(scanner) for _ in data.items(scanner)]


def assign(unit: Unit, name: str, scanner: Scanner, column: int) -> None:
    if name == ".":
        data.origin(unit, scanner)
    else:
        unit.assign(name, unit.expression(scanner), column)


def _set(unit: Unit, scanner: Scanner, once: bool = False) -> None:
    column, name = scanner.position, _name(scanner)
    scanner.expect(",")
    if once and name in unit.symbols.latest:
        raise SourceError(f"'{name}' already has a value", column)
    assign(unit, name, scanner, column)


def _common(unit: Unit, scanner: Scanner, shared: bool) -> None:
    column, name = scanner.position, _name(scanner)
    scanner.expect(",")
    size = data.count(unit, scanner)
    alignment = data.alignment(unit, scanner, power=False) if scanner.take(",") else 16
    section, unit.section = unit.section, unit.object.section(".bss")
    try:
        unit.align(alignment)
        unit.symbols.define_label(name, unit.here, column)
        unit.emit(b"\0", size)
    finally:
        unit.section = section
    if shared and name not in unit.local:
        unit.object.weak.add(name)  # Like a common symbol, it may be defined in many files.


def _end(unit: Unit, scanner: Scanner) -> None:
    unit.ended = True


def _error(unit: Unit, scanner: Scanner) -> None:
    raise SourceError(scanner.string().decode(errors="replace"))


def _ignore(unit: Unit, scanner: Scanner) -> None:
    scanner.move_to(len(scanner.text))


# These describe the code to other tools, and change no byte that is loaded.
_IGNORED = """
    addrsig addrsig_sym arch arch_extension cpu file hidden ident internal loc protected size type variant_pcs
    cfi_adjust_cfa_offset cfi_b_key_frame cfi_def_cfa cfi_def_cfa_offset cfi_def_cfa_register cfi_endproc cfi_escape
    cfi_lsda cfi_negate_ra_state cfi_offset cfi_personality cfi_register cfi_rel_offset cfi_remember_state cfi_restore
    cfi_restore_state cfi_return_column cfi_same_value cfi_sections cfi_signal_frame cfi_startproc cfi_undefined
    cfi_val_offset cfi_window_save extern func endfunc
"""

_BY_NAMES: dict[str, Directive] = {
    "text": partial(_named_section, ".text"),
    "data": partial(_named_section, ".data"),
    "bss": partial(_named_section, ".bss"),
    "section": _section,
    "pushsection": _push_section,
    "popsection": _pop_section,
    "previous": lambda unit, _: unit.switch(unit.previous),
    "global globl": lambda unit, scanner: unit.object.exported.update(_names(scanner)),
    "weak": lambda unit, scanner: unit.object.weak.update(_names(scanner)),
    "local": lambda unit, scanner: unit.local.update(_names(scanner)),
    "set equ": _set,
    "equiv": partial(_set, once=True),
    "comm": partial(_common, shared=True),
    "lcomm": partial(_common, shared=False),
    "byte": partial(data.integers, size=1),
    "hword short 2byte": partial(data.integers, size=2),
    "word long int 4byte": partial(data.integers, size=4),
    "xword dword quad 8byte": partial(data.integers, size=8),
    "octa": partial(data.integers, size=16),
    "uleb128": partial(data.leb128, is_signed=False),
    "sleb128": partial(data.leb128, is_signed=True),
    "float16": partial(data.floats, layout="<e"),
    "float single": partial(data.floats, layout="<f"),
    "double": partial(data.floats, layout="<d"),
    "ascii": partial(data.strings, terminator=b""),
    "asciz string": partial(data.strings, terminator=b"\0"),
    "space skip zero": data.space,
    "fill": data.fill,
    "org": data.origin,
    "align p2align": partial(data.align, power=True),
    "balign": partial(data.align, power=False),
    "inst": data.instruction_words,
    "ltorg pool": lambda unit, _: unit.emit_pool(),
    "end": _end,
    "error": _error,
    _IGNORED: _ignore,
}
DIRECTIVES = {f".{name}": directive for names, directive in _BY_NAMES.items() for name in names.split()}
