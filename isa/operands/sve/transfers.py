"""The registers that SVE loads and stores."""

from isa.arguments import ELEMENT_LETTER, ZList, ZReg
from isa.operands.base import Fields, Operand
from isa.operands.sve.predication import PredicateOperand, read_predicate, write_predicate
from isa.recorder import Recorder
from isa.registers import V0
from isa.shapes import Shape
from isa.values import Value


class Transferred(Operand):
    """`{z0.s, z1.s}`. The semantics see a list of values, or for one register a value. gcc gives one no braces."""

    def __init__(self, count: int, use: str) -> None:
        super().__init__(f"{{Zt x{count}}}" if count > 1 else "{Zt}", "t", use)
        self.count = count

    def kinds(self, shape: Shape) -> tuple[str, ...]:
        listed = self.decode({"t": 0}, shape)
        return (listed.kind,) if self.count > 1 else (listed.kind, ZReg(0, listed.element).kind)

    def encode(self, argument: ZList | ZReg, shape: Shape, fields: Fields) -> None:
        fields["t"] = argument.first if isinstance(argument, ZList) else argument.number

    def decode(self, fields: Fields, shape: Shape) -> ZList | ZReg:
        return ZList(fields["t"], self.count, ELEMENT_LETTER[shape.bits])

    def _registers(self, cpu: Recorder) -> list[int]:
        cpu.traits.add("fp")
        return [V0 + (cpu.fields["t"] + i) % 32 for i in range(self.count)]

    def read(self, cpu: Recorder) -> list[Value] | Value:
        values = [cpu.read(register, cpu.shape.bits, cpu.shape.lanes, "stored") for register in self._registers(cpu)]
        return values if self.count > 1 else values[0]

    def write(self, cpu: Recorder, value: list[Value] | Value) -> None:
        for register, part in zip(self._registers(cpu), value if isinstance(value, list) else [value], strict=True):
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
