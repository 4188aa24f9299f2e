"""The integer immediates of SVE's arithmetic, logic and shifts."""

from isa.arguments import Imm, Shifted
from isa.operands.base import Fields, Unfit, reserved_if, sign_extend, within
from isa.operands.immediates import Bitmask, Number, ShiftedNumber, bit_pattern, ones
from isa.operands.widths import ShiftAmount
from isa.recorder import Recorder
from isa.shapes import Shape
from isa.values import Value, constant


class SignedNumber(Number):
    def encode(self, argument: Imm, shape: Shape, fields: Fields) -> None:
        highest = self.highest(shape) >> 1
        fields[self.fields[0]] = within(sign_extend(bit_pattern(argument.value, 64), 64), ~highest, highest)

    def decode(self, fields: Fields, shape: Shape) -> Imm:
        return Imm(sign_extend(fields[self.fields[0]], self.widths[self.fields[0]]))


class ElementByte(ShiftedNumber):
    """A byte from `lowest` up, which in a wider element may be shifted left by 8.

    As in GNU as, only the element's bits count: for bytes, -1 is 255.
    """

    def __init__(self, name: str, lowest: int) -> None:
        super().__init__(name, "imm8 sh")
        self.lowest = lowest

    def longest_shift(self, shape: Shape) -> int:
        return min(shape.bits - 8, 8)

    def encode(self, argument: Imm | Shifted, shape: Shape, fields: Fields) -> None:
        number, steps = self.split(argument, shape)
        if number and number % 256 == 0 and not steps and self.longest_shift(shape):
            number, steps = number >> 8, 1
        values = 1 << shape.bits - 8 * steps
        if abs(number) >= values or (number - self.lowest) % values > 255:
            raise Unfit(f"from {self.lowest} to {self.lowest + 255}" + ", or 256 times that" * (shape.bits > 8))
        fields.update(imm8=number & 255, sh=steps)

    def _number(self, fields: Fields) -> int:
        return (fields["imm8"] - self.lowest) % 256 + self.lowest << 8 * fields["sh"]

    def decode(self, fields: Fields, shape: Shape) -> Imm | Shifted:
        reserved_if(8 * fields["sh"] > self.longest_shift(shape))
        return Shifted(Imm(0), "lsl", 8) if fields["sh"] and not fields["imm8"] else Imm(self._number(fields))

    def read(self, cpu: Recorder) -> Value:
        return constant(self._number(cpu.fields), cpu.shape.bits, cpu.shape.lanes)


def _shortest_element(value: int, bits: int) -> int:
    """The size of the smallest element that, repeated, gives this one."""
    while bits > 8 and (value ^ value >> bits // 2) & ones(bits // 2) == 0:
        bits //= 2
    return bits


class ElementMask(Bitmask):
    """A word does not say which size of element was written, so it is read as the shortest that repeats."""

    def decode(self, fields: Fields, shape: Shape) -> Imm:
        mask = super().decode(fields, shape)
        reserved_if(_shortest_element(mask.value, shape.bits) != shape.bits)
        return mask


class MovedMask(ElementMask):
    """mov stands for dupm only where no dup could fill the register with the same bits."""

    def encode(self, argument: Imm, shape: Shape, fields: Fields) -> None:
        super().encode(argument, shape, fields)
        bits = _shortest_element(argument.value, shape.bits)
        element = sign_extend(argument.value, bits)
        if -128 <= (element if element % 256 else element >> 8) < 128:
            raise Unfit("a bitmask that is not a shorter element's byte (dupm takes any)")


class HalfShift(ShiftAmount):
    """The amount of a shift that widens or narrows, whose limit is the size of the narrow element."""

    def element_bits(self, shape: Shape) -> int:
        return shape.bits // 2


SImm5, SImm5Step = SignedNumber("#simm5", "imm5"), SignedNumber("#step", "step:5")
UImm7 = Number("#imm7", "imm7")
SImm8, UImm8 = SignedNumber("#simm8", "imm8"), Number("#imm8", "imm8")
UByte, SByte = ElementByte("#imm8{, lsl 8}", 0), ElementByte("#simm8{, lsl 8}", -128)
ZMask, ZNotMask = ElementMask("#mask", inverted=False), ElementMask("#~mask", inverted=True)
ZMovMask = MovedMask("#mask", inverted=False)
HalfRightShift, HalfLeftShift = HalfShift(right=True, field="imm6"), HalfShift(right=False, field="imm6")
