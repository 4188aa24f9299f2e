"""The text of an instruction's operands, to arguments."""

import re
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from assembler.gnu.registers import REGISTERS, Aliases, refuse_scalable, register_hint
from assembler.limits import OPERAND_LIMIT
from assembler.relocations import MODIFIERS
from assembler.text.diagnostics import SourceError
from assembler.text.expressions import GNU, MASK, Expression, parse_expression, signed
from assembler.text.scanner import Scanner
from isa.arguments import EXTENDS, SHIFTS, Argument, Bits, Float, Imm, Lane, Mem, Name, Reg, Shifted, Vec, VecList
from isa.codec import takes_name
from isa.forms import forms_for

SHIFT_NAMES = "|".join((*SHIFTS, *EXTENDS, "msl"))

_SHIFT = re.compile(rf",\s*({SHIFT_NAMES})(?![a-z_.$])", re.I)
_VECTOR = re.compile(r"([^\W\d]\w*)\.([0-9]{0,2}[bhsdq])\b", re.I)
_FLOAT = re.compile(r"[-+]?(?:(?:[0-9]+\.[0-9]*|\.[0-9]+)(?:e[-+]?[0-9]+)?|[0-9]+e[-+]?[0-9]+)(?![\w.])", re.I)
_NOT_DECIMAL = re.compile(r"-?0\w")
_QUALIFIED = re.compile(r"[zp]\w+(?:\.[bhsdq]|/[mz])\b", re.I)
_VECTOR_LENGTHS = re.compile(r",\s*mul\s+vl\b", re.I)
_MODIFIER = re.compile(r":\s*(\w+)\s*:")
_OPERAND_END = re.compile(r"[,\]]|$")
_WHOLE_VECTORS = {"16b": "b", "8b": "b", "8h": "h", "4h": "h", "4s": "s", "2s": "s", "2d": "d", "1d": "d"}


class Hole(NamedTuple):
    """A value that the text alone does not give. `modifier` is `lo12` or the like, `=` for a literal, or empty.

    Once bound, `=` marks any value that is an address even if it turns out to be a plain number.
    """

    expression: Expression
    modifier: str
    column: int


class Operands(NamedTuple):
    arguments: tuple[Argument, ...]
    columns: tuple[int, ...]
    holes: tuple[Hole, ...]


@cache
def takes_label(mnemonic: str, index: int) -> bool:
    forms = forms_for(mnemonic)
    return any(index < len(form.operands) and "label" in form.operands[index].kinds(form.shape) for form in forms)


def parse_operands(mnemonic: str, scanner: Scanner, aliases: Aliases, values: Sequence[int] = ()) -> Operands:
    """The holes take `values` in order, or are zero."""
    parser = OperandParser(scanner, aliases, values)
    arguments: list[Argument] = []
    columns = []
    while not scanner.at_end and (not arguments or scanner.take(",")):
        columns.append(scanner.position)
        index = len(arguments)
        if index == OPERAND_LIMIT:
            raise SourceError("no instruction takes this many operands", scanner.position)
        if takes_label(mnemonic, index) and scanner.peek(GNU.name):  # A C function may be named s1 or fp.
            arguments.append(parser.immediate())
        else:
            arguments.append(parser.argument(takes_name(mnemonic, index)))
    scanner.expect_end()
    return Operands(tuple(arguments), tuple(columns), tuple(parser.holes))


class OperandParser:
    def __init__(self, scanner: Scanner, aliases: Aliases, values: Sequence[int] = ()) -> None:
        self.aliases = aliases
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
        if vector := self._optional_vector():
            return self._vector_or_lane(vector)
        if keyword and (name := scanner.match(GNU.name)):  # Before registers, since an alias may be named lo or hi.
            return REGISTERS.get(name[0].lower()) or Name(name[0].lower())
        if register := self._register():
            return self._shifted(register)
        scanner.take("#")
        if number := scanner.match(_FLOAT):
            return Float(float(number[0]))
        return self._shifted(self.immediate())

    def _register(self, banks: str = "wxbhsdq") -> Reg | None:
        name = self.scanner.peek(GNU.name)
        if name and (register := self.aliases.register(name[0])) and register.bank in banks:
            self.scanner.move_to(name.end())
            return register
        return None

    def immediate(self) -> Imm:
        self.scanner.take("#")
        modifier = self.scanner.match(_MODIFIER)
        if modifier and modifier[1].lower() not in MODIFIERS:
            raise SourceError(f"the modifier :{modifier[1]}: is not supported", modifier.start())
        kind = Bits if self.scanner.peek(_NOT_DECIMAL) else Imm
        return kind(self._integer(modifier[1].lower() if modifier else ""))

    def _integer(self, modifier: str = "") -> int:
        self.scanner.take("#")
        column = self.scanner.position
        expression = parse_expression(self.scanner)
        if isinstance(expression, int) and not modifier:
            return signed(expression) if expression <= MASK else expression  # gcc writes -2 as 0xfffffffffffffffe.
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
            self._optional_vector()  # Names SVE, if that is the cause.
            name = scanner.peek(GNU.name)
            raise SourceError(
                scanner.expected("a base register").cause, scanner.position, name and register_hint(name[0])
            )
        # Only an integer register can be an offset, so a symbol may be named d1.
        offset = self._shifted(self._register("wx") or self.immediate()) if scanner.take(",") else None
        if scanner.peek(_VECTOR_LENGTHS):
            raise SourceError("'mul vl' belongs to SVE and SME, which are out of scope", scanner.position)
        scanner.expect("]")
        if offset is None and scanner.take(","):
            return Mem(base, self._register("wx") or self.immediate(), "post")
        if offset is not None and scanner.take("!"):
            return Mem(base, offset, "pre")
        return Mem(base, offset)

    def _optional_vector(self) -> Vec | None:
        vector = self.scanner.peek(_VECTOR)
        if vector and (register := self.aliases.register(vector[1])) and register.bank == "v":
            self.scanner.move_to(vector.end())
            return Vec(register.number, vector[2].lower())
        if qualified := self.scanner.peek(_QUALIFIED):
            refuse_scalable(qualified[0], qualified.start())
        return None

    def _vector(self) -> Vec:
        if vector := self._optional_vector():
            return vector
        raise self.scanner.expected("a vector register such as v0.4s")

    def _index(self) -> int | None:
        if not self.scanner.take("["):
            return None
        index = self._integer()
        self.scanner.expect("]")
        return index

    def _vector_or_lane(self, vector: Vec) -> Vec | Lane:
        index = self._index()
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
