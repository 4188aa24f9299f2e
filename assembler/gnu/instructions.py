"""An instruction statement, to words. One with symbols is encoded when the whole source has been read."""

from collections.abc import Callable, Sequence
from functools import partial

from assembler.gnu.operands import Hole, Operands, parse_operands, takes_label
from assembler.gnu.registers import Aliases, refuse_sme, register_hint
from assembler.gnu.statements import first_word
from assembler.gnu.symbols import Relocatable
from assembler.gnu.unit import Unit
from assembler.limits import SPELLING_HINTS
from assembler.objects import Reference, Section, Symbol, is_visible
from assembler.relocations import field_kind, relocation
from assembler.text.diagnostics import SourceError
from assembler.text.expressions import Expression, Identifier
from assembler.text.scanner import Scanner
from assembler.words import code_of
from common.errors import EncodingError
from isa.arguments import Imm, Reg
from isa.codec import encode
from isa.diagnosis import did_you_mean
from isa.forms import forms_for
from isa.prefixes import is_prefix, objection
from isa.scope import omitted_mnemonic


def assemble_instruction(unit: Unit, mnemonic: str, scanner: Scanner) -> None:
    start = scanner.position
    if not forms_for(mnemonic) and (reason := omitted_mnemonic(mnemonic)):
        raise SourceError(f"{mnemonic} {reason}")  # Its operands may have a syntax of their own.
    operands = parse_operands(mnemonic, scanner, unit.aliases)
    if not operands.holes:
        code = _encode(mnemonic, operands)
        offset = unit.emit_instruction(code)
        if is_prefix(word := int.from_bytes(code[:4], "little")):
            unit.when_whole.append((unit.line, partial(_check_follower, unit, unit.section, offset + 4, word)))
        return
    if not forms_for(mnemonic):
        _encode(mnemonic, operands)  # Raises now, so that a text that is not assembly is not read to its end.
    offset = unit.emit_instruction(bytes(4))
    bound = operands._replace(holes=tuple([_bind(unit, mnemonic, hole, operands, offset) for hole in operands.holes]))
    scanner_again, aliases = type(scanner)(scanner.text, start), unit.aliases.used_in(scanner.text)
    unit.later(
        partial(
            _fill,
            unit,
            unit.section,
            offset,
            mnemonic,
            bound,
            partial(parse_operands, mnemonic, scanner_again, aliases),
        )
    )


def _check_follower(unit: Unit, section: Section, offset: int, prefix: int) -> None:
    """Only a warning, as in GNU as."""
    line = section.lines.get(offset, unit.line)
    if wanted := objection(prefix, int.from_bytes(section.data[offset : offset + 4], "little")):
        unit.notices.append(f"{line.file}:{line.line}: warning: the instruction after movprfx must {wanted}")


def reassemble(unit: Unit, section: Section, offset: int, statement: str) -> None:
    """Replaces the jump at `offset`, whose target was given a value by a later line."""
    mnemonic, column = first_word(statement)

    def parse(values: Sequence[int]) -> Operands:
        return parse_operands(mnemonic, Scanner(statement, column + len(mnemonic)), Aliases(), values)

    operands = parse(())
    holes = tuple(hole._replace(modifier="=") for hole in operands.holes)
    _fill(unit, section, offset, mnemonic, operands._replace(holes=holes), parse)


def _fill(
    unit: Unit,
    section: Section,
    offset: int,
    mnemonic: str,
    bound: Operands,
    parse: Callable[[Sequence[int]], Operands],
) -> None:
    """`parse` reads the operands again, with values for the holes."""
    values, references = _resolve(unit, bound.holes, offset)
    final = parse(values) if any(values) else bound
    try:
        code = _encode(mnemonic, final)
        _check_references(unit, code, references)
    except SourceError as error:
        raise _blame_undefined(unit, references, error) from None
    section.data[offset : offset + 4] = code
    section.references += references


