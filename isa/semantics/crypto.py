"""CRC, carry-less multiplication, AES (FIPS 197) and SHA (FIPS 180-4).

Sums over the bits of a value give each bit a lane, so that the host adds them in its vector registers.
"""

from collections.abc import Callable
from functools import cache

from isa.semantics.lanewise import blend
from isa.values import Value, concatenate, constant_lanes, where

IEEE, CASTAGNOLI = 0xEDB88320, 0x82F63B78  # The CRC polynomials, with x^0 in the top bit.
_AES_POLYNOMIAL = 0x11B


def _xor_chosen(terms: Value, chooser: Value) -> Value:
    """The exclusive or of the lanes of `terms` whose bit is set in `chooser`."""
    bits = constant_lanes([1 << lane for lane in range(terms.lanes)], chooser.bits)
    total = where(bits & chooser == 0, 0, terms)
    while (half := total.lanes // 2) > 0:
        total = total.pick(range(half)) ^ total.pick(range(half, 2 * half))
    return total


def _remainders(polynomial: int, bits: int) -> Value:
    """What each bit of a message of `bits` bits adds to its CRC."""
    remainders = [polynomial]
    while len(remainders) < bits:
        remainders.append(remainders[-1] >> 1 ^ polynomial * (remainders[-1] & 1))
    return constant_lanes(remainders[::-1], 32)


def crc(polynomial: int, bits: int) -> Callable[[Value, Value], Value]:
    def update(so_far: Value, data: Value) -> Value:
        remainder = _xor_chosen(_remainders(polynomial, bits), data ^ so_far.resize(data.bits))
        return remainder ^ so_far >> bits if bits < 32 else remainder

    return update


def pmull64(n: Value, m: Value) -> Value:
    """The 128-bit carry-less product of the operands' last lanes."""
    copies, chooser = n.pick([n.lanes - 1] * 64), m.lane(m.lanes - 1)
    low = copies << constant_lanes(range(64), 64)
    high = copies >> 1 >> constant_lanes(range(63, -1, -1), 64)
    return concatenate(_xor_chosen(low, chooser), _xor_chosen(high, chooser))


# AES. Lane 4c + r of the state is row r of column c.


@cache
def _substitutions() -> list[int]:
    """The S-box: a byte's inverse in AES's field, put through an affine map."""
    powers = [1]  # Of 3, which generates the field.
    while len(powers) < 255:
        last = powers[-1]
        powers.append(last ^ last << 1 ^ _AES_POLYNOMIAL * (last >> 7))
    inverses = {power: powers[-exponent] for exponent, power in enumerate(powers)}
    spread = [x ^ x << 1 ^ x << 2 ^ x << 3 ^ x << 4 for x in (inverses.get(byte, 0) for byte in range(256))]
    return [x & 255 ^ x >> 8 ^ 0x63 for x in spread]


def _shift_rows(state: Value, direction: int) -> Value:
    return state.pick((lane + direction * 4 * (lane % 4)) % 16 for lane in range(16))


def aese(state: Value, key: Value) -> Value:
    return constant_lanes(_substitutions(), 8).lookup(_shift_rows(state ^ key, 1))


def aesd(state: Value, key: Value) -> Value:
    inverse = sorted(range(256), key=_substitutions().__getitem__)
    return constant_lanes(inverse, 8).lookup(_shift_rows(state ^ key, -1))


def _doubled(state: Value) -> Value:
    return (state + state) ^ where(state.signed < 0, state.like(_AES_POLYNOMIAL), 0)


def _rows_below(state: Value, distance: int) -> Value:
    return state.pick(lane & ~3 | (lane + distance) % 4 for lane in range(16))


def aesmc(state: Value) -> Value:
    """Each byte becomes 2, 3, 1 and 1 times the bytes of its column, from itself down."""
    below = _rows_below(state, 1)
    pairs = state ^ below
    return _doubled(pairs) ^ below ^ _rows_below(pairs, 2)


def aesimc(state: Value) -> Value:
    """The inverse's factors (14, 11, 13, 9) are aesmc's times (5, 0, 4, 0)."""
    return aesmc(state ^ _doubled(_doubled(state ^ _rows_below(state, 2))))


# SHA. The hash instructions do four rounds, and the schedule instructions make four words.


def _words(value: Value) -> list[Value]:
    return [value.as_lanes(32).lane(index) for index in range(4)]


def _rotate_left(word: Value, amount: int) -> Value:
    return word.rotate_right(32 - amount)


def parity(x: Value, y: Value, z: Value) -> Value:
    return x ^ y ^ z


def majority(x: Value, y: Value, z: Value) -> Value:
    return x & y | (x | y) & z


def sha1h(a: Value) -> Value:
    return _rotate_left(a, 30)


def sha1(mix: Callable[[Value, Value, Value], Value]) -> Callable[[Value, Value, Value], Value]:
    def rounds(abcd: Value, e: Value, schedule: Value) -> Value:
        a, b, c, d = _words(abcd)
        for word in _words(schedule):
            a, b, c, d, e = _rotate_left(a, 5) + mix(b, c, d) + e + word, a, sha1h(b), c, d
        return concatenate(a, b, c, d)

    return rounds


def sha1su0(d: Value, n: Value, m: Value) -> Value:
    return d.pick(range(2, 6), n) ^ d ^ m


def sha1su1(d: Value, n: Value) -> Value:
    words = _rotate_left(d ^ n.pick(range(1, 5), n.like(0)), 1)
    return words.with_lane(3, words.lane(3) ^ _rotate_left(words.lane(0), 1))  # The last word depends on the first.


def _sha256_rounds(abcd: Value, efgh: Value, schedule: Value) -> tuple[Value, Value]:
    a, b, c, d, e, f, g, h = *_words(abcd), *_words(efgh)
    for word in _words(schedule):
        first = h + parity(*map(e.rotate_right, (6, 11, 25))) + blend(e, f, g) + word
        second = parity(*map(a.rotate_right, (2, 13, 22))) + majority(a, b, c)
        a, b, c, d, e, f, g, h = first + second, a, b, c, d + first, e, f, g
    return concatenate(a, b, c, d), concatenate(e, f, g, h)


def sha256h(abcd: Value, efgh: Value, schedule: Value) -> Value:
    return _sha256_rounds(abcd, efgh, schedule)[0]


def sha256h2(efgh: Value, abcd: Value, schedule: Value) -> Value:
    return _sha256_rounds(abcd, efgh, schedule)[1]


def _small_sigma(words: Value, first: int, second: int, shift: int) -> Value:
    return parity(words.rotate_right(first), words.rotate_right(second), words >> shift)


def sha256su0(d: Value, n: Value) -> Value:
    return d + _small_sigma(d.pick(range(1, 5), n), 7, 18, 3)


def sha256su1(d: Value, n: Value, m: Value) -> Value:
    partial = d + n.pick(range(1, 5), m)
    low = partial.pick((0, 1)) + _small_sigma(m.pick((2, 3)), 17, 19, 10)
    return concatenate(low, partial.pick((2, 3)) + _small_sigma(low, 17, 19, 10))
