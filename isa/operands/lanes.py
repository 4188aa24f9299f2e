"""Operands of integer SIMD: regrouped lanes, tables, fixed amounts and the saturation flag."""

from collections.abc import Callable

from isa.arguments import Imm, Lane, VecList
from isa.operands.base import Fields, Operand, within
from isa.operands.control import Implicit
from isa.operands.immediates import Number
from isa.operands.vectors import Multiplier, Simd
from isa.operands.widths import half_lanes
from isa.recorder import Recorder
from isa.registers import FPSR, V0
from isa.shapes import Shape
from isa.values import Value, concatenate

_QC_BIT = 27


class PairSums(Simd):
    """Half as many lanes as the shape, of twice the size."""

    def layout(self, shape: Shape) -> tuple[int, int]:
        return 2 * shape.bits, shape.lanes // 2


class WideScalar(Simd):
    def layout(self, shape: Shape) -> tuple[int, int]:
        return 2 * shape.bits, 0


class Quads(Simd):
    """A source of a dot product: four bytes for each lane of the shape."""

    def layout(self, shape: Shape) -> tuple[int, int]:
        return 8, 4 * shape.lanes


class QuadMultiplier(Multiplier):
    """`v1.4b[3]`: four bytes that every lane of a dot product shares."""

    group = "4b"

    def kinds(self, shape: Shape) -> tuple[str, ...]:
        return (Lane(0, self.group, 0).kind,)

    def decode(self, fields: Fields, shape: Shape) -> Lane:
        number, index = self.find(fields, shape)
        return Lane(number, self.group, index)

    def read(self, cpu: Recorder) -> Value:
        return super().read(cpu).as_lanes(8)


class HalfMultiplier(Multiplier):
    """The element of a long multiplication, which fills only as many lanes as are widened."""

    def read(self, cpu: Recorder) -> Value:
        return super().read(cpu).splat(half_lanes(cpu.shape))


class Table(Operand):
    """`{v0.16b, v1.16b}`, whatever the shape. The semantics see all of its bytes as one value."""

    def __init__(self, count: int) -> None:
        super().__init__(f"{{Vn.16b x{count}}}", "n")
        self.count = count

    def kinds(self, shape: Shape) -> tuple[str, ...]:
        return (self.decode({"n": 0}, shape).kind,)

    def encode(self, argument: VecList, shape: Shape, fields: Fields) -> None:
        fields["n"] = argument.first

    def decode(self, fields: Fields, shape: Shape) -> VecList:
        return VecList(fields["n"], self.count, "16b")

    def read(self, cpu: Recorder) -> Value:
        cpu.note_registers(self.count)
        return concatenate(*[cpu.read(V0 + (cpu.fields["n"] + i) % 32, 8, 16) for i in range(self.count)])


class LaneNumber(Number):
    def highest(self, shape: Shape) -> int:
        return shape.lanes - 1


class Fixed(Number):
    """A number that the text must show, though it has only one value in a shape and so no field."""

    def __init__(self, name: str, value: Callable[[Shape], int]) -> None:
        super().__init__(name)
        self.value = value

    def encode(self, argument: Imm, shape: Shape, fields: Fields) -> None:
        within(argument.value, self.value(shape), self.value(shape))

    def decode(self, fields: Fields, shape: Shape) -> Imm:
        return Imm(self.value(shape))


class Saturation(Implicit):
    """FPSR.QC. It is given the lanes that saturated; any of them sets it, and only a write of FPSR clears it."""

    def write(self, cpu: Recorder, value: Value) -> None:
        cpu.write(FPSR, cpu.read(FPSR, 64) | value.any().unsigned.resize(64) << _QC_BIT)


VdPairs, VaccPairs = PairSums("Vd.pairs", "d", "w"), PairSums("Vd.pairs", "d", "rw", role="accumulator")
VdWideScalar = WideScalar("Vd.wide_scalar", "d", "w")
VnQuads, VmQuads, VmQuadLane = Quads("Vn.b", "n"), Quads("Vm.b", "m"), QuadMultiplier("Vm.4b[i]", "m4 index:3")
VmHalfLane = HalfMultiplier("Vm[i]", "m4 index:3")
Table1, Table2, Table3, Table4 = map(Table, (1, 2, 3, 4))
FirstByte = LaneNumber("#index", "imm4")
Zero, ElementSize = Fixed("#0", lambda shape: 0), Fixed("#esize", lambda shape: shape.bits)
QC = Saturation("QC", use="w")
