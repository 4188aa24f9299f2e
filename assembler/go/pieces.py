"""Statements as pieces of known size. A symbol in memory is reached through its page, in R27."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from assembler.go.data import Variables
from assembler.go.operands import Label, RelativeTarget, register_hint
from assembler.go.statements import Statement
from assembler.go.symbols import Symbolic
from assembler.objects import data_bytes
from assembler.relocations import field_kind
from assembler.text.diagnostics import SourceError
from common.errors import EncodingError
from isa import codec as base_codec
from isa.arguments import Imm, Mem, Reg, Rel
from isa.go import codec
from isa.go.arguments import TMP, GoArgument, spell
from isa.go.classes import SBRA
from isa.go.row import Form

_DATA_SIZES = {"WORD": 4, "DWORD": 8}
_ALIGNMENTS = [1 << power for power in range(3, 12)]


class Fixup(NamedTuple):
    """A part of a piece that the linker fills in. See `Reference`."""

    symbol: Symbolic
    column: int
    modifier: str = ""
    offset: int = 0
    data_size: int = 0


@dataclass(eq=False, slots=True)
class Piece:
    """An instruction if it has a `form`, padding if it has an `alignment`, and otherwise `data`."""

    statement: Statement
    form: Form | None = None
    data: bytes = b""
    alignment: int = 1
    links: tuple[Fixup, ...] = ()
    literal: bytes = b""  # What it needs in the function's pool.
    is_pool: bool = False

    def size(self, offset: int) -> int:
        return self.form.size if self.form else len(self.data) + -offset % self.alignment


@cache
def takes_target(opcode: str) -> bool:
    return any(SBRA in form.classes for form in codec.forms_by_opcode().get(opcode, ()))


def check_opcode(statement: Statement) -> None:
    if statement.opcode not in codec.forms_by_opcode() and statement.opcode not in ("NOP", "PCALIGN", *_DATA_SIZES):
        _select(statement)  # Raises, with a suggestion.


def unplaced(statement: Statement) -> list[GoArgument]:
    """The operands, with every name as a distance of zero."""
    return [
        Rel(0) if isinstance(operand, Label | RelativeTarget | Symbolic) else operand for operand in statement.operands
    ]


def first_word(statement: Statement) -> int:
    try:
        return codec.encode(_select(statement), unplaced(statement))[0]
    except EncodingError as error:
        raise statement.blame(error) from None


def pieces(statement: Statement, variables: Variables) -> Iterator[Piece]:
    position = next((i for i, operand in enumerate(statement.operands) if isinstance(operand, Symbolic)), None)
    symbol = None if position is None else statement.operands[position]
    if statement.opcode == "NOP":
        yield Piece(statement)
    elif statement.opcode == "PCALIGN":
        yield _padding(statement)
    elif statement.opcode in _DATA_SIZES:
        yield _data(statement, _DATA_SIZES[statement.opcode])
    elif position is None or not isinstance(symbol, Symbolic):
        yield _instruction(statement, variables)
    elif symbol.is_address:
        yield from _address(statement, Fixup(symbol, statement.columns[position]))
    elif takes_target(statement.opcode):
        yield Piece(statement, _select(statement), links=(Fixup(symbol, statement.columns[position]),))
    else:
        yield from _access(statement, position, Fixup(symbol, statement.columns[position]), variables)


def _select(statement: Statement) -> Form:
    try:
        return codec.select(statement.opcode, unplaced(statement))
    except EncodingError as error:
        # The table sees a name only as a distance, so say here which name it refused.
        if error.operand is not None and isinstance(operand := statement.operands[error.operand], Label | Symbolic):
            what = "a label" if operand.name.isdigit() else f"the name '{operand.name}'"
            error.cause = f"{statement.opcode} cannot take {what} as operand {error.operand + 1}"
            error.hint = register_hint(operand.name) or error.hint
        raise statement.blame(error) from None


def _instruction(statement: Statement, variables: Variables) -> Piece:
    form = _select(statement)
    try:
        literal = codec.literal(form, unplaced(statement))
    except EncodingError as error:
        raise statement.blame(error) from None
    if literal and literal.shared:
        page = Fixup(variables.constant(literal.data, statement.line), statement.column)
        return Piece(statement, form, links=(page, page._replace(modifier="lo12", offset=4)))
    return Piece(statement, form, literal=literal.data if literal else b"")


def _padding(statement: Statement) -> Piece:
    match statement.operands:
        case [Imm(value)] if value in _ALIGNMENTS:
            return Piece(statement, alignment=value)
    raise SourceError("PCALIGN takes a power of two from $8 to $2048", statement.column)


def _data(statement: Statement, size: int) -> Piece:
    match statement.operands:
        case [Imm(value)]:
            return Piece(statement, data=data_bytes(value, size, statement.columns[0]))
        case [Symbolic() as symbol] if size == 8:
            return Piece(statement, data=bytes(size), links=(Fixup(symbol, statement.columns[0], data_size=size),))
    raise SourceError(f"{statement.opcode} takes one constant{' or symbol' * (size == 8)}", statement.column)


def _page(statement: Statement, register: Reg, link: Fixup) -> Piece:
    (word,) = base_codec.encode("adrp", (register, Rel(0)))
    return Piece(statement, data=word.to_bytes(4, "little"), links=(link,))


def _in_page(statement: Statement, link: Fixup) -> Piece:
    return Piece(statement, _select(statement), links=(link._replace(modifier="lo12"),))


def _address(statement: Statement, link: Fixup) -> list[Piece]:
    match statement:
        case Statement(opcode="MOVD", operands=[Symbolic(), Reg("x", number) as register]) if number <= 30:
            return [_page(statement, register, link), _in_page(statement.implied("ADD $0", register), link)]
    raise SourceError("only MOVD takes the address of a symbol, into one of R0 to R30", link.column)


def _access(statement: Statement, position: int, link: Fixup, variables: Variables) -> list[Piece]:
    access = statement.with_operand(position, Mem(TMP, Imm(0)))
    try:
        form = codec.select(access.opcode, unplaced(access))
    except EncodingError as error:
        form = _select(statement if error.operand == position else access)  # Raises, in the source's terms.
    for source, column in zip(unplaced(access)[:position], access.columns, strict=False):
        if spell(TMP) in spell(source):
            raise SourceError("R27 cannot be a source here: it is overwritten with the symbol's address", column)
    # A scaled offset can hold the rest of the address only if that is aligned.
    size = form.shape.access
    is_aligned = link.symbol.offset % size == 0 and variables.known_alignment(link.symbol.name) >= size
    if is_aligned and field_kind(first_word(access)) == "offset12":
        return [_page(statement, TMP, link), _in_page(access, link)]
    return [_page(statement, TMP, link), _in_page(statement.implied("ADD $0, R27"), link), Piece(access, form)]
