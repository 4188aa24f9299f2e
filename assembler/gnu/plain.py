"""The fast paths, for correct instructions with no symbol or one bare target. Errors are left to the full path."""

import re
import struct
from functools import lru_cache
from typing import NamedTuple

from assembler.diagnostics import SourceError
from assembler.gnu.operands import SHIFT_NAMES, OperandParser
from assembler.gnu.registers import REGISTERS, Aliases
from assembler.scanner import Scanner
from isa.arguments import Argument, Imm, Mem, Rel
from isa.codec import encode, takes_name
from isa.errors import EncodingError

_OPERAND = re.compile(rf"\s*(\[.*|\{{[^}}]*\}}[^,]*|[^,]*(?:,\s*(?:{SHIFT_NAMES})\b[^,]*)?)(?:,|$)")
_NUMBER = r"#?(-?(?:0x[0-9a-f]{1,15}|[1-9][0-9]{0,17}|0))"
_COMMON_OPERAND = re.compile(
    rf"\.([-+][1-9][0-9]{{0,11}}|\+0)|{_NUMBER}|\[(x[0-9]|x[12][0-9]|sp), ?{_NUMBER}\]|(\.L)\w*"
)
_WITH_TARGET = re.compile(r"(\s*+[a-z][\w.]*+\s++(?:[^,]*+,\s*+){0,2})(\.?[A-Za-z_][\w.$]*+)\s*")


class Jump(NamedTuple):
    """A branch, or another instruction that ends in a label. `code` has a distance of zero."""

    code: bytes
    target: str
    column: int


def code_of(words: tuple[int, ...]) -> bytes:
    return words[0].to_bytes(4, "little") if len(words) == 1 else struct.pack(f"<{len(words)}I", *words)


def plain_code(statement: str) -> bytes | None:
    """The code of an instruction with no symbols, which is the same wherever it stands."""
    words = statement.split(None, 1)
    if not words or words[0][0] == "." or words[0][-1] == ":":
        return None
    mnemonic = words[0].lower()
    arguments = []
    if len(words) > 1:
        text = words[1].rstrip()
        if text[-1] == ",":
            return None
        for index, operand in enumerate(_OPERAND.findall(text)[:-1]):
            argument = REGISTERS.get(operand) or _plain_argument(operand, takes_name(mnemonic, index))
            if argument is None:
                return None
            arguments.append(argument)
    try:
        return code_of(encode(mnemonic, arguments))
    except EncodingError:
        return None


def plain_jump(statement: str) -> Jump | None:
    found = _WITH_TARGET.fullmatch(statement)
    code = found and _code_before_target(found[1])
    return Jump(code, found[2], found.start(2)) if found and code else None


@lru_cache(maxsize=1 << 12)
def _code_before_target(start: str) -> bytes | None:
    code = plain_code(start + ".+0")
    return code if code and len(code) == 4 else None


@lru_cache(maxsize=1 << 16)
def _plain_argument(text: str, keyword: bool) -> Argument | None:
    if common := _COMMON_OPERAND.fullmatch(text):
        distance, number, base, offset, label = common.groups()
        if base:
            return Mem(REGISTERS[base], Imm(int(offset, 0)))
        return None if label else Rel(int(distance)) if distance else Imm(int(number, 0))
    parser = OperandParser(Scanner(text), Aliases())
    try:
        argument = parser.argument(keyword)
    except (SourceError, RecursionError):
        return None
    return argument if parser.scanner.at_end and not parser.holes else None
