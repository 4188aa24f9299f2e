"""The text of an instruction's operands, to arguments."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from assembler.diagnostics import SourceError
from assembler.expressions import GNU, Expression, parse_expression
from assembler.scanner import Scanner
from isa.arguments import EXTENDS, SHIFTS, SP, ZR, Argument, Float, Imm, Lane, Mem, Name, Reg, Shifted, Vec, VecList
from isa.codec import takes_name
from isa.relocations import MODIFIERS

REGISTERS = {
    **{f"{bank}{number}": Reg(bank, number) for bank in "wxbhsdq" for number in range(31 if bank in "wx" else 32)},
    **{name: Reg("x", number) for name, number in (("ip0", 16), ("ip1", 17), ("fp", 29), ("lr", 30))},
    "sp": Reg("x", SP),
    "xzr": Reg("x", ZR),
    "wsp": Reg("w", SP),
    "wzr": Reg("w", ZR),
}
SHIFT_NAMES = "|".join((*SHIFTS, *EXTENDS, "msl"))

_SHIFT = re.compile(rf",\s*({SHIFT_NAMES})(?![a-z_.$])", re.I)
_VECTOR = re.compile(r"v([12]?[0-9]|3[01])\.([0-9]{0,2}[bhsdq])\b", re.I)
_FLOAT = re.compile(r"[-+]?(?:(?:[0-9]+\.[0-9]*|\.[0-9]+)(?:e[-+]?[0-9]+)?|[0-9]+e[-+]?[0-9]+)(?![\w.])", re.I)
_MODIFIER = re.compile(r":\s*(\w+)\s*:")
_OPERAND_END = re.compile(r"[,\]]|$")
_WHOLE_VECTORS = {"16b": "b", "8b": "b", "8h": "h", "4h": "h", "4s": "s", "2s": "s", "2d": "d", "1d": "d"}


class Hole(NamedTuple):
    """A value that the text alone does not give. `modifier` is `lo12` or the like, `=` for a literal, or empty."""

    expression: Expression
    modifier: str
    column: int


class Operands(NamedTuple):
    arguments: tuple[Argument, ...]
    columns: tuple[int, ...]
    holes: tuple[Hole, ...]


def parse_operands(mnemonic: str, scanner: Scanner, values: Sequence[int] = ()) -> Operands:
    """The holes take `values` in order, or are zero."""
    parser = OperandParser(scanner, values)
    arguments: list[Argument] = []
    columns = []
    while not scanner.at_end and (not arguments or scanner.take(",")):
        columns.append(scanner.position)
        arguments.append(parser.argument(takes_name(mnemonic, len(arguments))))
    scanner.expect_end()
    return Operands(tuple(arguments), tuple(columns), tuple(parser.holes))


class OperandParser:
    def __init__(self, scanner: Scanner, values: Sequence[int] = ()) -> None:
        self.scanner = scanner
        self.values = values
        self.holes: list[Hole] = []

    def argument(self, keyword: bool) -> Argument:
        """With `keyword`, a bare identifier is a name and not a symbol."""
        scanner = self.scanner
        if scanner.at_end:
            raise scanner.expected("an operand")
        if scanner.take("["):
            return self._address()
        if scanner.take("{"):
            return self._list()
        if scanner.take("="):
            return Imm(self._integer("="))
        if scanner.peek(_VECTOR):
            return self._vector_or_lane()
        if register := self._register():
            return self._shifted(register)
        if keyword and (name := scanner.match(GNU.name)):
            return Name(name[0].lower())
        scanner.take("#")
        if number := scanner.match(_FLOAT):
            return Float(float(number[0]))
        return self._shifted(self._immediate())

    def _register(self) -> Reg | None:
        name = self.scanner.peek(GNU.name)
        if name and (register := REGISTERS.get(name[0].lower())):
            self.scanner.move_to(name.end())
            return register
        return None

    def _immediate(self) -> Imm:
        self.scanner.take("#")
        modifier = self.scanner.match(_MODIFIER)
        if modifier and modifier[1].lower() not in MODIFIERS:
            raise SourceError(f"the modifier :{modifier[1]}: is not supported", modifier.start())
        return Imm(self._integer(modifier[1].lower() if modifier else ""))

    def _integer(self, modifier: str = "") -> int:
        self.scanner.take("#")
        column = self.scanner.position
        expression = parse_expression(self.scanner)
        if isinstance(expression, int) and not modifier:
            return expression
        self.holes.append(Hole(expression, modifier, column))
        return self.values[len(self.holes) - 1] if self.values else 0

    def _shifted(self, operand: Reg | Imm) -> Reg | Imm | Shifted:
        shift = self.scanner.match(_SHIFT)
        if not shift:
            return operand
        how = shift[1].lower()
        return Shifted(operand, how, None if how in EXTENDS and self.scanner.peek(_OPERAND_END) else self._integer())

    def _address(self) -> Mem:
        scanner = self.scanner
        base = self._register()
        if not base:
            raise scanner.expected("a base register")
        offset = self._shifted(self._register() or self._immediate()) if scanner.take(",") else None
        scanner.expect("]")
        if offset is None and scanner.take(","):
            return Mem(base, self._register() or self._immediate(), "post")
        if offset is not None and scanner.take("!"):
            return Mem(base, offset, "pre")
        return Mem(base, offset)

    def _vector(self) -> Vec:
        vector = self.scanner.require(_VECTOR, "a vector register such as v0.4s")
        return Vec(int(vector[1]), vector[2].lower())

    def _index(self) -> int | None:
        if not self.scanner.take("["):
            return None
        index = self._integer()
        self.scanner.expect("]")
        return index

    def _vector_or_lane(self) -> Vec | Lane:
        vector, index = self._vector(), self._index()
        if index is None:
            return vector
        return Lane(vector.number, _WHOLE_VECTORS.get(vector.arrangement, vector.arrangement), index)

    def _list(self) -> VecList:
        scanner = self.scanner
        first, count = self._vector(), 1
        while (span := scanner.take("-")) or scanner.take(","):
            column = scanner.position
            vector = self._vector()
            reached = (vector.number - first.number) % 32 + 1
            if vector.arrangement != first.arrangement:
                raise SourceError("the registers of a list must have the same arrangement", column)
            if reached < count or (not span and reached != count + 1):
                raise SourceError("the registers of a list must be consecutive", column)
            count = reached
        scanner.expect("}")
        index = self._index()
        element = first.arrangement if index is None else _WHOLE_VECTORS.get(first.arrangement, first.arrangement)
        return VecList(first.number, count, element, index)
