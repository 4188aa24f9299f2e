"""Advanced SIMD's factors of 16 bits that are summed in single precision, and its complex factors."""

from isa.arguments import ELEMENT_LETTER, Lane
from isa.operands.base import Fields, reserved_if, within
from isa.operands.lanes import QuadMultiplier
from isa.operands.vectors import Multiplier, Simd
from isa.recorder import Recorder
from isa.registers import V0
from isa.shapes import Shape
from isa.values import Value


class Halves(Simd):
    """`v1.2h` or `v1.4h`: a half for each lane of the shape. The `upper` ones follow those that the text shows."""

    def __init__(self, name: str, fields: str, upper: bool = False) -> None:
        super().__init__(name, fields)
        self.upper = upper

    def layout(self, shape: Shape) -> tuple[int, int]:
        return 16, shape.lanes

    def read(self, cpu: Recorder) -> Value:
        lanes = cpu.shape.lanes
        first = lanes * self.upper
        return cpu.read(V0 + cpu.fields[self.fields[0]], 16, 8).pick(range(first, first + lanes))


class Pairs(Simd):
    """Two halves for each lane of the shape. The semantics see them all, or only the `chosen` one of each pair."""

    def __init__(self, name: str, fields: str, chosen: int | None = None) -> None:
        super().__init__(name, fields)
        self.chosen = chosen

    def layout(self, shape: Shape) -> tuple[int, int]:
        return 16, 2 * shape.lanes

    def read(self, cpu: Recorder) -> Value:
        halves = super().read(cpu)
        return halves if self.chosen is None else (halves.as_lanes(32) >> 16 * self.chosen).resize(16)


class HalfElement(Multiplier):
    """`v1.h[7]`, which fills as many lanes as the shape has."""

    def bits(self, shape: Shape) -> int:
        return 16


class PairElement(QuadMultiplier):
    """`v1.2h[3]`."""

    group = "2h"


class ComplexElement(Multiplier):
    """`v1.s[1]`, where the index counts pairs of elements. The pair fills the shape, and must lie within it."""

    def bits(self, shape: Shape) -> int:
        return 2 * shape.bits

    def kinds(self, shape: Shape) -> tuple[str, ...]:
        return (Lane(0, ELEMENT_LETTER[shape.bits], 0).kind,)

    def encode(self, argument: Lane, shape: Shape, fields: Fields) -> None:
        within(argument.index, 0, shape.lanes // 2 - 1, "a pair of lanes")
        self.place(argument, shape, fields)

    def decode(self, fields: Fields, shape: Shape) -> Lane:
        number, index = self.find(fields, shape)
        reserved_if(index >= shape.lanes // 2)
        return Lane(number, ELEMENT_LETTER[shape.bits], index)

    def read(self, cpu: Recorder) -> Value:
        return super().read(cpu).splat(cpu.shape.lanes // 2).as_lanes(cpu.shape.bits)


VnLower, VmLower = Halves("Vn.h", "n"), Halves("Vm.h", "m")
VnHigher, VmHigher = Halves("Vn.h", "n", upper=True), Halves("Vm.h", "m", upper=True)
VnPairs, VmPairs = Pairs("Vn.h", "n"), Pairs("Vm.h", "m")
VnEven, VmEven = Pairs("Vn.h", "n", chosen=0), Pairs("Vm.h", "m", chosen=0)
VnOdd, VmOdd = Pairs("Vn.h", "n", chosen=1), Pairs("Vm.h", "m", chosen=1)
VmHLane, VmPairLane = HalfElement("Vm.h[i]", "m4 index:3"), PairElement("Vm.2h[i]", "m4 index:3")
VmComplexLane = ComplexElement("Vm[i]", "m4 index:3")
