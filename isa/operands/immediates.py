"""Integer immediates of the general-register instructions."""

from functools import cache

from isa.arguments import Imm, Shifted
from isa.operands.base import Fields, Operand, Unfit, reserved_if, sign_extend, within
from isa.recorder import Recorder
from isa.shapes import Shape
from isa.values import Value, constant


def ones(count: int) -> int:
    return (1 << count) - 1


def bit_pattern(value: int, bits: int) -> int:
    """A number that is written signed or unsigned, as `bits` bits. As in GNU as, the bits above are all 0 or all 1."""
    if sign_extend(value, 64) >> bits not in (0, -1) or value >> 64 not in (0, -1):
        raise Unfit(f"a {bits}-bit value")
    return value & ones(bits)


class Number(Operand):
    """An unsigned number that fills its field. The semantics get it as a Python int."""

    def kinds(self, shape: Shape) -> tuple[str, ...]:
        return ("#",)

    def highest(self, shape: Shape) -> int:
        return ones(self.widths[self.fields[0]])

    def encode(self, argument: Imm, shape: Shape, fields: Fields) -> None:
        fields[self.fields[0]] = within(argument.value, 0, self.highest(shape))

    def decode(self, fields: Fields, shape: Shape) -> Imm:
        reserved_if(fields[self.fields[0]] > self.highest(shape))
        return Imm(fields[self.fields[0]])

    def read(self, cpu: Recorder) -> int:
        return self.decode(cpu.fields, cpu.shape).value


class BitPosition(Number):
    def highest(self, shape: Shape) -> int:
        return shape.bits - 1


class TestedBit(Number):
    """The low five bits of tbz's bit number. The sixth is the register's width."""

    def encode(self, argument: Imm, shape: Shape, fields: Fields) -> None:
        fields["bit5"] = within(argument.value, shape.bits - 32, shape.bits - 1)

    def decode(self, fields: Fields, shape: Shape) -> Imm:
        return Imm(fields["bit5"] + shape.bits - 32)


class BitfieldShift(Number):
    """lsl's amount, as the bitfield move that it is."""

    def encode(self, argument: Imm, shape: Shape, fields: Fields) -> None:
        amount = within(argument.value, 0, shape.bits - 1)
        fields.update(immr=-amount % shape.bits, imms=shape.bits - 1 - amount)

    def decode(self, fields: Fields, shape: Shape) -> Imm:
        reserved_if(fields["imms"] + 1 != fields["immr"])
        return Imm(shape.bits - fields["immr"])


class InsertPosition(Number):
    def encode(self, argument: Imm, shape: Shape, fields: Fields) -> None:
        fields["immr"] = -within(argument.value, 0, shape.bits - 1) % shape.bits

    def decode(self, fields: Fields, shape: Shape) -> Imm:
        reserved_if(fields["imms"] >= fields["immr"])
        return Imm(shape.bits - fields["immr"])


class InsertWidth(Number):
    dependent = True

    def encode(self, argument: Imm, shape: Shape, fields: Fields) -> None:
        fields["imms"] = within(argument.value, 1, fields["immr"] or shape.bits) - 1

    def decode(self, fields: Fields, shape: Shape) -> Imm:
        return Imm(fields["imms"] + 1)


class ExtractWidth(Number):
    dependent = True

    def encode(self, argument: Imm, shape: Shape, fields: Fields) -> None:
        fields["imms"] = fields["immr"] + within(argument.value, 1, shape.bits - fields["immr"]) - 1

    def decode(self, fields: Fields, shape: Shape) -> Imm:
        reserved_if(fields["imms"] < fields["immr"])
        return Imm(fields["imms"] - fields["immr"] + 1)


class ShiftedNumber(Operand):
    """A field of `width` bits, shifted left by a multiple of that width."""

    def __init__(self, name: str, fields: str, relocation: str = "") -> None:
        super().__init__(name, fields)
        self.relocation = relocation
        self.width = self.widths[self.fields[0]]

    def kinds(self, shape: Shape) -> tuple[str, ...]:
        return "#", "#, shift"

    def longest_shift(self, shape: Shape) -> int:
        return shape.bits - self.width

    def split(self, argument: Imm | Shifted, shape: Shape) -> tuple[int, int]:
        """The number, and how many widths it is shifted by."""
        if isinstance(argument, Imm):
            return sign_extend(bit_pattern(argument.value, 64), 64), 0
        assert isinstance(argument.operand, Imm)
        if argument.how != "lsl" or argument.amount is None:
            raise Unfit("shifted by lsl and an amount")
        return argument.operand.value, within(argument.amount, 0, self.longest_shift(shape), "shifted by", self.width)

    def encode(self, argument: Imm | Shifted, shape: Shape, fields: Fields) -> None:
        number, steps = self.split(argument, shape)
        fields[self.fields[0]], fields[self.fields[1]] = within(number, 0, ones(self.width)), steps

    def decode(self, fields: Fields, shape: Shape) -> Imm | Shifted:
        number, amount = Imm(fields[self.fields[0]]), fields[self.fields[1]] * self.width
        reserved_if(amount > self.longest_shift(shape))
        return Shifted(number, "lsl", amount) if amount else number

    def read(self, cpu: Recorder) -> Value | tuple[int, int]:
        number = cpu.fields[self.fields[0]] << cpu.fields[self.fields[1]] * self.width
        return constant(number, cpu.shape.bits)


