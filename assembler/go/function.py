"""The instructions under one TEXT directive. Labels belong to their function, so each is laid out on its own."""

from contextlib import suppress
from dataclasses import dataclass, field
from itertools import accumulate
from typing import NamedTuple

from assembler.diagnostics import Diagnostics, SourceError
from assembler.go.operands import Global, Label, Operand, Skip, Target
from assembler.objects import Reference, Section
from isa.arguments import Rel
from isa.errors import EncodingError
from isa.go import codec
from isa.go.arguments import GoArgument
from isa.go.row import Form
from isa.image import SourceLine


class Statement(NamedTuple):
    line: SourceLine
    column: int
    opcode: str
    operands: list[Operand]
    columns: list[int]  # Of the operands.

    def blame(self, error: EncodingError) -> SourceError:
        column = self.column if error.operand is None else self.columns[error.operand]
        return SourceError(error.cause, column, error.hint)


@dataclass
class Function:
    may_call: bool = True  # Go gives a function that calls a frame, to save R30, unless it is marked NOFRAME.
    labels: dict[str, int] = field(default_factory=dict)  # The index of the instruction that each one names.
    instructions: list[tuple[Statement, Form]] = field(default_factory=list)
    landings: dict[int, int] = field(default_factory=dict)  # Where the chain of jumps from an instruction ends.

    def add_label(self, name: str, column: int) -> None:
        if name in self.labels:
            raise SourceError(f"the label '{name}' is already defined in this function", column)
        self.labels[name] = len(self.instructions)

    def add(self, statement: Statement) -> None:
        if statement.opcode in ("BL", "CALL") and not self.may_call:
            cause = "a function that calls needs a frame, and frames are not supported"
            raise SourceError(cause, statement.column, "mark the function NOFRAME and save R30 yourself")
        unplaced = [Rel(0) if isinstance(operand, Target) else operand for operand in statement.operands]
        try:
            self.instructions.append((statement, codec.select(statement.opcode, unplaced)))
        except EncodingError as error:
            raise _explain(statement, error) from None

    def emit(self, section: Section, diagnostics: Diagnostics) -> None:
        offsets = list(accumulate((form.size for _, form in self.instructions), initial=0))
        for index, (statement, form) in enumerate(self.instructions):
            try:
                code = self._encode(index, offsets)
            except SourceError as error:
                diagnostics.add(statement.line, error)
                code = bytes(form.size)
            else:
                section.references += _references(statement, section.size)
            section.add_instruction(code, statement.line)

    def _encode(self, index: int, offsets: list[int]) -> bytes:
        statement, form = self.instructions[index]
        arguments: list[GoArgument] = []
        for operand, column in zip(statement.operands, statement.columns, strict=True):
            if isinstance(operand, Target):
                destination = self._destination(operand, index, column)
                if operand is statement.operands[-1] and not isinstance(operand, Global):
                    destination = self._landing(destination)
                arguments.append(Rel(offsets[destination] - offsets[index]))
            else:
                arguments.append(operand)
        try:
            return b"".join(word.to_bytes(4, "little") for word in codec.encode(form, arguments))
        except EncodingError as error:
            raise statement.blame(error) from None

    def _landing(self, index: int) -> int:
        """Go sends a branch to a jump straight to that jump's target. A cycle of jumps is left as it is."""
        chain: dict[int, int] = {}
        here = index
        while here not in self.landings and (following := self._jump_target(here)) is not None:
            if here in chain:
                self.landings |= chain
                return index
            chain[here] = here
            here = following
        end = self.landings.get(here, here)
        self.landings |= dict.fromkeys(chain, end)
        return end

    def _jump_target(self, index: int) -> int | None:
        if index < len(self.instructions):
            match self.instructions[index][0]:
                case Statement(opcode="B" | "JMP", operands=[Label() | Skip() as target]):
                    with suppress(SourceError):  # The jump reports its own bad target.
                        return self._destination(target, index, 0)
        return None

    def _destination(self, target: Target, index: int, column: int) -> int:
        match target:
            case Label(name) if name not in self.labels:
                raise SourceError(f"the label '{name}' is not defined in this function", column)
            case Label(name):
                return self.labels[name]
            case Skip(statements) if not 0 <= index + statements <= len(self.instructions):
                raise SourceError(f"{statements}(PC) is outside this function", column)
            case Skip(statements):
                return index + statements
        return index  # The linker fills in a global.


def _references(statement: Statement, offset: int) -> list[Reference]:
    return [
        Reference(offset, operand.name, operand.addend, statement.line, column)
        for operand, column in zip(statement.operands, statement.columns, strict=True)
        if isinstance(operand, Global)
    ]


def _explain(statement: Statement, error: EncodingError) -> SourceError:
    """The table sees a name only as a distance, so say here which name it refused."""
    blamed = statement.blame(error)
    if error.operand is not None and isinstance(operand := statement.operands[error.operand], Label | Global):
        cause = f"{statement.opcode} cannot take the name '{operand.name}' as operand {error.operand + 1}"
        return SourceError(cause, blamed.column, blamed.hint)
    return blamed
