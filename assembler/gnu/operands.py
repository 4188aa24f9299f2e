"""The text of an instruction's operands, to arguments."""

import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

from assembler.gnu.registers import REGISTERS, Aliases, refuse_sme, register_hint, sme_error
from assembler.limits import OPERAND_LIMIT
from assembler.relocations import MODIFIERS
from assembler.text.diagnostics import SourceError
from assembler.text.expressions import GNU, MASK, Expression, parse_expression, signed
from assembler.text.scanner import Scanner
from isa.arguments import (
    ELEMENT_BITS,
    EXTENDS,
    SHIFTS,
    Argument,
    Bits,
    Float,
    Imm,
    Lane,
    Mem,
    Name,
    PReg,
    Reg,
    Shifted,
    Vec,
    VecList,
    ZList,
    ZReg,
)
from isa.codec import kinds_at
from isa.forms import forms_for

SHIFT_NAMES = "|".join((*SHIFTS, *EXTENDS, "msl"))

_SHIFT = re.compile(rf",\s*({SHIFT_NAMES})(?![a-z_.$])", re.I)
_VECTOR = re.compile(r"([^\W\d]\w*)\.([0-9]{0,2}[bhsdq])\b", re.I)
_FLOAT = re.compile(r"[-+]?(?:(?:[0-9]+\.[0-9]*|\.[0-9]+)(?:e[-+]?[0-9]+)?|[0-9]+e[-+]?[0-9]+)(?![\w.])", re.I)
_NOT_DECIMAL = re.compile(r"-?0\w")
_PREDICATION = re.compile(r"/\s*([mz])\b", re.I)
_MULTIPLIER = re.compile(r",\s*mul(?![a-z_.$])", re.I)
_VECTOR_LENGTHS = re.compile(r",\s*mul\s+vl\b", re.I)
_MODIFIER = re.compile(r":\s*(\w+)\s*:")
_OPERAND_END = re.compile(r"[,\]]|$")
_SME_STRIDES = (4, 8)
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


def takes_label(mnemonic: str, index: int) -> bool:
    return "label" in kinds_at(mnemonic, index)


def parse_operands(mnemonic: str, scanner: Scanner, aliases: Aliases, values: Sequence[int] = ()) -> Operands:
    """The holes take `values` in order, or are zero."""
    forms = forms_for(mnemonic)
    parser = OperandParser(scanner, aliases, values, is_scalable=bool(forms) and forms[0].shape.scalable)
    arguments: list[Argument] = []
    columns = []
    while not scanner.at_end and (not arguments or scanner.take(",")):
        columns.append(scanner.position)
        index = len(arguments)
        if index == OPERAND_LIMIT:
            raise SourceError("no instruction takes this many operands", scanner.position)
        kinds = kinds_at(mnemonic, index)
        # A C function may be named s1 or fp.
        if "label" in kinds and not parser.is_scalable and scanner.peek(GNU.name):
            arguments.append(parser.immediate())
        else:
            arguments.append(parser.argument(kinds))
    scanner.expect_end()
    return Operands(tuple(arguments), tuple(columns), tuple(parser.holes))


