"""The registers that SVE loads and stores."""

from isa.arguments import ZReg
from isa.operands.base import Fields
from isa.operands.sve.predication import PredicateOperand, read_predicate, write_predicate
from isa.operands.sve.vectors import ScalableList
from isa.recorder import Recorder
from isa.shapes import Shape
from isa.values import Value


class Transferred(ScalableList):
    """The semantics see a list of values, or for one register a value."""

    def __init__(self, count: int, use: str) -> None:
        super().__init__(f"{{Zt x{count}}}" if count > 1 else "{Zt}", "t", count, use)

    def registers(self, cpu: Recorder) -> list[int]:
        cpu.traits.add("fp")
        return super().registers(cpu)

    def read(self, cpu: Recorder) -> list[Value] | Value:
        values = [cpu.read(register, cpu.shape.bits, cpu.shape.lanes, "stored") for register in self.registers(cpu)]
        return values if self.count > 1 else values[0]

    def write(self, cpu: Recorder, value: list[Value] | Value) -> None:
        for register, part in zip(self.registers(cpu), value if isinstance(value, list) else [value], strict=True):
            cpu.write(register, part)


class WholeVector(Transferred):
    """`z0`."""

    def __init__(self, use: str) -> None:
        super().__init__(1, use)
        self.name = "Zt"

    def kinds(self, shape: Shape) -> tuple[str, ...]:
        return (ZReg(0).kind,)

    def decode(self, fields: Fields, shape: Shape) -> ZReg:
        return ZReg(fields["t"])


class WholePredicate(PredicateOperand):
    """`p0`. The semantics see it as it lies in memory, eight bits to a byte."""

    def suffix(self, shape: Shape) -> str:
        return ""

    def read(self, cpu: Recorder) -> Value:
        return read_predicate(cpu, self.register(cpu), 8, "stored").as_lanes(8)

    def write(self, cpu: Recorder, value: Value) -> None:
        write_predicate(cpu, self.register(cpu), value.as_lanes(1))


Zt1, Zt2, Zt3, Zt4 = (Transferred(count, "w") for count in (1, 2, 3, 4))
Zt1Out, Zt2Out, Zt3Out, Zt4Out = (Transferred(count, "r") for count in (1, 2, 3, 4))
Zt, ZtOut = WholeVector("w"), WholeVector("r")
Pt, PtOut = WholePredicate("Pt", "t4", "w"), WholePredicate("Pt", "t4")
