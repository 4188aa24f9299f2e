"""Users' text in our messages: characters that only look like ASCII, and ones that would drive a terminal."""

import re
import unicodedata

# What word processors and PDFs put in place of each ASCII character.
_LOOKALIKES = {
    '"': "\u201c\u201d\u201e\u2033",
    "'": "\u2018\u2019\u201a\u2032",
    "-": "\u2010\u2011\u2012\u2013\u2014\u2212",
    "*": "\u00d7\u2217\u22c5\u00b7",
    "/": "\u00f7\u2044\u2215",
}
_PLAIN = {lookalike: plain for plain, lookalikes in _LOOKALIKES.items() for lookalike in lookalikes}
_BLANKS = str.maketrans("\f\v\r", "   ")
_ESCAPED_BYTES = range(0xDC80, 0xDD00)  # as errors="surrogateescape" keeps them


def describe_character(character: str) -> str:
    """As in `U+2212 MINUS SIGN (write - instead)`, for a character that is not printable ASCII."""
    code = ord(character)
    if code in _ESCAPED_BYTES:
        return f"the byte {code & 0xFF:#04x}, which is not UTF-8"
    name = f"U+{code:04X} {unicodedata.name(character, '')}".rstrip()
    plain = _PLAIN.get(character) or unicodedata.normalize("NFKC", character)
    if plain == character or not plain.isascii():
        return name
    return f"{name} (write {plain.strip() or 'a space'} instead)"


def as_utf8(text: str) -> str:
    """An argument or a path as it was typed. In an ASCII locale, Python gives its other characters as escaped bytes."""
    return re.sub(
        "[\udc80-\udcff]+", lambda run: run[0].encode(errors="surrogateescape").decode(errors="surrogateescape"), text
    )


def printable(text: str, keep: str = "") -> str:
    """`text` with an escape for each character that a terminal would not show as itself, except those in `keep`."""
    return "".join(each if each.isprintable() or each in keep else _stand_in(each) for each in as_utf8(text))


def masked(text: str) -> str:
    """Like `printable`, for text whose columns must stay put: each such character becomes a space or a `?`."""
    if text.replace("\t", " ").isprintable():
        return text
    return "".join(each if each.isprintable() or each == "\t" else "?" for each in text.translate(_BLANKS))


def _stand_in(character: str) -> str:
    is_space = unicodedata.category(character) == "Zs"
    return " " if is_space else ascii(character)[1:-1]


def is_odd(character: str) -> bool:
    """Whether it is neither printable ASCII nor a letter, and so has no place outside strings and comments."""
    return not (" " <= character <= "~" or character == "\t" or character.isalpha())


def first_oddity(text: str, subject: str = "it") -> str:
    """Words to end a message about `text` with, if it has an odd character."""
    return next((f"; {subject} has {describe_character(each)}" for each in text if is_odd(each)), "")
