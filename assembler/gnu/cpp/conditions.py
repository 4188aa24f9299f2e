"""The expression of an #if, in C's arithmetic on 64-bit numbers that are signed or unsigned."""

import operator
import re
from collections.abc import Callable, Container
from typing import NamedTuple

from assembler.gnu.cpp.tokens import NAME, Token, spell
from assembler.limits import NESTING_LIMIT
from assembler.text.diagnostics import LimitError, SourceError
from assembler.text.expressions import MASK, quotient, signed

INCLUDE_TESTS = ("__has_include", "__has_include_next")

_LEVELS = (",", "?", "||", "&&", "|", "^", "&", "== !=", "< > <= >=", "<< >>", "+ -", "* / %")
_RANKS = {sign: rank for rank, signs in enumerate(_LEVELS, 1) for sign in signs.split()}
_COMPARISONS = {"==": operator.eq, "!=": operator.ne, "<": operator.lt, ">": operator.gt}
_COMPARISONS |= {"<=": operator.le, ">=": operator.ge}
_ARITHMETIC: dict[str, Callable[[int, int], int]] = {
    **{"+": operator.add, "-": operator.sub, "*": operator.mul, "/": quotient},
    **{"%": lambda a, b: a - b * quotient(a, b), "&": operator.and_, "|": operator.or_, "^": operator.xor},
}
_INTEGER = re.compile(r"(?:0x([0-9a-f]+)|0b([01]+)|(0[0-7]*)|([1-9][0-9]{0,63}))(?:ul{0,2}|l{0,2}u?)", re.I)
_CHARACTER = re.compile(r"(L?)'((?:[^'\\]|\\.)+)'")
_UNIT = re.compile(r"\\([0-7]{1,3})|\\x([0-9a-fA-F]+)|\\([^xuU])|([^\\])|(.)")
_ESCAPES = dict(zip("abeEfnrtv", "\a\b\x1b\x1b\f\n\r\t\v", strict=True))


class _Number(NamedTuple):
    value: int
    is_unsigned: bool = False


def _number(value: int, is_unsigned: bool) -> _Number:
    return _Number(value & MASK if is_unsigned else signed(value), is_unsigned)


def _invalid(why: str) -> SourceError:
    return SourceError(f"this condition is not a valid integer expression: {why}")


def protect_headers(tokens: list[Token]) -> list[Token]:
    """The words in `__has_include(<linux/a.h>)` are not macros."""
    result: list[Token] = []
    in_header = False
    for token in tokens:
        opens = token.text == "<" and len(result) > 1 and result[-2].text in INCLUDE_TESTS
        in_header = opens or (in_header and token.text != ">")
        result.append(token._replace(is_final=True) if in_header else token)
    return result


