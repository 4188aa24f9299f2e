"""Pointer authentication, with a code of our own. It finds accidents, and is no defence against a program that cheats.

The code is a remainder by 127, plus one. So an unsigned pointer never passes, nor does one with a single wrong bit.
`field` has the bits that hold the code. It is zero on a core without the feature, and then nothing here has any effect.
"""

from collections.abc import Callable

from isa.recorder import Authentication
from isa.registers import SIGNATURE_BITS
from isa.values import Value

IA, IB, DA, DB = 19, 45, 83, 109  # The keys, for instructions and data. They are fixed, so runs repeat.

_LOWEST_BIT, _CODES = 48, 127
_ODD = 0x9E37_79B9_7F4A_7C15  # 2^64 over the golden ratio.


def sign(key: int) -> Callable[[Value, Value, Value], Value]:
    """Signing twice with the same key and modifier takes the code off again."""

    def signed(pointer: Value, modifier: Value, field: Value) -> Value:
        total = (pointer & ~SIGNATURE_BITS) + modifier.rotate_left(3) + key
        code = total - total.quotient(_CODES) * _CODES + 1
        return pointer ^ code << _LOWEST_BIT & field

    return signed


def strip(pointer: Value, field: Value) -> Value:
    """Fills the code's place with bit 55, as an address has it. A tag in the top byte stays."""
    return pointer ^ (pointer ^ (pointer << 8).signed >> 63) & field


def authenticate(key: int) -> Callable[[Value, Value, Value], tuple[Value, Authentication]]:
    """The pointer without its code, and the check of that code."""

    def authenticated(pointer: Value, modifier: Value, field: Value) -> tuple[Value, Authentication]:
        plain = sign(key)(pointer, modifier, field)
        return plain, Authentication(pointer.node, fails=(plain != strip(plain, field)).node)

    return authenticated


def authenticate_call(key: int) -> Callable[[Value, Value, Value, Value], tuple[Value, Value, Authentication]]:
    return lambda target, modifier, field, back: (back, *authenticate(key)(target, modifier, field))


def pacga(data: Value, modifier: Value) -> Value:
    """A code for any data, in the upper half."""
    mixed = (data + _ODD) * _ODD ^ modifier
    mixed = (mixed ^ mixed >> 32) * _ODD
    return (mixed ^ mixed >> 29) * _ODD & -(1 << 32)
