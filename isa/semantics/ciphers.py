"""AES (FIPS 197) and SM4 (GB/T 32907). Each 128 bits of a vector are a block of their own."""

from collections.abc import Callable
from functools import cache, reduce
from operator import xor

from isa.values import Value, constant_lanes, where

_AES_POLYNOMIAL, _SM4_POLYNOMIAL = 0x11B, 0x1F5


def _inverses(polynomial: int) -> list[int]:
    """Of each byte, in the field of this polynomial. Zero stands for its own."""
    for times_one in (0, 1):  # x generates SM4's field, and x + 1 AES's.
        powers = [1]
        while len(powers) < 255:
            last = powers[-1]
            powers.append(last * times_one ^ last << 1 ^ polynomial * (last >> 7))
        if len(set(powers)) == 255:
            break
    inverses = {power: powers[-exponent] for exponent, power in enumerate(powers)}
    return [inverses.get(byte, 0) for byte in range(256)]


def _affine(byte: int, rotations: tuple[int, ...], offset: int) -> int:
    spread = reduce(xor, (byte << amount for amount in rotations))
    return spread & 255 ^ spread >> 8 ^ offset


# AES. Lane 4c + r of a block is row r of column c.


@cache
def _aes_box() -> list[int]:
    return [_affine(inverse, (0, 1, 2, 3, 4), 0x63) for inverse in _inverses(_AES_POLYNOMIAL)]


def _shift_rows(state: Value, direction: int) -> Value:
    return state.pick(lane & ~15 | (lane + direction * 4 * (lane % 4)) % 16 for lane in range(state.lanes))


def aese(state: Value, key: Value) -> Value:
    return constant_lanes(_aes_box(), 8).lookup(_shift_rows(state ^ key, 1))


def aesd(state: Value, key: Value) -> Value:
    inverse = sorted(range(256), key=_aes_box().__getitem__)
    return constant_lanes(inverse, 8).lookup(_shift_rows(state ^ key, -1))


def _doubled(state: Value) -> Value:
    return (state + state) ^ where(state.signed < 0, state.like(_AES_POLYNOMIAL), 0)


def _turned(lanes: Value, distance: int) -> Value:
    """Each lane gets the one that is `distance` further round its group of four."""
    return lanes.pick(lane & ~3 | (lane + distance) % 4 for lane in range(lanes.lanes))


def aesmc(state: Value) -> Value:
    """Each byte becomes 2, 3, 1 and 1 times the bytes of its column, from itself down."""
    below = _turned(state, 1)
    pairs = state ^ below
    return _doubled(pairs) ^ below ^ _turned(pairs, 2)


def aesimc(state: Value) -> Value:
    """The inverse's factors (14, 11, 13, 9) are aesmc's times (5, 0, 4, 0)."""
    return aesmc(state ^ _doubled(_doubled(state ^ _turned(state, 2))))


# SM4. Encryption and the key schedule differ only in how they spread a word's bits.


@cache
def _sm4_box() -> list[int]:
    inverses, affine = _inverses(_SM4_POLYNOMIAL), ((0, 1, 3, 6, 7), 0xD3)
    return [_affine(inverses[_affine(byte, *affine)], *affine) for byte in range(256)]


def _sm4_rounds(*rotations: int) -> Callable[[Value, Value], Value]:
    def rounds(state: Value, keys: Value) -> Value:
        """Each round makes a word of every block, in all four of the block's lanes."""
        for turn in range(4):
            mixed = _turned(state, 1) ^ _turned(state, 2) ^ _turned(state, 3) ^ keys
            mixed = mixed.pick(lane & ~3 | turn for lane in range(state.lanes))
            word = constant_lanes(_sm4_box(), 8).lookup(mixed.as_lanes(8)).as_lanes(32)
            made = reduce(xor, map(word.rotate_left, rotations), word) ^ state
            state = state.pick((lane + state.lanes * (lane % 4 == turn) for lane in range(state.lanes)), made)
        return state

    return rounds


sm4e, sm4ekey = _sm4_rounds(2, 10, 18, 24), _sm4_rounds(13, 23)
