"""What JSON and TOML files share: UTF-8 text, in whose comments any bytes may stand."""

import codecs
import re

from common.characters import describe_character, first_oddity
from common.errors import Error

_WIDE_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)
_WIDE_ASCII = re.compile(rb"\0{0,3}(?:[^\0]\0{1,3}){2}")
_ESCAPED_BYTE = re.compile("[\udc80-\udcff]")


def decode(data: bytes) -> str:
    """Keeps the bytes that are not UTF-8, for `require_utf8` once the comments are gone. Lines end in LF."""
    if data.startswith(_WIDE_MARKS) or _WIDE_ASCII.match(data):
        raise Error("it is UTF-16 or UTF-32, not UTF-8; it must be UTF-8 text")
    return data.decode("utf-8-sig", "surrogateescape").replace("\r\n", "\n").replace("\r", "\n")


def require_utf8(text: str) -> None:
    if not text.isascii() and (byte := _ESCAPED_BYTE.search(text)):
        raise Error(f"{place_of(text, byte.start())}: {describe_character(byte[0])}; it must be UTF-8 text")


def blanked(text: str) -> str:
    """Spaces in place of `text`, so that what follows keeps its line and column."""
    return "\n" * text.count("\n") + " " * len(text.rpartition("\n")[2])


def place_of(text: str, offset: int) -> str:
    line, column = text.count("\n", 0, offset) + 1, offset - text.rfind("\n", 0, offset)
    return f"line {line}, column {column}"


def oddity_near(text: str, offset: int) -> str:
    """To end a syntax error's message. A wrong quote may come well before the place where a parser stops."""
    before, after = text[:offset].rpartition("\n")[2], text[offset:].partition("\n")[0]
    return first_oddity(after[:1] + before + after, "the line")
