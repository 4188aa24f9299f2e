"""One instruction as it is written."""

import re
from dataclasses import replace
from typing import Literal, NamedTuple

from assembler.go.operands import Label, Operand, parse_operand
from assembler.go.symbols import Symbolic, parse_symbolic
from assembler.limits import OPERAND_LIMIT
from assembler.text.diagnostics import SourceError
from assembler.text.scanner import Scanner
from common.errors import EncodingError
from common.image import SourceLine
from isa.arguments import Mem

OPCODE = re.compile(r"([A-Za-z]\w*)(\.\w+)?")
END = re.compile(r";|$")
JUMPS = ("B", "JMP")
CALLS = ("BL", "CALL")

_MODES: dict[str, Literal["pre", "post"]] = {".W": "pre", ".P": "post"}


class Statement(NamedTuple):
    line: SourceLine
    column: int
    opcode: str
    operands: list[Operand | Symbolic]
    columns: list[int]  # Of the operands.

    def blame(self, error: EncodingError) -> SourceError:
        column = self.column if error.operand is None else self.columns[error.operand]
        return SourceError(error.cause, column, error.hint)

    def implied(self, text: str, *more: Operand | Symbolic) -> "Statement":
        """An instruction that this statement makes necessary: `text`, with `more` as its last operands."""
        scanner = Scanner(text)
        made = parse_statement(scanner, self.line, scanner.require(OPCODE, "an instruction"))
        operands = [*made.operands, *more]
        return Statement(self.line, self.column, made.opcode, operands, [self.column] * len(operands))

    def with_operand(self, position: int, operand: Operand | Symbolic) -> "Statement":
        return self._replace(operands=[*self.operands[:position], operand, *self.operands[position + 1 :]])


Code = list[Statement | Label]  # A label names the place where it stands.


def parse_statement(scanner: Scanner, line: SourceLine, opcode: re.Match[str]) -> Statement:
    operands: list[Operand | Symbolic] = []
    columns: list[int] = []
    while not scanner.peek(END):
        if operands and not scanner.take(","):
            raise scanner.expected("',' or the end of the statement")
        if len(operands) == OPERAND_LIMIT:
            raise SourceError("no instruction takes this many operands", scanner.position)
        columns.append(scanner.position)
        operands.append(parse_symbolic(scanner) or parse_operand(scanner))
    if opcode[2]:
        operands = _with_write_back(operands, opcode[2], opcode.start(2))
    return Statement(line, opcode.start(), opcode[1], operands, columns)


def _with_write_back(operands: list[Operand | Symbolic], suffix: str, column: int) -> list[Operand | Symbolic]:
    if suffix not in _MODES:
        raise SourceError(f"unknown suffix '{suffix}'", column, ".W is pre-index and .P is post-index")
    if not any(isinstance(operand, Mem) for operand in operands):
        raise SourceError(f"{suffix} needs an operand in memory, with a base register", column)
    return [replace(operand, mode=_MODES[suffix]) if isinstance(operand, Mem) else operand for operand in operands]
