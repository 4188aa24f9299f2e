"""Operands of the instructions that widen or narrow their elements, and the shift amounts that give an element's size.

The shape of such a row is the narrow one. A 128-bit shape is the `2` form, which works on the upper half.
"""

from isa.arguments import Imm, Reg, Vec
from isa.operands.base import Fields, reserved_if, within
from isa.operands.immediates import Number
from isa.operands.vectors import Simd
from isa.recorder import Recorder
from isa.registers import V0
from isa.shapes import Shape
from isa.values import Value, concatenate


def half_lanes(shape: Shape) -> int:
    """How many elements are widened or narrowed."""
    return 64 // shape.bits if shape.vector else 1


def _note_full_width(cpu: Recorder) -> None:
    """A wide vector has 128 bits whichever half the narrow one is, so an instruction takes as long as its `2` form."""
    if cpu.shape.vector:
        cpu.traits.add("q")


class Wide(Simd):
    """Elements of twice the shape's size: `v1.4s` for 4h and 8h, `s1` for h."""

    def layout(self, shape: Shape) -> tuple[int, int]:
        return 2 * shape.bits, half_lanes(shape) * shape.vector

    def read(self, cpu: Recorder) -> Value:
        _note_full_width(cpu)
        return super().read(cpu)

    def write(self, cpu: Recorder, value: Value) -> None:
        _note_full_width(cpu)
        super().write(cpu, value)


class Narrow(Simd):
    """The narrow elements. Writing the upper half keeps the lower, and writing the lower clears the upper."""

    def read(self, cpu: Recorder) -> Value:
        whole = super().read(cpu)
        return whole.pick(range(whole.lanes - half_lanes(cpu.shape), whole.lanes))

    def write(self, cpu: Recorder, value: Value) -> None:
        cpu.traits.add("narrow")
        if value.lanes < cpu.shape.lanes:
            value = concatenate(cpu.read(V0 + cpu.fields[self.fields[0]], value.bits, value.lanes, "merged"), value)
        super().write(cpu, value)


class Unshifted(Narrow):
    """The source of sxtl and uxtl, which are shifts by zero."""

    def encode(self, argument: Reg | Vec, shape: Shape, fields: Fields) -> None:
        fields.update(n=argument.number, imm7=shape.bits)

    def decode(self, fields: Fields, shape: Shape) -> Reg | Vec:
        reserved_if(fields["imm7"] != shape.bits)
        return self.argument(fields["n"], shape)


class ShiftAmount(Number):
    """imm7 is the manual's immh:immb. Its highest set bit is the element size, and the rest give the amount."""

    def __init__(self, right: bool, field: str = "imm7") -> None:
        super().__init__("#shift", field)
        self.right = right

    def element_bits(self, shape: Shape) -> int:
        return shape.bits

    def encode(self, argument: Imm, shape: Shape, fields: Fields) -> None:
        bits = self.element_bits(shape)
        rest = bits - within(argument.value, 1, bits) if self.right else within(argument.value, 0, bits - 1)
        fields[self.fields[0]] = bits + rest

    def decode(self, fields: Fields, shape: Shape) -> Imm:
        bits = self.element_bits(shape)
        size, rest = divmod(fields[self.fields[0]], bits)
        reserved_if(size != 1)
        return Imm(bits - rest if self.right else rest)


VdWide, VnWide, VmWide = Wide("Vd.wide", "d", "w"), Wide("Vn.wide", "n"), Wide("Vm.wide", "m")
VaccWide = Wide("Vd.wide", "d", "rw", role="accumulator")
VdHalf, VnHalf, VmHalf = Narrow("Vd", "d", "w"), Narrow("Vn", "n"), Narrow("Vm", "m")
VnUnshifted = Unshifted("Vn", "n imm7")
RightShift, LeftShift = ShiftAmount(right=True), ShiftAmount(right=False)
