"""Bit patterns: the Arm manual's encoding diagrams, written from bit 31 down.

| Token | Stands for |
|---|---|
| `0011` | Fixed bits |
| `(11111)` | Bits that are written so, and ignored on decoding |
| `d`, `n`, `m` | A register's number: a lone lower-case letter is a field of five bits |
| `sf`, `Q` | Any other bare name is a field of one bit |
| `imm12`, `size:2` | A field of that many bits |
| `; imm21=immhi:immlo` | After the diagram, a split field and its parts, highest first. Operands see the whole. |
"""

from functools import cache
from typing import NamedTuple


class Field(NamedTuple):
    name: str
    mask: int  # Its largest value.


class Part(NamedTuple):
    """The bits of `mask << shift` in the word are the bits of `mask << low` in the field `name`."""

    name: str
    shift: int
    mask: int
    low: int = 0


class Pattern(NamedTuple):
    mask: int  # The bits that decide whether a word matches.
    value: int
    parts: tuple[Part, ...]

    @property
    def fields(self) -> list[Field]:
        return [Field(name, mask) for name, mask in self.unpack(-1).items()]

    def pinned(self, pins: dict[str, int]) -> "Pattern":
        """This pattern, with those of `pins` that it names turned into fixed bits."""
        mask, value, parts = self.mask, self.value, []
        for part in self.parts:
            if part.name in pins:
                mask |= part.mask << part.shift
                value |= (pins[part.name] >> part.low & part.mask) << part.shift
            else:
                parts.append(part)
        return Pattern(mask, value, tuple(parts))

    def matches(self, word: int) -> bool:
        return not (word ^ self.value) & self.mask

    def pack(self, fields: dict[str, int]) -> int:
        word = self.value
        for name, shift, mask, low in self.parts:
            word |= (fields[name] >> low & mask) << shift
        return word

    def unpack(self, word: int) -> dict[str, int]:
        fields: dict[str, int] = {}
        for name, shift, mask, low in self.parts:
            fields[name] = fields.get(name, 0) | (word >> shift & mask) << low
        return fields


@cache
def parse_field(token: str) -> tuple[str, int]:
    """A field's name and width."""
    name, _, width = token.partition(":")
    if digits := width or name[len(name.rstrip("0123456789")) :]:
        return name, int(digits)
    return name, 5 if len(name) == 1 and name.islower() else 1


@cache  # The first decoding parses every row, and most of their tokens are the same and in the same place.
def _parse_token(token: str, before: int) -> tuple[int, int, int, Part | None]:
    """For a token that follows `before` bits: its width, the bits that it checks, their value, and any field."""
    if token[0] in "01(":
        digits = token.strip("()")
        width = len(digits)
        checked = 0 if token[0] == "(" else (1 << width) - 1
        return width, checked << 32 >> before + width, int(digits, 2) << 32 >> before + width, None
    name, width = parse_field(token)
    return width, 0, 0, Part(name, 32 - before - width, (1 << width) - 1)


def parse_pattern(text: str) -> Pattern:
    diagram, *splits = text.split(";")
    mask = value = length = 0
    parts = []
    for token in diagram.split():
        width, checked, bits, part = _parse_token(token, length)
        mask, value, length = mask | checked, value | bits, length + width
        if part:
            parts.append(part)
    if length != 32:
        raise ValueError(f"'{text}' has {length} bits, not 32")
    for split in splits:
        _join(parts, split.strip())
    return Pattern(mask, value, tuple(parts))


def _join(parts: list[Part], split: str) -> None:
    """Makes the fields on the right of `whole=high:low` into parts of the one on the left."""
    whole, _, members = split.partition("=")
    names, low = [part.name for part in parts], 0
    for member in reversed(members.split(":")):
        if member not in names:
            raise ValueError(f"'{split}' names '{member}', which is not in the diagram")
        index = names.index(member)
        parts[index] = parts[index]._replace(name=whole, low=low)
        low += parts[index].mask.bit_length()
