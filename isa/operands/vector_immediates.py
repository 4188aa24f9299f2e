"""Immediates of the floating-point and SIMD instructions."""

import math
import struct
from collections.abc import Callable
from functools import cache

from isa.arguments import Bits, Float, Imm, Shifted
from isa.operands.base import Fields, Operand, Unfit, reserved_if, within
from isa.operands.control import Implicit
from isa.operands.immediates import Number, bit_pattern
from isa.recorder import Recorder
from isa.semantics.floating import FRACTION_BITS, float_bits
from isa.shapes import Shape, general_bits
from isa.values import Value, constant

_LEAST_FLOAT = 0x40  # The eight bits of 0.125. The other sizes follow in order, wrapping round at 0x7f.


def _filled(cpu: Recorder, number: int) -> Value:
    return constant(number, cpu.shape.bits, cpu.shape.lanes)


def _expand_float(byte: int) -> float:
    """A sign, a three-bit exponent and a four-bit fraction: the manual's VFPExpandImm."""
    return (-1.0 if byte >> 7 else 1.0) * (16 + (byte & 15)) * 2.0 ** ((byte >> 4 & 7 ^ 4) - 7)


@cache
def float_bytes() -> dict[float, int]:
    """The eight-bit encoding of each constant that fmov can hold."""
    return {_expand_float(byte): byte for byte in range(256)}


