"""Bit patterns, written from bit 31 down as in the Arm manual: `sf 0011010110 m 000011 n d`.

A token is fixed bits, bits in parentheses that should be so but are ignored on decoding, or a field. A field's width
is the number that ends its name (`imm12`), or is given here.
"""

from functools import cache
from typing import NamedTuple

# fmt: off
FIELD_WIDTHS = {
    "d": 5, "n": 5, "m": 5, "a": 5, "s": 5, "t": 5, "u": 5,
    "sf": 1, "sh": 1, "N": 1, "S": 1, "Q": 1, "H": 1, "L": 1, "M": 1, "sz": 1, "pre": 1, "scalar": 1, "to_w": 1,
    "not_half": 1,
    "size": 2, "wide": 2, "ftype": 2, "shift": 2, "hw": 2, "immlo": 2, "same_sz": 2, "same_op": 2, "lane_sz": 2,
    "A": 1, "R": 1,
    "option": 3, "abc": 3, "cond": 4, "nzcv": 4, "defgh": 5,
    "immr": 6, "imms": 6, "scale": 6, "misc_sz": 6, "immhi": 19,
}
# fmt: on


class Field(NamedTuple):
    name: str
    shift: int
    mask: int


class Pattern(NamedTuple):
    mask: int  # The bits that decide whether a word matches.
    value: int
    fields: tuple[Field, ...]

    def pinned(self, pins: dict[str, int]) -> "Pattern":
        """This pattern, with those of `pins` that it names turned into fixed bits."""
        mask, value = self.mask, self.value
        for name, shift, field_mask in self.fields:
            if name in pins:
                mask |= field_mask << shift
                value |= (pins[name] & field_mask) << shift
        return Pattern(mask, value, tuple(field for field in self.fields if field.name not in pins))

    def matches(self, word: int) -> bool:
        return not (word ^ self.value) & self.mask

    def pack(self, fields: dict[str, int]) -> int:
        word = self.value
        for name, shift, mask in self.fields:
            word |= (fields[name] & mask) << shift
        return word

    def unpack(self, word: int) -> dict[str, int]:
        return {name: word >> shift & mask for name, shift, mask in self.fields}


@cache
def field_width(name: str) -> int:
    return FIELD_WIDTHS.get(name) or int(name[len(name.rstrip("0123456789")) :])


def parse_pattern(text: str) -> Pattern:
    mask = value = 0
    position = 32
    fields = []
    for token in text.split():
        if token[0] in "01":
            position -= len(token)
            mask |= (1 << len(token)) - 1 << position
            value |= int(token, 2) << position
        elif token[0] == "(":
            position -= len(token) - 2
            value |= int(token[1:-1], 2) << position
        else:
            position -= field_width(token)
            fields.append(Field(token, position, (1 << field_width(token)) - 1))
    assert position == 0, f"{text!r} is not 32 bits"
    return Pattern(mask, value, tuple(fields))
