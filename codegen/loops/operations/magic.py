"""Integer arithmetic with a constant: products by shifts, and quotients by products. A divisor is not zero."""

from codegen.loops.operations.lanes import Term
from codegen.loops.operations.units import IntegerUnit
from codegen.machine.instructions import Register


def is_power_of_two(number: int) -> bool:
    """Of either sign."""
    return number.bit_count() == 1


def as_shifts(factor: int, bits: int) -> tuple[str, list[int]] | None:
    """("add", [a]) if `factor` is 2^a, ("add", [a, b]) if 2^a + 2^b, and ("sub", [a, b]) if 2^a - 2^b."""
    lowest = factor & -factor
    for mnemonic, rest in (("add", factor - lowest), ("sub", factor + lowest)):
        if factor > 0 and rest.bit_count() <= 1 and rest < 1 << bits:
            return mnemonic, [power.bit_length() - 1 for power in (rest, lowest) if power]
    return None


def shifted_product(unit: IntegerUnit, x: Term, factor: int) -> Term | None:
    """x * factor, if shifts are the faster way to it."""
    if not (shifts := as_shifts(factor, unit.bits)):
        return None
    mnemonic, amounts = shifts
    if len(amounts) > 1 and not unit.prefers_shifts(sum(map(bool, amounts))):
        return None
    lowest = unit.shift_left(x, amounts[-1]) if amounts[-1] else x
    if len(amounts) == 1:
        return lowest
    if mnemonic == "add":
        return unit.apply_shifted("add", lowest, x, amounts[0])
    return unit.apply("sub", unit.shift_left(x, amounts[0]), lowest)


def quotient(unit: IntegerUnit, x: Term, divisor: int, total: Term | None = None) -> Term:
    """x / divisor, added to any `total`: SIMD can do that within the last shift."""
    if divisor < 0:
        opposite = quotient(unit, x, -divisor)
        return unit.apply("neg", opposite) if total is None else unit.apply("sub", total, opposite)
    if divisor == 1:
        return x if total is None else unit.apply("add", total, x)
    if is_power_of_two(divisor):
        shift = divisor.bit_length() - 1
        if unit.signed and (whole := unit.shift_toward_zero(x, shift)):
            return unit.add_shifted_right(total, whole, 0)
        return unit.add_shifted_right(total, _biased(unit, x, shift), shift)
    return (_signed_quotient if unit.signed else _unsigned_quotient)(unit, x, divisor, total)


def remainder(unit: IntegerUnit, x: Term, divisor: int) -> Term:
    divisor = abs(divisor)  # The remainder has the sign of x.
    if not is_power_of_two(divisor):
        whole = quotient(unit, x, divisor)
        twos = _twos(divisor)
        if unit.bits == 64 and (product := shifted_product(unit, whole, divisor >> twos)) is not None:
            return unit.apply_shifted("sub", x, product, twos)
        return unit.add_product(x, whole, divisor, subtract=True)
    if not unit.signed or divisor == 1:
        return unit.apply("and", x, divisor - 1)
    return unit.apply("sub", x, unit.apply("and", _biased(unit, x, divisor.bit_length() - 1), -divisor))


def divisible(unit: IntegerUnit, x: Term, divisor: int) -> Register:
    """Multiplying by the inverse of the odd part maps its multiples, and only them, to small numbers."""
    divisor = abs(divisor)
    if is_power_of_two(divisor):
        return unit.equal(unit.apply("and", x, divisor - 1), 0)
    twos = _twos(divisor)
    odd = divisor >> twos
    inverse = pow(odd, -1, 1 << unit.bits)
    _, highest = unit.dtype.limits
    limit = highest // divisor
    if unit.signed:  # The negative multiples move up to start at zero.
        image = unit.add_product(limit << twos, x, inverse)
        limit *= 2
    else:
        image = unit.apply("mul", x, inverse)
    return unit.at_most(unit.rotate_right(image, twos) if twos else image, limit)


def _twos(number: int) -> int:
    """How many times 2 divides it."""
    return (number & -number).bit_length() - 1


def _biased(unit: IntegerUnit, x: Term, shift: int) -> Term:
    """x, plus 2^shift - 1 if it is negative, so that shifting it right truncates."""
    if not unit.signed:
        return x
    return unit.add_top_bits(x, x if shift == 1 else unit.shift_right(x, unit.bits - 1), shift)


def _unsigned_quotient(unit: IntegerUnit, x: Term, divisor: int, total: Term | None) -> Register:
    shift = (divisor - 1).bit_length()
    if short := _short_magic(divisor, unit.bits, shift - 1, unit.bits):
        return unit.add_high_product(total, x, *short)
    magic = _magic(divisor, unit.bits + shift)  # one bit too wide for a register
    if divisor % 2 == 0:
        return unit.add_high_product(total, unit.shift_right(x, 1), (magic + 1) // 2, shift - 2)
    return unit.add_shifted_right(total, unit.average(x, unit.multiply_high(x, magic - (1 << unit.bits), 0)), shift - 1)


def _signed_quotient(unit: IntegerUnit, x: Term, divisor: int, total: Term | None) -> Register:
    shift = divisor.bit_length() - 1
    if short := _short_magic(divisor, unit.bits, shift - 1, unit.bits - 1):
        floor = unit.add_high_product(total, x, *short)
    else:
        # A register takes this number for one that is 2^bits less, which leaves the product short of x.
        high = unit.multiply_high(x, _magic(divisor, unit.bits + shift) - (1 << unit.bits), 0)
        floor = unit.add_shifted_right(total, unit.apply("add", high, x), shift)
    return unit.add_top_bits(floor, x, 1)


def _magic(divisor: int, power: int) -> int:
    """2^power / divisor, rounded up."""
    return -(-(1 << power) // divisor)


def _short_magic(divisor: int, bits: int, most: int, magnitude: int) -> tuple[int, int] | None:
    """A factor and the least shift, up to `most`, that divide exactly all numbers of `magnitude` bits."""
    for shift in range(most + 1):
        magic = _magic(divisor, bits + shift)
        if magic * divisor - (1 << bits + shift) <= 1 << bits + shift - magnitude:
            return magic, shift
    return None
