"""Go's operands, from text to arguments."""

import re
from typing import NamedTuple

from assembler.go.literals import integer_literal
from assembler.go.preprocessor import NAME
from assembler.text.diagnostics import SourceError
from assembler.text.expressions import Grammar, Identifier, parse_expression, signed, substitute
from assembler.text.scanner import Scanner
from isa.arguments import CONDITIONS, EXTENDS, Float, Imm, Lane, Mem, Name, Reg, Shifted, Vec, VecList
from isa.go.arguments import ARRANGEMENTS, KEYWORDS, REGISTERS, SHIFT_OPERATORS, Address, GoArgument, Pair

GO = Grammar(
    dict.fromkeys(("+", "-", "|", "^"), 1) | dict.fromkeys(("*", "/", "%", "<<", ">>", "&"), 2), NAME, integer_literal
)
_TIGHTEST = max(GO.ranks.values())

_CONDITIONS = {name.upper(): name for name in CONDITIONS} | {"HS": "cs", "LO": "cc"}
_SHIFTS = {sign: how for how, sign in SHIFT_OPERATORS.items()}
_REGISTER_HINTS = {"R18": "R18_PLATFORM", "R28": "g", "R31": "ZR or RSP", "SP": "RSP"}

_SHIFT = re.compile("|".join(_SHIFTS))
_EXTEND = re.compile(rf"\.({'|'.join(EXTENDS).upper()})\b")
_REGISTER_LIKE = re.compile(r"[RFV][0-9]+|SP")
_BASE = re.compile(r"\(\s*(?:[RF][0-9]+|R18_PLATFORM|RSP|ZR|LR|g)\s*\)")
_PAIR = re.compile(r"\(\s*(?=\w+\s*,)")
_ARRANGEMENT = re.compile(r"\.(\w+)")
_UNIT_SCALE = re.compile(r"\*\s*1\b")
_PC = re.compile(r"\(\s*PC\s*\)")
_DECIMAL = r"[-+]?(?:(?:[0-9]+\.[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?|[0-9]+[eE][-+]?[0-9]+)"
_FLOAT = re.compile(rf"({_DECIMAL})|(-?)\(\s*({_DECIMAL})\s*\)")


class Label(NamedTuple):
    name: str


class RelativeTarget(NamedTuple):
    """`2(PC)`, which counts statements and not words."""

    statements: int


Operand = GoArgument | Label | RelativeTarget


def parse_operand(scanner: Scanner) -> Operand:
    if scanner.take("$"):
        return _immediate(scanner)
    if scanner.take("["):
        return _list(scanner)
    if scanner.match(_PAIR):
        return _pair(scanner)
    if name := scanner.peek(NAME):
        return _named(scanner, name[0])
    offset = 0 if scanner.peek(_BASE) or scanner.peek(_PC) else parse_constant(scanner)
    if scanner.match(_PC):
        return RelativeTarget(offset)
    if not scanner.text.startswith("(", scanner.position):
        raise SourceError("expected a base register after this offset", scanner.position, "a constant starts with $")
    return _memory(scanner, offset)


def parse_constant(scanner: Scanner, rank: int = 0) -> int:
    column = scanner.position
    value = substitute(parse_expression(scanner, GO, rank), _undefined)
    if not isinstance(value, int) or value.bit_length() > 64:
        raise SourceError("the constant does not fit in 64 bits", column)
    return signed(value)


def _undefined(variable: Identifier) -> int:
    hint = 'flags such as NOSPLIT need #include "textflag.h"' if variable.name.startswith("NO") else None
    raise SourceError(f"'{variable.name}' is not a defined constant", variable.column, hint)


def _immediate(scanner: Scanner) -> Imm | Float | Address:
    if number := scanner.match(_FLOAT):
        return Float(-float(number[3]) if number[2] else float(number[1] or number[3]))
    value = Imm(0 if scanner.peek(_BASE) else parse_constant(scanner))
    return Address(_base(scanner), value) if scanner.peek(_BASE) else value


