"""Every directive by name, and those for sections and symbols."""

import re
from collections.abc import Callable
from functools import partial

from assembler.gnu import data
from assembler.gnu.symbols import symbol_name
from assembler.gnu.unit import ABSOLUTE, Unit
from assembler.objects import Common, Reference, Section
from assembler.text.diagnostics import SourceError
from assembler.text.expressions import MASK, Identifier, parse_expression
from assembler.text.scanner import Scanner

Directive = Callable[[Unit, Scanner], None]

_SECTION_NAME = re.compile(r'"([^"]+)"|([^\s,"]+)')
_SECTION_TYPE = re.compile(r',\s*[@%"](\w+)"?')
_SUBSECTION = re.compile(r",\s*(?=[0-9])")
_VIEW = re.compile(r"\bview\s+(?:(-?0)|(\S+))")


def _named_section(name: str, unit: Unit, scanner: Scanner) -> None:
    unit.switch(unit.object.section(name))
    if not scanner.at_end:
        unit.section = unit.subsection(unit.section, data.count(unit, scanner))


def _subsection(unit: Unit, scanner: Scanner) -> None:
    unit.switch(unit.subsection(unit.section, data.count(unit, scanner)))


def _section(unit: Unit, scanner: Scanner) -> None:
    found = scanner.require(_SECTION_NAME, "the name of a section")
    name = found[1] or found[2]
    new = name not in unit.object.sections
    section = unit.object.section(name)
    unit.switch(section)
    number = data.count(unit, scanner) if scanner.match(_SUBSECTION) else 0
    if scanner.take(","):
        _section_flags(section, new, scanner)
    unit.section = unit.subsection(section, number)


def _section_flags(section: Section, new: bool, scanner: Scanner) -> None:
    flags, kind = scanner.string(), scanner.match(_SECTION_TYPE)
    scanner.rest()  # Entry sizes and groups serve only to merge duplicates.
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


def _structure(unit: Unit, scanner: Scanner) -> None:
    start = 0 if scanner.at_end else unit.known_number(scanner)
    unit.switch(Section(ABSOLUTE, loaded=False, zeroed=True, reserved=start))


def _names(scanner: Scanner) -> list[str]:
    return [symbol_name(scanner) for _ in data.items(scanner)]


def assign(unit: Unit, name: str, scanner: Scanner, column: int) -> None:
    if name == ".":
        data.origin(unit, scanner)
    else:
        unit.assign(name, unit.expression(scanner), column)


def _assign_once(unit: Unit, name: str, scanner: Scanner, column: int) -> None:
    if name in unit.symbols.latest:
        raise SourceError(f"'{name}' already has a value", column)
    assign(unit, name, scanner, column)


def equate(unit: Unit, name: str, scanner: Scanner, column: int) -> None:
    """`name` stands for the expression, which is worked out at each use."""
    expression = parse_expression(Scanner(scanner.text, scanner.position))
    _assign_once(unit, name, scanner, column)
    unit.symbols.add_formula(name, expression)


def _set(unit: Unit, scanner: Scanner, define: Callable[[Unit, str, Scanner, int], None] = assign) -> None:
    column, name = scanner.position, symbol_name(scanner)
    scanner.expect(",")
    define(unit, name, scanner, column)


def _common(unit: Unit, scanner: Scanner, shared: bool) -> None:
    column, name = scanner.position, symbol_name(scanner)
    scanner.expect(",")
    size = data.count(unit, scanner)
    natural = min(1 << max(size.bit_length() - 1, 0), 16 if shared else 8)
    alignment = data.alignment(unit, scanner, power=False) if scanner.take(",") else natural

    def allocate() -> None:
        unit.align(alignment)
        unit.symbols.define_label(name, unit.here, column)
        unit.emit(b"\0", size)

    if shared and name not in unit.local:
        unit.object.commons[name] = Common(size, alignment, unit.line)
    else:
        unit.local_commons.append((unit.line, allocate))


def _type(unit: Unit, scanner: Scanner) -> None:
    name, kind = symbol_name(scanner), scanner.rest().strip(', \t@%#"')
    if kind in ("gnu_indirect_function", "STT_GNU_IFUNC"):
        raise SourceError("indirect functions (ifunc) are not supported")
    if kind in ("function", "STT_FUNC"):
        unit.object.functions.add(name)


def _size(unit: Unit, scanner: Scanner) -> None:
    name = symbol_name(scanner)
    scanner.expect(",")
    column, bound = scanner.position, unit.expression(scanner)
    unit.later(lambda: unit.object.sizes.update({name: unit.symbols.constant(bound, column) & MASK}))


def _weak_reference(unit: Unit, scanner: Scanner) -> None:
    column, alias = scanner.position, symbol_name(scanner)
    scanner.expect(",")
    target = symbol_name(scanner)
    unit.assign(alias, Identifier(target, column), column)
    unit.later(lambda: None if target in unit.symbols else unit.object.weak.add(target))


def _descriptor_call(unit: Unit, scanner: Scanner) -> None:
    """Marks the call that follows, which the linker may replace along with the rest of its TLS sequence."""
    column, section, offset = scanner.position, unit.section, unit.section.size
    bound = unit.expression(scanner)

    def mark() -> None:
        target = unit.symbols.evaluate(bound)
        if isinstance(target, int) or offset + 4 > len(section.data):
            raise SourceError(".tlsdesccall takes a thread-local symbol, and comes before a call", column)
        section.references.append(Reference(offset, target.symbol, target.addend, unit.line, column, "tlsdesc_call"))

    unit.later(mark)


