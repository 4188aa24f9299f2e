"""Go's statements and directives, read into an object."""

import re
from collections.abc import Callable, Iterable
from typing import NamedTuple

from assembler.go import flags
from assembler.go.body import Body
from assembler.go.data import Variables, align, define, parse_flags
from assembler.go.frame import Frame
from assembler.go.layout import CodeLayout
from assembler.go.operands import parse_constant
from assembler.go.pieces import check_opcode
from assembler.go.preprocessor import NAME, LogicalLine
from assembler.go.statements import END, OPCODE, Statement, parse_statement
from assembler.go.symbols import Symbolic, parse_symbol
from assembler.objects import Object, Symbol
from assembler.text.diagnostics import SourceError
from assembler.text.scanner import Scanner
from common.image import SourceLine

FUNCTION_ALIGNMENT = 16

_LABEL = re.compile(rf"({NAME.pattern})\s*:")
_FRAME_SIZE = re.compile(r"-?(?:0[xX][0-9a-fA-F]+|[0-9]+)")
_LARGEST_FRAME = 1 << 30
_FOR_THE_RUNTIME = ("PCDATA", "FUNCDATA")  # Tables for the garbage collector. Like NOP, they make no code.


class Function(NamedTuple):
    body: Body
    text: Statement
    symbol: Symbolic
    flags: int
    local_size: int


class Assembly:
    def __init__(self, result: Object, is_fragment: bool) -> None:
        self.result = result
        self.section = result.section(".text")
        self.variables = Variables(result)
        self.body = self.bare = Body(is_fragment)  # Of the instructions before any TEXT.
        self.functions: list[Function] = []
        self.directives: dict[str, Callable[[Scanner, SourceLine], None]] = {
            "TEXT": self._text,
            "DATA": self.variables.data,
            "GLOBL": self.variables.globl,
            "END": lambda *_: None,
        }

    def read(self, lines: Iterable[LogicalLine]) -> None:
        for source, code in lines:
            scanner = Scanner(code)
            try:
                while not scanner.at_end:
                    self._statement(scanner, source)
            except SourceError as error:
                self.result.diagnostics.add(source, error)
        # Only now is code made: an access to a variable depends on its size, which may be given last.
        if self.bare.statements:
            self._lay_out(self.bare, self.bare.statements[0], 0, flags.NOFRAME).emit(self.section)
        for function in self.functions:
            self._emit(function)
        self.variables.emit()

    def _statement(self, scanner: Scanner, line: SourceLine) -> None:
        while label := scanner.match(_LABEL):
            self.body.add_label(label[1], label.start())
        if scanner.match(END):
            return
        opcode = scanner.require(OPCODE, "an instruction")
        if opcode[0] in self.directives:
            self.directives[opcode[0]](scanner, line)
        else:
            self._instruction(parse_statement(scanner, line, opcode))
        scanner.require(END, "the end of the statement")

    def _instruction(self, statement: Statement) -> None:
        """An unknown opcode is reported at once, so that a text that is not assembly is not read to its end."""
        if statement.opcode in _FOR_THE_RUNTIME:
            statement = statement.implied("NOP")
        try:
            check_opcode(statement)
        except SourceError as error:
            self.result.diagnostics.add(statement.line, error)
            statement = statement.implied("NOP")  # It still counts for a target such as 2(PC).
        self.body.statements.append(statement)

    def _text(self, scanner: Scanner, line: SourceLine) -> None:
        """`TEXT name(SB), [flags,] $frame[-arguments]`."""
        self.body = Body()
        text = Statement(line, scanner.position, "TEXT", [], [])
        symbol, text_flags = parse_symbol(scanner), parse_flags(scanner)
        column = scanner.position
        size = _frame_size(scanner)
        if scanner.take("-"):
            parse_constant(scanner)  # The size of the arguments, which only Go's runtime needs.
        if size == -8:  # The old way to say NOFRAME.
            size, text_flags = 0, text_flags | flags.NOFRAME
        if size not in range(0, _LARGEST_FRAME + 1, 8):
            raise SourceError("the size of a frame must be a multiple of 8, from 0 to 1 GiB", column)
        if size and text_flags & flags.NOFRAME:
            raise SourceError("a NOFRAME function must have a frame size of 0", column)
        self.functions.append(Function(self.body, text, symbol, text_flags, size))

    def _lay_out(self, body: Body, text: Statement, local_size: int, text_flags: int) -> CodeLayout:
        code = body.code(self.result.diagnostics)
        frame = Frame.of(code, local_size, text_flags)
        if frame.morestack:
            self.result.weak.add(frame.morestack)  # Nothing need define it, as the guard never trips.
        return CodeLayout(frame.around(code, text), self.variables, self.result.diagnostics)

    def _emit(self, function: Function) -> None:
        body, text, symbol, text_flags, local_size = function
        layout = self._lay_out(body, text, local_size, text_flags)
        end, start = self.section.size, align(self.section, max(FUNCTION_ALIGNMENT, layout.alignment))
        if start > end:
            self.section.data_lines[end] = text.line._replace(text="")  # Listed apart from the prologue.
        try:
            define(self.result, symbol.name, Symbol(self.section, start, text.line), text_flags)
        except SourceError as error:
            self.result.diagnostics.add(text.line, error, text.column)
        self.result.go_functions[symbol.name] = symbol.abi
        layout.emit(self.section)


def _frame_size(scanner: Scanner) -> int:
    """One number, or an expression in parentheses: a `-` after it starts the size of the arguments."""
    if scanner.take("("):
        size = parse_constant(scanner)
        scanner.expect(")")
        return size
    number = scanner.require(_FRAME_SIZE, "the size of the frame")
    return parse_constant(Scanner(scanner.text[: number.end()], number.start()))