def _bind(unit: Unit, mnemonic: str, hole: Hole, operands: Operands, offset: int) -> Hole:
    bound: Expression = unit.symbols.bind(hole.expression, unit.here._replace(value=offset))
    is_target = hole.column >= operands.columns[-1] and takes_label(mnemonic, len(operands.columns) - 1)
    if (
        is_target
        and not hole.modifier
        and isinstance(operands.arguments[-1], Imm)
        and not unit.symbols.is_number(bound)
    ):
        return Hole(bound, "=", hole.column)  # As in GNU as, only a number that is known by now is a distance.
    if hole.modifier != "=":
        return Hole(bound, hole.modifier, hole.column)
    destination = operands.arguments[0]
    if not isinstance(destination, Reg) or len(operands.arguments) != 2:
        raise SourceError("only a load into a register takes '=value'", hole.column)
    size = _literal_size(_encode(mnemonic, operands))
    return Hole(unit.literal(bound, size, hole.column), "=", hole.column)


def _literal_size(code: bytes) -> int:
    """The bytes that a literal load reads, by its opc and V fields: ldrsw has opc 2, and reads four."""
    opc, is_vector = code[3] >> 6, code[3] >> 2 & 1
    return 4 << (opc if is_vector else opc & 1)


def _resolve(unit: Unit, holes: Sequence[Hole], offset: int) -> tuple[list[int], list[Reference]]:
    """The number for each hole, which is zero where a reference leaves it to the linker."""
    values, references = [], []
    for expression, modifier, column in holes:
        value = unit.symbols.evaluate(expression)
        if isinstance(value, int) and modifier == "=":
            value = Relocatable(_absolute_symbol(unit, expression, value))
        if isinstance(value, Relocatable):
            if value.origin:
                raise SourceError("an operand cannot be the distance between two sections", column)
            references.append(Reference(offset, value.symbol, value.addend, unit.line, column, modifier.strip("=")))
        elif modifier:
            references.append(Reference(offset, None, value, unit.line, column, modifier))
        values.append(0 if modifier or isinstance(value, Relocatable) else value)
    return values, references


def _absolute_symbol(unit: Unit, expression: Expression, value: int) -> str:
    """A symbol with this value: the source's own if that is set only once."""
    if isinstance(expression, Identifier) and unit.symbols.latest.get(expression.name) == expression.name:
        return expression.name
    return unit.symbols.anonymous_label(Symbol(None, value, unit.line))


def _check_references(unit: Unit, code: bytes, references: list[Reference]) -> None:
    if len(code) != 4:
        raise SourceError("an instruction of several words cannot take a symbol")
    word = int.from_bytes(code, "little")
    for reference in references:
        if (reference.symbol or "").startswith(".L=") and field_kind(word) != "literal19":
            raise SourceError("only a load into a register takes '=value'", reference.column)
        if reference.symbol not in unit.object.symbols and not relocation(word, reference.modifier):
            raise SourceError(f"this instruction does not take :{reference.modifier}:", reference.column)


def _blame_undefined(unit: Unit, references: list[Reference], error: SourceError) -> SourceError:
    """A word that is neither a register nor a symbol says more than the forms that it fails to fit."""
    for reference in references:
        name = reference.symbol
        if name and name not in unit.object.symbols and not reference.modifier:
            refuse_sme(name, reference.column)
            if error.column is None:
                continue
            if Aliases().register(name.partition(".")[0]):
                return SourceError(f"'{name}' is not a symbol, and no such register fits here", reference.column)
            if hint := register_hint(name):
                return SourceError(f"'{name}' is not a register", reference.column, hint)
            return SourceError(f"undefined symbol '{name}'", reference.column, _spelling_hint(unit, name))
    return error


def _spelling_hint(unit: Unit, name: str) -> str | None:
    if len(unit.object.diagnostics.found) >= SPELLING_HINTS:
        return None
    return did_you_mean(name, [*unit.aliases, *filter(is_visible, unit.object.symbols), *unit.symbols.latest])


def _encode(mnemonic: str, operands: Operands) -> bytes:
    try:
        return code_of(encode(mnemonic, operands.arguments))
    except EncodingError as error:
        known = error.operand is not None and error.operand < len(operands.columns)
        raise SourceError(error.cause, operands.columns[error.operand or 0] if known else None, error.hint) from None