class OperandParser:
    """As in GNU as, `z0` and `p1` may be symbols wherever a number can stand, unless the instruction `is_scalable`."""

    def __init__(
        self, scanner: Scanner, aliases: Aliases, values: Sequence[int] = (), is_scalable: bool = False
    ) -> None:
        self.aliases = aliases
        self.scanner = scanner
        self.values = values
        self.is_scalable = is_scalable
        self.holes: list[Hole] = []

    def argument(self, kinds: Collection[str]) -> Argument:
        """The `kinds` that its position takes say whether a bare identifier is a keyword, a register or a symbol."""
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
        # A keyword comes before a register that cannot stand here, since an alias may be named lo or hi.
        if ("name" not in kinds or "w" in kinds) and (register := self._register()):
            return self._shifted(register)
        if "name" in kinds and (name := scanner.match(GNU.name)):
            return REGISTERS.get(name[0].lower()) or self._multiplied(Name(name[0].lower()))
        if (self.is_scalable or "#" not in kinds) and (scalable := self._scalable()):
            return scalable
        scanner.take("#")
        if number := scanner.match(_FLOAT):
            return Float(float(number[0]))
        immediate = self._shifted(self.immediate())
        return self._multiplied(immediate) if isinstance(immediate, Imm) else immediate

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

    def _multiplied(self, pattern: Name | Imm) -> Name | Imm | Shifted:
        is_multiplied = self.is_scalable and self.scanner.match(_MULTIPLIER)
        return Shifted(pattern, "mul", self._integer()) if is_multiplied else pattern

    def _shifted(self, operand: Reg | ZReg | Imm) -> Reg | ZReg | Imm | Shifted:
        shift = self.scanner.match(_SHIFT)
        if not shift:
            return operand
        how = shift[1].lower()
        return Shifted(operand, how, None if how in EXTENDS and self.scanner.peek(_OPERAND_END) else self._integer())

    def _address(self) -> Mem:
        scanner = self.scanner
        base = self._register() or self._scalable_vector()
        if not base:
            name = scanner.peek(GNU.name)
            raise SourceError(
                scanner.expected("a base register").cause, scanner.position, name and register_hint(name[0])
            )
        offset = self._offset() if scanner.take(",") else None
        scanner.expect("]")
        if offset is None and scanner.take(","):
            return Mem(base, self._register("wx") or self.immediate(), "post")
        if scanner.take("!"):
            return Mem(base, offset, "pre")
        return Mem(base, offset)

    def _offset(self) -> Reg | ZReg | Imm | Shifted:
        # No other register can be an offset, so a symbol may be named d1.
        if register := self._register("wx") or (self.is_scalable and self._scalable_vector()):
            return self._shifted(register)
        number = self.immediate()
        if self.scanner.match(_VECTOR_LENGTHS):
            return Shifted(number, "mul vl")
        if self.scanner.match(_MULTIPLIER):
            raise self.scanner.expected("vl after mul")
        return self._shifted(number)

    def _scalable(self, banks: str = "zp") -> ZReg | PReg | None:
        scanner = self.scanner
        if not (name := scanner.peek(GNU.name)):
            return None
        stem, dot, element = name[0].partition(".")
        if not (register := self.aliases.register(stem)):
            refuse_sme(name[0], name.start())
            if self.is_scalable and _PREDICATION.match(scanner.text, name.end()) and (hint := register_hint(name[0])):
                raise SourceError(f"'{stem}' is not a predicate", name.start(), hint)
        if not register or register.bank not in banks:
            return None
        if dot and (element := element.lower()) not in ELEMENT_BITS:
            raise SourceError(f"the element of {stem} must be .b, .h, .s, .d or .q, with no count", name.start())
        scanner.move_to(name.end())
        self.is_scalable = True
        if register.bank == "z":
            return ZReg(register.number, element, self._index())
        if scanner.take("["):
            raise sme_error("a predicate with an index", name.start())
        predication = not dot and scanner.match(_PREDICATION)
        if not dot and not predication and scanner.take("/"):
            raise scanner.expected(f"m, to merge, or z, to zero, after '{stem}/'")
        return PReg(register.number, f"/{predication[1].lower()}" if predication else dot + element)

    def _scalable_vector(self) -> ZReg | None:
        """For a list or an address, where it has an element and no index."""
        column, vector = self.scanner.position, self._scalable("z")
        if isinstance(vector, ZReg) and (not vector.element or vector.index is not None):
            raise SourceError(f"expected a vector such as z{vector.number}.s, not '{vector}'", column)
        return vector if isinstance(vector, ZReg) else None

    def _optional_vector(self) -> Vec | None:
        vector = self.scanner.peek(_VECTOR)
        if vector and (register := self.aliases.register(vector[1])) and register.bank == "v":
            self.scanner.move_to(vector.end())
            return Vec(register.number, vector[2].lower())
        return None

    def _listed(self) -> tuple[str, int, str]:
        """A list's next register: its bank, number and arrangement."""
        if vector := self._optional_vector():
            return "v", vector.number, vector.arrangement
        if scalable := self._scalable_vector():
            return "z", scalable.number, scalable.element
        column = self.scanner.position
        if self._scalable("p"):
            raise sme_error("a list of predicates", column)
        raise self.scanner.expected(f"a vector register such as {'z0.s' if self.is_scalable else 'v0.4s'}")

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

    def _list(self) -> VecList | ZList:
        scanner = self.scanner
        (bank, first, arrangement), count = self._listed(), 1
        while (span := scanner.take("-")) or scanner.take(","):
            column = scanner.position
            next_bank, number, next_arrangement = self._listed()
            reached = (number - first) % 32 + 1
            if (next_bank, next_arrangement) != (bank, arrangement):
                raise SourceError("the registers of a list must have the same arrangement", column)
            if bank == "z" and not span and count == 1 and number - first in _SME_STRIDES:
                raise sme_error("a list of registers that are not consecutive", column)
            if reached < count or (not span and reached != count + 1):
                raise SourceError("the registers of a list must be consecutive", column)
            count = reached
        scanner.expect("}")
        if bank == "z":
            return ZList(first, count, arrangement)
        index = self._index()
        element = arrangement if index is None else _WHOLE_VECTORS.get(arrangement, arrangement)
        return VecList(first, count, element, index)
