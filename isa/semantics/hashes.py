"""SHA-1, SHA-256 and SHA-512 (FIPS 180-4), SHA-3 (FIPS 202) and SM3 (GB/T 32905)."""

from collections.abc import Callable

from isa.semantics.lanewise import blend
from isa.values import Value, concatenate

Mix = Callable[[Value, Value, Value], Value]


def _words(value: Value, bits: int = 32) -> list[Value]:
    return [value.as_lanes(bits).lane(index) for index in range(128 // bits)]


def parity(x: Value, y: Value, z: Value) -> Value:
    return x ^ y ^ z


def majority(x: Value, y: Value, z: Value) -> Value:
    return x & y | (x | y) & z


# SHA-1 and SHA-256. The hash instructions do four rounds, and the schedule instructions make four words.


def sha1h(a: Value) -> Value:
    return a.rotate_left(30)


def sha1(mix: Mix) -> Mix:
    def rounds(abcd: Value, e: Value, schedule: Value) -> Value:
        a, b, c, d = _words(abcd)
        for word in _words(schedule):
            a, b, c, d, e = a.rotate_left(5) + mix(b, c, d) + e + word, a, sha1h(b), c, d
        return concatenate(a, b, c, d)

    return rounds


def sha1su0(d: Value, n: Value, m: Value) -> Value:
    return d.pick(range(2, 6), n) ^ d ^ m


def sha1su1(d: Value, n: Value) -> Value:
    words = (d ^ n.pick(range(1, 5), n.like(0))).rotate_left(1)
    return words.with_lane(3, words.lane(3) ^ words.lane(0).rotate_left(1))  # The last word depends on the first.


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


# SHA-512. Two rounds take both hash instructions: the first makes each round's T1, and the second adds its T2.


def sha512h(sums: Value, fg: Value, de: Value) -> Value:
    """`sums` has each round's constant, word and h, with the first round's in the upper lane."""

    def t1(total: Value, e: Value, f: Value, g: Value) -> Value:
        return total + parity(*map(e.rotate_right, (14, 18, 41))) + blend(e, f, g)

    second_sum, first_sum, d, e, f, g = *_words(sums, 64), *_words(de, 64), *_words(fg, 64)
    first = t1(first_sum, e, f, g)
    return concatenate(t1(second_sum, d + first, e, f), first)


def sha512h2(t1: Value, cd: Value, ab: Value) -> Value:
    def t2(a: Value, b: Value, c: Value) -> Value:
        return parity(*map(a.rotate_right, (28, 34, 39))) + majority(a, b, c)

    second_t1, first_t1, a, b, c, _ = *_words(t1, 64), *_words(ab, 64), *_words(cd, 64)
    first = first_t1 + t2(a, b, c)
    return concatenate(second_t1 + t2(first, a, b), first)


def sha512su0(d: Value, n: Value) -> Value:
    return d + _small_sigma(d.pick((1, 2), n), 1, 8, 7)


def sha512su1(d: Value, n: Value, m: Value) -> Value:
    return d + _small_sigma(n, 19, 61, 6) + m


def rax1(n: Value, m: Value) -> Value:
    return n ^ m.rotate_left(1)


# SM3. A round takes three instructions. A vector holds a, b, c, d or e, f, g, h from its last lane down.


def _p0(word: Value) -> Value:
    return parity(word, word.rotate_left(9), word.rotate_left(17))


def _p1(word: Value) -> Value:
    return parity(word, word.rotate_left(15), word.rotate_left(23))


def sm3ss1(abcd: Value, efgh: Value, constant: Value) -> Value:
    return (abcd.rotate_left(12) + efgh + constant).rotate_left(7).pick((4, 4, 4, 3), abcd.like(0))


def sm3tt1(mix: Mix) -> Mix:
    def half_round(abcd: Value, ss1: Value, word: Value) -> Value:
        d, c, b, a = _words(abcd)
        return concatenate(c, b.rotate_left(9), a, mix(a, b, c) + d + (ss1.lane(3) ^ a.rotate_left(12)) + word)

    return half_round


def sm3tt2(mix: Mix) -> Mix:
    def half_round(efgh: Value, ss1: Value, word: Value) -> Value:
        h, g, f, e = _words(efgh)
        return concatenate(g, f.rotate_left(19), e, _p0(mix(e, f, g) + h + ss1.lane(3) + word))

    return half_round


def _with_last_word(words: Value, first: Value) -> Value:
    """The last of the schedule's four new words depends on the first."""
    return words.with_lane(3, words.lane(3) ^ _p1(first.rotate_left(15)))


def sm3partw1(d: Value, n: Value, m: Value) -> Value:
    words = _p1(d ^ n ^ m.pick(range(1, 5), m.like(0)).rotate_left(15))
    return _with_last_word(words, words.lane(0))


def sm3partw2(d: Value, n: Value, m: Value) -> Value:
    rest = n ^ m.rotate_left(7)
    return _with_last_word(d ^ rest, rest.lane(0))
