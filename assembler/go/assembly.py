"""Go's statements and directives, read into an object."""

import re
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Literal

from assembler.diagnostics import SourceError
from assembler.go.function import Function, Statement
from assembler.go.operands import Operand, parse_constant, parse_global, parse_operand
from assembler.go.preprocessor import NAME, Line
from assembler.objects import Object, Symbol
from assembler.scanner import Scanner
from isa.arguments import Mem
from isa.image import SourceLine

FUNCTION_ALIGNMENT = 16
NOFRAME = 512  # As in textflag.h.

_LABEL = re.compile(rf"({NAME.pattern})\s*:")
_OPCODE = re.compile(r"([A-Za-z]\w*)(\.\w+)?")
_FRAME_SIZE = re.compile(r"-?[0-9]{1,10}")
_END = re.compile(r";|$")
_MODES: dict[str, Literal["pre", "post"]] = {".W": "pre", ".P": "post"}


class Assembly:
    def __init__(self, result: Object) -> None:
        self.result = result
        self.text = result.section(".text")
        self.function = Function()  # Bare instructions, before any TEXT.
        self.directives: dict[str, Callable[[Scanner, SourceLine], None]] = {"TEXT": self._text}

    def read(self, lines: Iterable[Line]) -> None:
        for source, code in lines:
            scanner = Scanner(code)
            try:
                while not scanner.at_end:
                    self._statement(scanner, source)
            except SourceError as error:
                self.result.diagnostics.add(source, error)
        self.function.emit(self.text, self.result.diagnostics)

    def _statement(self, scanner: Scanner, line: SourceLine) -> None:
        while label := scanner.match(_LABEL):
            self.function.add_label(label[1], label.start())
        if scanner.match(_END):
            return
        opcode = scanner.require(_OPCODE, "an instruction")
        if opcode[0] in self.directives:
            self.directives[opcode[0]](scanner, line)
        else:
            self.function.add(_instruction(scanner, line, opcode))
        scanner.require(_END, "the end of the statement")

    def _text(self, scanner: Scanner, line: SourceLine) -> None:
        """`TEXT name(SB), [flags,] $frame[-arguments]`."""
        self.function.emit(self.text, self.result.diagnostics)
        self.function = Function()
        self.text.alignment = FUNCTION_ALIGNMENT
        if padding := -self.text.size % FUNCTION_ALIGNMENT:
            self.text.data_lines[self.text.size] = line
            self.text.data += bytes(padding)
        self._define_function(scanner, line)
        scanner.expect(",")
        flags = 0
        if not scanner.take("$"):
            flags = parse_constant(scanner)
            scanner.expect(",")
            scanner.expect("$")
        frame = scanner.require(_FRAME_SIZE, "the size of the frame")
        if scanner.take("-"):
            parse_constant(scanner)  # The size of the arguments, which only Go's runtime needs.
        if int(frame[0]) not in (0, -8):  # -8 is the old way to say NOFRAME.
            raise SourceError("a function with a frame is not supported: the size must be $0", frame.start())
        self.function.may_call = bool(flags & NOFRAME or int(frame[0]))

    def _define_function(self, scanner: Scanner, line: SourceLine) -> None:
        column = scanner.position
        name, addend, private = parse_global(scanner)
        if addend:
            raise SourceError("a function's name cannot have an offset", column)
        if earlier := self.result.symbols.get(name):
            raise SourceError(f"'{name}' is already defined, on line {earlier.line.line}", column)
        self.result.symbols[name] = Symbol(self.text, self.text.size, line)
        if not private:
            self.result.exported.add(name)


def _instruction(scanner: Scanner, line: SourceLine, opcode: re.Match[str]) -> Statement:
    operands: list[Operand] = []
    columns: list[int] = []
    while not scanner.peek(_END):
        if operands and not scanner.take(","):
            raise scanner.expected("',' or the end of the statement")
        columns.append(scanner.position)
        operands.append(parse_operand(scanner))
    if opcode[2]:
        operands = _with_write_back(operands, opcode[2], opcode.start(2))
    return Statement(line, opcode.start(), opcode[1], operands, columns)


def _with_write_back(operands: list[Operand], suffix: str, column: int) -> list[Operand]:
    if suffix not in _MODES:
        raise SourceError(f"unknown suffix '{suffix}'", column, ".W is pre-index and .P is post-index")
    if not any(isinstance(operand, Mem) for operand in operands):
        raise SourceError(f"{suffix} needs an operand in memory", column)
    return [replace(operand, mode=_MODES[suffix]) if isinstance(operand, Mem) else operand for operand in operands]