class Condition:
    def __init__(self, tokens: list[Token], macros: Container[str], has_include: Callable[[str, bool], bool]) -> None:
        """`tokens` are expanded. `has_include` takes a header's name, and whether the test is __has_include_next."""
        self._pending = [token for token in reversed(tokens) if token.text]
        self._macros = macros
        self._has_include = has_include

    def holds(self) -> bool:
        result = self._expression(0, True, 0)
        if self._pending:
            raise _invalid(f"expected an operator, found '{self._next}'")
        return bool(result.value)

    @property
    def _next(self) -> str:
        return self._pending[-1].text if self._pending else ""

    def _take(self) -> Token:
        if not self._pending:
            raise _invalid("it stops short")
        return self._pending.pop()

    def _expect(self, text: str) -> None:
        if (found := self._take().text) != text:
            raise _invalid(f"expected '{text}', found '{found}'")

    def _expression(self, rank: int, is_used: bool, depth: int) -> _Number:
        """Its operators all outrank `rank`. One whose value is not used may divide by zero."""
        left = self._operand(is_used, depth)
        while _RANKS.get(self._next, 0) > rank:
            sign, is_true = self._take().text, bool(left.value)
            if sign == "?":
                first = self._expression(0, is_used and is_true, depth + 1)
                self._expect(":")
                second = self._expression(_RANKS[","], is_used and not is_true, depth + 1)
                left = _number((first if is_true else second).value, first.is_unsigned or second.is_unsigned)
            else:
                is_decided = sign == ("||" if is_true else "&&")
                right = self._expression(_RANKS[sign], is_used and not is_decided, depth)
                left = _binary(sign, left, right, is_used)
        return left

    def _operand(self, is_used: bool, depth: int) -> _Number:
        if depth > NESTING_LIMIT:
            raise LimitError(f"the expression nests deeper than the limit of {NESTING_LIMIT}")
        text = self._take().text
        if text == "(":
            inner = self._expression(0, is_used, depth + 1)
            self._expect(")")
            return inner
        if text in ("+", "-", "~", "!"):
            value, is_unsigned = self._operand(is_used, depth + 1)
            if text == "!":
                return _Number(not value)
            return _number({"+": value, "-": -value, "~": ~value}[text], is_unsigned)
        if text == "defined":
            return _Number(self._is_defined())
        if text in INCLUDE_TESTS:
            return _Number(self._has_include(self._header(), text == INCLUDE_TESTS[1]))
        if not NAME.fullmatch(text):
            return _literal(text)
        if self._next == "(":
            raise _invalid(f"'{text}' is not a macro with parameters")
        return _Number(0)

    def _is_defined(self) -> bool:
        opening = self._next == "(" and self._take()
        if not NAME.fullmatch(name := self._take().text):
            raise _invalid("'defined' takes a name")
        if opening:
            self._expect(")")
        return name in self._macros

    def _header(self) -> str:
        self._expect("(")
        tokens = [self._take()]
        while tokens[0].text == "<" and tokens[-1].text != ">":
            tokens.append(self._take())
        self._expect(")")
        return spell(tokens)


def _binary(sign: str, left: _Number, right: _Number, is_used: bool) -> _Number:
    if sign == ",":
        return right
    if sign in ("&&", "||"):
        return _Number((all if sign == "&&" else any)((left.value, right.value)))
    if sign in ("<<", ">>"):
        count = min(abs(right.value), 64)
        goes_left = (sign == "<<") == (right.value >= 0)
        return _number(left.value << count if goes_left else left.value >> count, left.is_unsigned)
    is_unsigned = left.is_unsigned or right.is_unsigned
    a, b = _number(left.value, is_unsigned).value, _number(right.value, is_unsigned).value
    if sign in _COMPARISONS:
        return _Number(_COMPARISONS[sign](a, b))
    if sign in ("/", "%") and not b:
        if is_used:
            raise SourceError("division by zero")
        return left
    return _number(_ARITHMETIC[sign](a, b), is_unsigned)


def _literal(text: str) -> _Number:
    if character := _CHARACTER.fullmatch(text):
        return _character(character[2], bool(character[1]))
    digits = _INTEGER.fullmatch(text)
    if not digits or not digits.lastindex:
        raise _invalid(f"expected an integer, found '{text}'")
    value = int(digits[digits.lastindex], (16, 2, 8, 10)[digits.lastindex - 1])
    if value > MASK:
        raise SourceError(f"{text} does not fit in 64 bits")
    return _Number(value, "u" in text.lower() or value > MASK >> 1)


def _character(text: str, is_wide: bool) -> _Number:
    """On Arm, char and wchar_t are unsigned. Several characters make an int."""
    codes = []
    for octal, hexadecimal, escaped, plain, wrong in _UNIT.findall(text):
        if wrong or not text.isascii():
            raise _invalid("a character constant takes ASCII characters, and octal or hex escapes")
        is_code = octal or hexadecimal
        codes.append(int(is_code, 8 if octal else 16) if is_code else ord(plain or _ESCAPES.get(escaped, escaped)))
    if is_wide or len(codes) == 1:
        return _Number(codes[-1] & (0xFFFFFFFF if is_wide else 0xFF), True)
    return _Number(int.from_bytes(bytes(code & 0xFF for code in codes[-4:]).rjust(4, b"\0"), signed=True))
