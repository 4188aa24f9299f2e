"""Integers, characters and strings, which Go's assembler spells as Go does."""

import re
from contextlib import suppress

from assembler.text.diagnostics import SourceError
from assembler.text.expressions import invalid_integer
from assembler.text.scanner import Scanner

_NUMBER = re.compile(r"[0-9][\w.]*")
_OLD_OCTAL = re.compile(r"^0(?=[0-9_])")
_RUNE = re.compile(r"'((?:[^'\\]|\\.){1,10})'")
_LONGEST_NUMBER = 200
_ESCAPE = re.compile(rb"\\(?:x([0-9a-fA-F]{2})|([0-3][0-7]{2})|(u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8})|(.))")
_CONTROLS = dict(zip(b"abfnrtv\\\"'", b"\a\b\f\n\r\t\v\\\"'", strict=True))


def integer_literal(scanner: Scanner) -> int | None:
    if number := scanner.match(_NUMBER):
        return _number(number[0], number.start())
    if rune := scanner.match(_RUNE):
        return _rune(rune[1], rune.start())
    return None


def _number(text: str, column: int) -> int:
    if text.isascii() and len(text) <= _LONGEST_NUMBER:
        with suppress(ValueError):
            return int(_OLD_OCTAL.sub("0o", text), 0)
    raise invalid_integer(text, column)


def _rune(text: str, column: int) -> int:
    data = string_bytes(text, column)
    if len(data) == 1:
        return data[0]
    if len(character := data.decode(errors="replace")) != 1:
        raise SourceError("single quotes hold one character", column)
    return ord(character)


def string_bytes(text: str, column: int) -> bytes:
    """`text` is what stands between the quotes."""
    return _ESCAPE.sub(lambda found: _escaped(found, column), text.encode(errors="surrogateescape"))


def _escaped(escape: re.Match[bytes], column: int) -> bytes:
    """Go's escapes, unlike C's, have a fixed number of digits."""
    hexadecimal, octal, code_point, letter = escape.groups()
    if hexadecimal or octal:
        return bytes([int(hexadecimal, 16) if hexadecimal else int(octal, 8)])
    if code_point and int(code_point[1:], 16) <= 0x10FFFF:
        return chr(int(code_point[1:], 16)).encode(errors="replace")
    if letter and letter[0] in _CONTROLS:
        return bytes([_CONTROLS[letter[0]]])
    raise SourceError(f"the string has an unknown escape, {escape[0].decode(errors='replace')}", column)
