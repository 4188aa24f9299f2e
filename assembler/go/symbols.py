"""Operands relative to Go's pseudo-registers: SB for symbols, FP for arguments and SP for locals."""

import re
from typing import NamedTuple

from assembler.go.operands import parse_constant
from assembler.go.preprocessor import NAME
from assembler.text.diagnostics import SourceError
from assembler.text.scanner import Scanner
from common.image import GoABI

PRIVATE = "<>"  # Ends the name of a symbol that only its own file sees.

_SYMBOLIC = re.compile(
    rf"(?P<address>\$\s*)?(?P<name>{NAME.pattern})(?P<tag><>|<ABI0>|<ABIInternal>)?"
    r"(?=\s*(?:[-+][^,;]*?)?\(\s*(?P<base>SB|FP|SP)\s*\))"
)


class Symbolic(NamedTuple):
    """`·name+8(SB)`, `x+0(FP)` or `t-8(SP)`: what lies there, or after a `$` its address."""

    name: str
    offset: int
    base: str = "SB"
    is_address: bool = False
    abi: GoABI = "ABI0"


def parse_symbolic(scanner: Scanner) -> Symbolic | None:
    found = scanner.match(_SYMBOLIC)
    if not found:
        return None
    offset = 0 if scanner.text.startswith("(", scanner.position) else parse_constant(scanner)
    for token in ("(", found["base"], ")"):
        scanner.expect(token)
    name = found["name"].removeprefix("·").replace("·", ".").replace("\N{DIVISION SLASH}", "/")
    name += PRIVATE if found["tag"] == PRIVATE else ""
    operand = Symbolic(name, offset, found["base"], bool(found["address"]))
    return operand._replace(abi="ABIInternal") if found["tag"] == "<ABIInternal>" else operand


def parse_symbol(scanner: Scanner, may_have_offset: bool = False) -> Symbolic:
    """The symbol that a directive defines."""
    column, missing = scanner.position, scanner.expected("a symbol, like ·name(SB)")
    symbol = parse_symbolic(scanner)
    if symbol is None or symbol.base != "SB" or symbol.is_address:
        raise missing
    if symbol.offset and not may_have_offset:
        raise SourceError("the name cannot have an offset here", column)
    return symbol