class PlacedHalfword(ShiftedNumber):
    """For movk, which needs to know where its halfword goes even when that is zero."""

    def read(self, cpu: Recorder) -> tuple[int, int]:
        return cpu.fields["imm16"], cpu.fields["hw"] * 16


class Addend(ShiftedNumber):
    """add's and sub's twelve bits. With `sign` -1, a negative number that the opposite instruction takes."""

    def __init__(self, name: str, sign: int) -> None:
        super().__init__(name, "imm12 sh", "add12")
        self.sign = sign

    def longest_shift(self, shape: Shape) -> int:
        return 12

    def encode(self, argument: Imm | Shifted, shape: Shape, fields: Fields) -> None:
        number, steps = self.split(argument, shape)
        number *= self.sign
        if isinstance(argument, Imm) and number > 4095 and number % 4096 == 0:
            number, steps = number >> 12, 1
        if not 0 <= number <= 4095:
            raise Unfit("from -4095 to 4095, or 4096 times that")
        fields.update(imm12=number, sh=steps)


class MovedHalfword(Number):
    """The whole value that a movz, or with `inverted` a movn, leaves in its register."""

    def __init__(self, name: str, inverted: bool) -> None:
        super().__init__(name, "imm16 hw:2")
        self.flip = -inverted

    def encode(self, argument: Imm, shape: Shape, fields: Fields) -> None:
        value = (bit_pattern(argument.value, shape.bits) ^ self.flip) & ones(shape.bits)
        steps = max(value.bit_length() - 1, 0) // 16
        if value & ones(16 * steps):
            raise Unfit("one shifted halfword or its inverse (ldr with =value loads anything)")
        fields.update(imm16=value >> 16 * steps, hw=steps)

    def decode(self, fields: Fields, shape: Shape) -> Imm:
        value = fields["imm16"] << 16 * fields["hw"] ^ self.flip
        return Imm(sign_extend(value, shape.bits) if self.flip else value)


def decode_bitmask(n: int, immr: int, imms: int, bits: int) -> int | None:
    """A rotated run of ones, repeated: the manual's DecodeBitMasks."""
    period = 1 << (n << 6 | ~imms & 63).bit_length() >> 1
    if not 2 <= period <= bits or imms % period == period - 1:
        return None
    run, rotation = ones(imms % period + 1), immr % period
    return ((run >> rotation | run << period - rotation) & ones(period)) * (ones(bits) // ones(period))


@cache
def encode_bitmask(value: int, bits: int) -> tuple[int, int, int] | None:
    """N, immr and imms for a value of `bits` bits, if it is a logical immediate."""
    value &= ones(bits)
    period = bits
    while period > 2 and (value ^ value >> period // 2) & ones(period // 2) == 0:
        period //= 2
    element = value & ones(period)
    count = element.bit_count()
    for rotation in range(period if 0 < count < period else 0):
        if (element << rotation | element >> period - rotation) & ones(period) == ones(count):
            return int(period == 64), rotation, -2 * period & 63 | count - 1
    return None


class Bitmask(Operand):
    def __init__(self, name: str, inverted: bool) -> None:
        super().__init__(name, "N immr:6 imms:6")
        self.flip = -inverted

    def kinds(self, shape: Shape) -> tuple[str, ...]:
        return ("#",)

    def encode(self, argument: Imm, shape: Shape, fields: Fields) -> None:
        encoded = encode_bitmask(bit_pattern(argument.value, shape.bits) ^ self.flip, shape.bits)
        if encoded is None:
            raise Unfit("a bitmask (a rotated run of ones, repeated)")
        fields["N"], fields["immr"], fields["imms"] = encoded

    def decode(self, fields: Fields, shape: Shape) -> Imm:
        value = decode_bitmask(fields["N"], fields["immr"], fields["imms"], shape.bits)
        reserved_if(value is None)
        return Imm(((value or 0) ^ self.flip) & ones(shape.bits))

    def read(self, cpu: Recorder) -> Value:
        return constant(self.decode(cpu.fields, cpu.shape).value, cpu.shape.bits)


class NegatedAddend(Addend):
    def decode(self, fields: Fields, shape: Shape) -> Imm:
        return Imm(-fields["imm12"] << 12 * fields["sh"])


AddImm, NegImm = Addend("#imm12{, lsl 12}", 1), NegatedAddend("#-imm12", -1)
Mask, NotMask = Bitmask("#mask", inverted=False), Bitmask("#~mask", inverted=True)
Half = ShiftedNumber("#imm16{, lsl}", "imm16 hw:2", "movw")
HalfAt = PlacedHalfword("#imm16{, lsl}", "imm16 hw:2", "movw")
MovImm, MovNotImm = MovedHalfword("#wide", inverted=False), MovedHalfword("#~wide", inverted=True)
Immr, Imms = BitPosition("#immr", "immr:6"), BitPosition("#imms", "imms:6")
LslAmount = BitfieldShift("#shift", "immr:6 imms:6")
AtBit, InsWidth = InsertPosition("#lsb", "immr:6"), InsertWidth("#width", "imms:6")
FromBit, ExtWidth = BitPosition("#lsb", "immr:6"), ExtractWidth("#width", "imms:6")
Imm5, Imm16, Nzcv = Number("#imm5", "imm5"), Number("#imm16", "imm16"), Number("#nzcv", "nzcv:4")
Bit = TestedBit("#bit", "bit5")
