"""CRC and carry-less multiplication."""

from collections.abc import Callable
from functools import reduce
from operator import or_, xor

from isa.values import Value, constant_lanes, where

IEEE, CASTAGNOLI = 0xEDB88320, 0x82F63B78  # The CRC polynomials, with x^0 in the top bit.
_EVERY_FOURTH = [0x1111_1111_1111_1111 << first for first in range(4)]


def _xor_chosen(terms: Value, chooser: Value) -> Value:
    """The exclusive or of the lanes of `terms` whose bit is set in `chooser`. A host adds such lanes together."""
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


def _low_product(n: Value, m: Value) -> Value:
    """An ordinary product of every fourth bit leaves room for its carries between them."""
    ns, ms = ([each & mask for mask in _EVERY_FOURTH] for each in (n, m))
    sums = (reduce(xor, (ns[i] * ms[first - i] for i in range(4))) for first in range(4))
    return reduce(or_, (total & mask for total, mask in zip(sums, _EVERY_FOURTH, strict=True)))


def pmull64_of(half: int) -> Callable[[Value, Value], Value]:
    """The 128-bit carry-less product of the lower (0) or upper (1) of each two lanes, as two lanes."""

    def product(n: Value, m: Value) -> Value:
        n, m = (each.pick(range(half, each.lanes, 2)) for each in (n, m))
        low, high = _low_product(n, m), _low_product(n.reverse_bits(), m.reverse_bits()).reverse_bits() >> 1
        return low.pick((lane // 2 + lane % 2 * low.lanes for lane in range(2 * low.lanes)), high)

    return product


def pmull64(n: Value, m: Value) -> Value:
    """Of the operands' last lanes."""
    return pmull64_of(n.lanes - 1)(n, m)
