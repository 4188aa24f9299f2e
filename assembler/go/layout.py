"""A function's pieces, placed and encoded: literal pools, branches that do not reach, and padding."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from assembler.go.data import Variables
from assembler.go.operands import Label
from assembler.go.pieces import Piece, first_word, pieces, unplaced
from assembler.go.statements import JUMPS, Statement
from assembler.objects import Reference, Section
from assembler.relocations import field_kind
from assembler.text.diagnostics import Diagnostics, SourceError
from assembler.words import code_of
from common.errors import EncodingError
from isa.arguments import Rel
from isa.go import codec

# By the kind of field. Like Go, stay a little short of what each can hold.
_REACH = {"branch14": (1 << 15) - 10, "branch19": (1 << 20) - 10}
_POOL_REACH = (1 << 19) - 13  # Go uses half of what a load reaches.
_UNDEFINED_WORD = bytes(4)

Item = Piece | Label


class CodeLayout:
    def __init__(self, code: Iterator[Statement | Label], variables: Variables, diagnostics: Diagnostics) -> None:
        self.variables = variables
        self.diagnostics = diagnostics
        self.literals: dict[Piece, Piece] = {}  # The word in a pool that each instruction loads.
        self.new_labels = 0
        self.items = list(self._with_pools(list(self._pieces(code))))
        self.offsets = _offsets(self.items)
        while len(relayed := [new for item in self.items for new in self._within_reach(item)]) > len(self.items):
            self.items, self.offsets = relayed, _offsets(relayed)

    @property
    def alignment(self) -> int:
        return max((item.alignment for item in self.items if isinstance(item, Piece)), default=1)

    def emit(self, section: Section) -> None:
        for piece in (item for item in self.items if isinstance(item, Piece)):
            line = piece.statement.line
            try:
                code = self._encode(piece)
            except EncodingError as error:
                self.diagnostics.add(line, piece.statement.blame(error))
                code = bytes(piece.size(self.offsets[piece]))
            else:
                section.references += [
                    Reference(section.size + offset, symbol.name, symbol.offset, line, column, modifier, data_size)
                    for symbol, column, modifier, offset, data_size in piece.links
                ]
            if piece.is_pool:
                section.data_lines[section.size] = line
                section.last_pool = range(section.code_end, section.size + len(code))
                section.data += code
            else:
                section.add_instruction(code, line)

    def _pieces(self, code: Iterator[Statement | Label]) -> Iterator[Item]:
        for item in code:
            if isinstance(item, Label):
                yield item
                continue
            try:
                yield from pieces(item, self.variables)
            except SourceError as error:
                self.diagnostics.add(item.line, error)

    def _new_label(self) -> Label:
        self.new_labels += 1
        return Label(f"<{self.new_labels}>")

    def _jump(self, cause: Statement, target: Label) -> Iterator[Piece]:
        return pieces(cause.implied("B", target), self.variables)

    def _with_pools(self, items: Sequence[Item]) -> Iterator[Item]:
        """A pool follows the last instruction, or comes sooner if its first user would not reach it."""
        last = next((item for item in reversed(items) if isinstance(item, Piece)), None)
        pool: dict[bytes, Piece] = {}
        offset = first_use = pool_size = 0
        for item in items:
            yield item
            if isinstance(item, Label):
                continue
            if item.literal and item.literal not in pool:
                first_use, pool_size = (first_use, pool_size) if pool else (offset, 0)
                pool_size += -pool_size % len(item.literal) + len(item.literal)
                pool[item.literal] = Piece(item.statement, data=item.literal, is_pool=True)
            if item.literal:
                self.literals[item] = pool[item.literal]
            is_due = item is last or offset + pool_size - first_use >= _POOL_REACH
            offset += item.size(offset)
            if pool and is_due:
                fenced = self._fenced(list(pool.values()), item.statement, is_last=item is last)
                yield from fenced
                offset += sum(each.size(0) for each in fenced if isinstance(each, Piece))
                pool = {}

    def _fenced(self, pool: list[Piece], before: Statement, is_last: bool) -> list[Item]:
        """`pool`, with what keeps the instruction `before` it from running into it."""
        if before.opcode in (*JUMPS, "RET"):
            return [*pool]
        if is_last:
            return [Piece(before, data=_UNDEFINED_WORD, is_pool=True), *pool]
        after = self._new_label()
        return [*self._jump(before, after), *pool, after]

    def _within_reach(self, item: Item) -> list[Item]:
        """A branch that does not reach goes to a jump nearby, which another jump steps over."""
        if isinstance(item, Label) or not item.form or not item.statement.operands:
            return [item]
        statement, target = item.statement, item.statement.operands[-1]
        if not isinstance(target, Label) or _reaches(statement, abs(self.offsets[target] - self.offsets[item])):
            return [item]
        relay, after = self._new_label(), self._new_label()
        near = Piece(statement.with_operand(len(statement.operands) - 1, relay), item.form)
        return [near, *self._jump(statement, after), relay, *self._jump(statement, target), after]

    def _encode(self, piece: Piece) -> bytes:
        here = self.offsets[piece]
        if piece.alignment > 1:
            return code_of(codec.encode(codec.select("NOOP", ()), ())) * (piece.size(here) // 4)
        if piece.form is None:
            return piece.data
        arguments = [
            Rel(self.offsets[operand] - here) if isinstance(operand, Label) else argument
            for operand, argument in zip(piece.statement.operands, unplaced(piece.statement), strict=True)
        ]
        return code_of(codec.encode(piece.form, arguments, self.offsets[self.literals.get(piece, piece)] - here))


def _offsets(items: Sequence[Item]) -> dict[Item, int]:
    offsets, offset = {}, 0
    for item in items:
        offsets[item] = offset
        offset += item.size(offset) if isinstance(item, Piece) else 0
    return offsets


def _reaches(branch: Statement, distance: int) -> bool:
    if distance >= min(_REACH.values()):
        with suppress(SourceError, KeyError):  # Encoding reports a bad operand, and a jump that is too far.
            return distance < _REACH[field_kind(first_word(branch))]
    return True
