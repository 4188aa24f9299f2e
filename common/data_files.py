"""What JSON and TOML files share: UTF-8 text, in whose comments any bytes may stand."""

import io
import re

from common.characters import describe_character, first_oddity
from common.errors import Error

_NOT_TEXT = re.compile("[\0\udc80-\udcff]")


def decode(data: bytes) -> str:
    """Lines end in LF. Bytes that are not UTF-8 are kept, for `require_text` once the comments are gone."""
    return io.TextIOWrapper(io.BytesIO(data), "utf-8-sig", "surrogateescape").read()


def require_text(text: str) -> None:
    if found := _NOT_TEXT.search(text):
        advice = "the file must be UTF-8 text, not Latin-1, UTF-16 or UTF-32"
        raise Error(f"{place_of(text, found.start())}: {describe_character(found[0])}; {advice}")


def place_of(text: str, offset: int) -> str:
    line, column = text.count("\n", 0, offset) + 1, offset - text.rfind("\n", 0, offset)
    return f"line {line}, column {column}"


def oddity_near(text: str, offset: int) -> str:
    """To end a syntax error's message. A wrong quote may come well before the place where a parser stops."""
    before, after = text[:offset].rpartition("\n")[2], text[offset:].partition("\n")[0]
    return first_oddity(after[:1] + before + after, "the line")