def _location(unit: Unit, scanner: Scanner) -> None:
    """A view numbers the .loc directives at one address. Debug sections use the symbol that it sets."""
    column, view = scanner.position, _VIEW.search(scanner.rest())
    place = unit.section, unit.section.size
    number = unit.view[2] + 1 if unit.view and unit.view[:2] == place and not (view and view[1]) else 0
    unit.view = (*place, number)
    if view and view[2]:
        unit.assign(view[2], number, column)


def _error(unit: Unit, scanner: Scanner) -> None:
    raise SourceError("the source stops here with an error" if scanner.at_end else _message(scanner))


def _notice(unit: Unit, scanner: Scanner, kind: str) -> None:
    text = "the source has a .warning here" if scanner.at_end and kind == "warning" else _message(scanner)
    unit.notices.append(f"{unit.line.file}:{unit.line.line}: {kind}: {text}")


def _message(scanner: Scanner) -> str:
    return scanner.string().decode(errors="replace")


def _ignore(unit: Unit, scanner: Scanner) -> None:
    scanner.rest()


# These describe the code to other tools, and change no byte that is loaded.
_IGNORED = """
    addrsig addrsig_sym arch arch_extension cpu file ident protected variant_pcs
    cfi_adjust_cfa_offset cfi_b_key_frame cfi_def_cfa cfi_def_cfa_offset cfi_def_cfa_register cfi_endproc cfi_escape
    cfi_lsda cfi_negate_ra_state cfi_offset cfi_personality cfi_register cfi_rel_offset cfi_remember_state cfi_restore
    cfi_restore_state cfi_return_column cfi_same_value cfi_sections cfi_signal_frame cfi_startproc cfi_undefined
    cfi_val_offset cfi_window_save extern func endfunc cfi_label cfi_mte_tagged_frame cfi_val_encoded_addr
    cg_profile gnu_attribute loc_mark_labels symver list nolist title sbttl psize eject line stabs stabn stabd version
"""

_BY_NAMES: dict[str, Directive] = {
    "text": partial(_named_section, ".text"),
    "data": partial(_named_section, ".data"),
    "bss": partial(_named_section, ".bss"),
    "section": _section,
    "pushsection": _push_section,
    "popsection": _pop_section,
    "subsection": _subsection,
    "struct offset": _structure,
    "previous": lambda unit, _: unit.switch(unit.previous),
    "global globl": lambda unit, scanner: unit.object.exported.update(_names(scanner)),
    "weak": lambda unit, scanner: unit.object.weak.update(_names(scanner)),
    "hidden internal": lambda unit, scanner: unit.object.hidden.update(_names(scanner)),
    "type": _type,
    "size": _size,
    "weakref": _weak_reference,
    "local": lambda unit, scanner: unit.local.update(_names(scanner)),
    "set equ": _set,
    "equiv": partial(_set, define=_assign_once),
    "eqv": partial(_set, define=equate),
    "comm": partial(_common, shared=True),
    "lcomm": partial(_common, shared=False),
    "byte dc.b": partial(data.integers, size=1),
    "hword short 2byte dc dc.w": partial(data.integers, size=2),
    "word long int 4byte dc.l": partial(data.integers, size=4),
    "xword dword quad 8byte dc.a": partial(data.integers, size=8),
    "octa": partial(data.integers, size=16),
    "uleb128": partial(data.leb128, is_signed=False),
    "sleb128": partial(data.leb128, is_signed=True),
    "float16": partial(data.floats, layout="<e"),
    "float single dc.s": partial(data.floats, layout="<f"),
    "double dc.d": partial(data.floats, layout="<d"),
    "ascii": partial(data.strings, terminator=b""),
    "asciz string string8": partial(data.strings, terminator=b"\0"),
    "incbin": data.binary_file,
    "space skip zero ds.b dcb.b": data.space,
    "ds ds.w dcb dcb.w": partial(data.space, size=2),
    "ds.l ds.s dcb.l": partial(data.space, size=4),
    "ds.d": partial(data.space, size=8),
    "even": lambda unit, _: unit.align(2),
    "nop": data.nop,
    "fill": data.fill,
    "org": data.origin,
    "align p2align": partial(data.align, power=True),
    "balign": partial(data.align, power=False),
    "p2alignw": partial(data.align, power=True, fill_size=2),
    "p2alignl": partial(data.align, power=True, fill_size=4),
    "balignw": partial(data.align, power=False, fill_size=2),
    "balignl": partial(data.align, power=False, fill_size=4),
    "inst": data.instruction_words,
    "ltorg pool": lambda unit, _: unit.emit_pool(),
    "unreq": lambda unit, scanner: unit.aliases.remove(scanner),
    "tlsdesccall": _descriptor_call,
    "loc": _location,
    "error err": _error,
    "warning": partial(_notice, kind="warning"),
    "print": partial(_notice, kind="note"),
    _IGNORED: _ignore,
}
DIRECTIVES = {f".{name}": directive for names, directive in _BY_NAMES.items() for name in names.split()}