def float_given(argument: Float | Imm, shape: Shape) -> float:
    """As GNU as reads it: hexadecimal gives the bits, and for a half those of a single. NaN if they are too many."""
    if not isinstance(argument, Bits):
        return argument.value
    pattern = argument.value
    layout, bits = ("<d", 64) if shape.bits == 64 else ("<f", 32)
    if not (-(1 << 63) if bits == 64 else 0) <= pattern < 1 << bits:
        return math.nan
    return float(struct.unpack(layout, (pattern % (1 << bits)).to_bytes(bits // 8, "little"))[0])


class SmallFloat(Operand):
    can_be_reserved = False

    def kinds(self, shape: Shape) -> tuple[str, ...]:
        return "#.", "#"

    def encode(self, argument: Float | Imm, shape: Shape, fields: Fields) -> None:
        value = float_given(argument, shape)
        if value not in float_bytes():
            how = ", in decimal or as its bits in hexadecimal" if isinstance(argument, Bits) else ""
            raise Unfit(f"plus or minus n/16 * 2^e, with n from 16 to 31 and e from -3 to 4{how}")
        fields["imm8"] = float_bytes()[value]

    def decode(self, fields: Fields, shape: Shape) -> Float:
        return Float(_expand_float(fields["imm8"]))

    def read(self, cpu: Recorder) -> Value:
        byte, bits = cpu.fields["imm8"], cpu.shape.bits
        least = float_bits(_expand_float(_LEAST_FLOAT), bits)
        return _filled(cpu, byte >> 7 << bits - 1 | least + ((byte & 127 ^ _LEAST_FLOAT) << FRACTION_BITS[bits] - 4))


class FloatZero(Operand):
    def kinds(self, shape: Shape) -> tuple[str, ...]:
        return "#.", "#"

    def encode(self, argument: Float | Imm, shape: Shape, fields: Fields) -> None:
        if str(argument.value) not in ("0", "0.0"):
            raise Unfit("#0.0")

    def decode(self, fields: Fields, shape: Shape) -> Float:
        return Float(0.0)

    def read(self, cpu: Recorder) -> Value:
        return constant(0, cpu.shape.bits, cpu.shape.lanes)


class FractionBits(Number):
    """The binary point of a fixed-point number in a general register."""

    def encode(self, argument: Imm, shape: Shape, fields: Fields) -> None:
        fields["scale"] = 64 - within(argument.value, 1, general_bits(shape))

    def decode(self, fields: Fields, shape: Shape) -> Imm:
        reserved_if(64 - fields["scale"] > general_bits(shape))
        return Imm(64 - fields["scale"])


class ResultBits(Implicit):
    """Tells a conversion how wide its result is."""

    def __init__(self, name: str, width: Callable[[Shape], int]) -> None:
        super().__init__(name)
        self.width = width

    def read(self, cpu: Recorder) -> int:
        return self.width(cpu.shape)


class ShiftedByte(Operand):
    """A byte within each element. With lsl, zeros come in below it; with msl, ones.

    `cmode3` is cmode without its last bit, and `cmode1` is that bit, which chooses msl's amount.
    """

    def __init__(self, name: str, fields: str, how: str) -> None:
        super().__init__(name, fields)
        self.how = how

    def _modes(self, shape: Shape) -> dict[int, int]:
        """The field's value for each amount."""
        if self.how == "msl":
            return {8: 0, 16: 1}
        return {8: {0: 7}, 16: {0: 4, 8: 5}, 32: {0: 0, 8: 1, 16: 2, 24: 3}}[shape.bits]

    def kinds(self, shape: Shape) -> tuple[str, ...]:
        return ("#", "#, shift") if self.how == "lsl" else ("#, shift",)

    def encode(self, argument: Imm | Shifted, shape: Shape, fields: Fields) -> None:
        shifted = Shifted(argument, "lsl", 0) if isinstance(argument, Imm) else argument
        assert isinstance(shifted.operand, Imm)
        modes = self._modes(shape)
        if shifted.how != self.how or shifted.amount not in modes:
            raise Unfit(f"shifted by {self.how} {'/'.join(map(str, modes))}")
        fields[self.fields[1]] = modes[shifted.amount or 0]
        value = (bit_pattern(shifted.operand.value, 64) + 128) % (1 << 64) - 128  # gcc sign-extends a byte to 64 bits.
        fields["imm8"] = within(value, -128, 255, "a byte") & 255

    def _amount(self, fields: Fields, shape: Shape) -> int:
        amounts = [amount for amount, mode in self._modes(shape).items() if mode == fields[self.fields[1]]]
        reserved_if(not amounts)
        return amounts[0]

    def decode(self, fields: Fields, shape: Shape) -> Imm | Shifted:
        amount = self._amount(fields, shape)
        return Shifted(Imm(fields["imm8"]), self.how, amount) if amount else Imm(fields["imm8"])

    def read(self, cpu: Recorder) -> Value:
        amount = self._amount(cpu.fields, cpu.shape)
        return _filled(cpu, cpu.fields["imm8"] << amount | ((1 << amount) - 1) * (self.how == "msl"))


class ByteMask(Operand):
    """Sixty-four bits, each byte all zeros or all ones."""

    def kinds(self, shape: Shape) -> tuple[str, ...]:
        return ("#",)

    def encode(self, argument: Imm, shape: Shape, fields: Fields) -> None:
        each = bit_pattern(argument.value, 64).to_bytes(8, "little")
        if set(each) - {0, 255}:
            raise Unfit("a 64-bit value whose bytes are each 0x00 or 0xff")
        fields["imm8"] = sum((byte & 1) << i for i, byte in enumerate(each))

    def decode(self, fields: Fields, shape: Shape) -> Imm:
        return Imm(sum(255 << 8 * i for i in range(8) if fields["imm8"] >> i & 1))

    def read(self, cpu: Recorder) -> Value:
        return _filled(cpu, self.decode(cpu.fields, cpu.shape).value)


FImm = SmallFloat("#float", "imm8")
FZero = FloatZero("#0.0")
Fbits = FractionBits("#fbits", "scale:6")
RdBits, VdBits = ResultBits("bits", general_bits), ResultBits("bits", lambda shape: shape.bits)
Bits16, Bits32 = ResultBits("bits", lambda shape: 16), ResultBits("bits", lambda shape: 32)
ByteLsl = ShiftedByte("#imm8{, lsl}", "imm8 cmode3", "lsl")
ByteMsl = ShiftedByte("#imm8, msl", "imm8 cmode1", "msl")
Bytes = ByteMask("#bytemask", "imm8")