def _named(scanner: Scanner, name: str) -> Operand:
    if name in REGISTERS and REGISTERS[name].bank == "v":
        return _vector(scanner)
    if name in REGISTERS or _REGISTER_LIKE.fullmatch(name):
        return _modified_register(scanner)
    scanner.match(NAME)
    if _is_keyword(name):
        return Name(_CONDITIONS.get(name, name.lower()))
    return Label(name)


def _is_keyword(name: str) -> bool:
    return name in _CONDITIONS or any(words.fullmatch(name) for words in KEYWORDS)


def _register(scanner: Scanner) -> Reg:
    name = scanner.require(NAME, "a register")
    if name[0] not in REGISTERS:
        raise SourceError(f"'{name[0]}' is not a register", name.start(), register_hint(name[0]))
    return REGISTERS[name[0]]


def register_hint(name: str) -> str | None:
    """Go's name for a register that is written as in GNU syntax, or in the wrong case."""
    meant = re.sub(r"^[XW](?=[0-9])", "R", re.sub(r"^[XW](?=ZR)", "", name.upper()))
    meant = _REGISTER_HINTS.get(meant) or (meant if meant in REGISTERS else "")
    return f"Go spells it {meant}" if meant else None


def _pair(scanner: Scanner) -> Pair:
    first = _register(scanner)
    scanner.expect(",")
    second = _register(scanner)
    scanner.expect(")")
    return Pair(first, second)


def _vector(scanner: Scanner) -> Reg | Vec | Lane:
    register = _register(scanner)
    suffix = scanner.match(_ARRANGEMENT) if register.bank == "v" else None
    if suffix is None:
        return register
    if suffix[1] in ARRANGEMENTS:
        return Vec(register.number, ARRANGEMENTS[suffix[1]])
    if suffix[1] not in ("B", "H", "S", "D") or not scanner.take("["):
        hint = f"Go has {' '.join(ARRANGEMENTS)}, and elements like S[1]"
        raise SourceError(f"'{suffix[1]}' is not an arrangement", suffix.start(), hint)
    index = parse_constant(scanner)
    scanner.expect("]")
    return Lane(register.number, suffix[1].lower(), index)


def _list(scanner: Scanner) -> VecList:
    members: list[Vec] = []
    while not members or scanner.take(","):
        column = scanner.position
        member = _vector(scanner)
        if not isinstance(member, Vec):
            raise SourceError("a list holds vectors with an arrangement, like V1.S4", column)
        if members and member != Vec((members[-1].number + 1) % 32, members[-1].arrangement):
            raise SourceError("the registers of a list must be consecutive and have one arrangement", column)
        members.append(member)
    scanner.expect("]")
    return VecList(members[0].number, len(members), members[0].arrangement)


def _modified_register(scanner: Scanner) -> Reg | Shifted:
    column = scanner.position
    register = _register(scanner)
    if extend := scanner.match(_EXTEND):
        amount = parse_constant(scanner, _TIGHTEST) if scanner.take("<<") else 0
        modified = Shifted(register, extend[1].lower(), amount or None)
    elif shift := scanner.match(_SHIFT):
        modified = Shifted(register, _SHIFTS[shift[0]], parse_constant(scanner))
    else:
        return register
    if register.bank != "x":
        raise SourceError("only an integer register can be shifted or extended", column)
    return modified


def _base(scanner: Scanner) -> Reg:
    scanner.expect("(")
    column = scanner.position
    base = _register(scanner)
    if base.bank != "x":
        raise SourceError("the base of an address must be an integer register", column)
    scanner.expect(")")
    return base


def _memory(scanner: Scanner, offset: int) -> Mem:
    base = _base(scanner)
    column = scanner.position
    if not scanner.take("("):
        return Mem(base, Imm(offset))
    index = _modified_register(scanner)
    scanner.match(_UNIT_SCALE)
    scanner.expect(")")
    if offset:
        raise SourceError("an address cannot have both an offset and an index register", column)
    # An explicit shift by zero would set the S bit, which Go leaves clear.
    match index:
        case Shifted(Reg() as register, "lsl", 0):
            return Mem(base, register)
    return Mem(base, index)
