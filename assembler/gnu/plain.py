"""Encoding a correct instruction with no symbols quickly. Errors are left to the full path.

A large source has far fewer distinct operands than lines. So each operand's text is parsed once, and encoded once for
each form that it appears in. A word is then the form's fixed bits plus those of its operands.
"""

import re
from collections.abc import Callable
from functools import cache, lru_cache, partial
from itertools import takewhile
from operator import call

from assembler.gnu.operands import SHIFT_NAMES, OperandParser
from assembler.gnu.registers import REGISTERS, Aliases
from assembler.text.diagnostics import SourceError
from assembler.text.scanner import Scanner
from assembler.words import code_of
from common.errors import EncodingError
from isa.arguments import Argument, Bits, Imm, Mem, Name, Rel
from isa.codec import candidates, encode
from isa.forms import Form
from isa.operands.base import Unfit

_UNFIT = -1 << 32  # In place of an operand's bits. It makes the whole sum negative.
_LONGEST = 5000  # A longer statement is not worth splitting, nor keeping in the caches.

# A stray comma is an operand of its own, which does not parse.
_OPERAND = re.compile(rf"\s*+(\[.*|\{{[^}}]*\}}[^,]*|[^,]++(?:,\s*+(?:{SHIFT_NAMES}|mul)\b[^,]*)?|,)(?:,(?!$))?")
_NUMBER = r"#?(-?(?:0x[0-9a-f]{1,15}|[1-9][0-9]{0,17}|0))"
_COMMON_OPERAND = re.compile(
    rf"\.([-+][1-9][0-9]{{0,11}}|\+0)|{_NUMBER}|\[(x[0-9]|x[12][0-9]|sp), ?{_NUMBER}\]"
    r"|(?![zpZP][0-9])([A-Za-z_]\w*)|\.L\w*"
)
_MULTIPLIED_NAME = re.compile(r"[a-z]\w*+\s*+,\s*+mul\b")


def plain_code(statement: str) -> bytes | None:
    """The code of an instruction with no symbols, which is the same wherever it stands."""
    words = statement.split(None, 1)
    if not words or len(statement) > _LONGEST or words[0][0] == "." or not words[0].replace(".", "").isalnum():
        return None
    mnemonic = words[0].lower()
    texts = _OPERAND.findall(words[1].rstrip()) if len(words) > 1 else []
    kinds = tuple(map(_kind, texts))
    if "" in kinds:  # Perhaps it is no instruction, and to look for its name would load SVE's rows.
        return None
    for fixed_bits, encoders in _separable_forms(mnemonic, kinds):
        word: int = sum(map(call, encoders, texts), fixed_bits)
        if word >= 0:
            return word.to_bytes(4, "little")
    return _encode_whole(mnemonic, texts) if candidates(mnemonic, kinds) else None


def _encode_whole(mnemonic: str, texts: list[str]) -> bytes | None:
    try:
        return code_of(encode(mnemonic, [argument for text in texts if (argument := _argument(text))]))
    except EncodingError:
        return None


@lru_cache(maxsize=1 << 12)
def _separable_forms(mnemonic: str, kinds: tuple[str, ...]) -> list[tuple[int, list[Callable[[str], int]]]]:
    """The first form that fits wins, so these stop at one that has to be encoded whole."""
    forms = takewhile(lambda form: form.separable, candidates(mnemonic, kinds))
    return [(form.pattern.value, _operand_encoders(form)) for form in forms]


@cache
def _operand_encoders(form: Form) -> list[Callable[[str], int]]:
    return [lru_cache(maxsize=1 << 12)(partial(_bits, form, index)) for index in range(len(form.operands))]


def _bits(form: Form, index: int, text: str) -> int:
    argument = _argument(text)
    try:
        return form.operand_bits(index, argument) if argument else _UNFIT
    except Unfit:
        return _UNFIT


@lru_cache(maxsize=1 << 15)
def _kind(text: str) -> str:
    """Empty, which no form takes, if the text is not plain."""
    argument = _argument(text)
    return argument.kind if argument else ""


@lru_cache(maxsize=1 << 15)
def _argument(text: str) -> Argument | None:
    """A bare word is taken for a keyword. If it is a symbol, no form fits."""
    if common := _COMMON_OPERAND.fullmatch(text):
        distance, number, base, offset, word = common.groups()
        if base:
            return Mem(REGISTERS[base], Imm(int(offset, 0)))
        if word:
            return REGISTERS.get(word.lower()) or Name(word.lower())
        if number:
            return (Bits if "x" in number else Imm)(int(number, 0))
        return Rel(int(distance)) if distance else None
    parser = OperandParser(Scanner(text), Aliases(), is_scalable=True)
    try:
        argument = parser.argument({"name"} if _MULTIPLIED_NAME.match(text) else ())
    except (SourceError, RecursionError):
        return None
    return argument if parser.scanner.at_end and not parser.holes else None
