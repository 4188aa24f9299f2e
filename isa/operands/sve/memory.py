"""SVE's addresses. Only the lanes that the governing predicate makes active are loaded or stored."""

from isa.arguments import ELEMENT_LETTER, Mem, Reg, Shifted, ZList, ZReg
from isa.operands.base import Fields, Unfit, reserved_if
from isa.operands.memory import Based
from isa.operands.sve.predication import active_lanes
from isa.operands.sve.vectors import Scalable
from isa.recorder import Recorder
from isa.registers import V0
from isa.shapes import Shape, log2
from isa.values import Value


class Transferred(Scalable):
    """`{z0.s}`."""

    def kinds(self, shape: Shape) -> tuple[str, ...]:
        return (self.decode({"t": 0}, shape).kind,)

    def encode(self, argument: ZList, shape: Shape, fields: Fields) -> None:
        fields["t"] = argument.first

    def decode(self, fields: Fields, shape: Shape) -> ZList:
        return ZList(fields["t"], 1, ELEMENT_LETTER[shape.bits])


class Predicated(Based):
    def read(self, cpu: Recorder) -> Value:
        return cpu.load(self.address(cpu), self.bits, cpu.shape.lanes, active_lanes(cpu))

    def write(self, cpu: Recorder, value: Value) -> None:
        cpu.store(self.address(cpu), value.resize(self.bits), active=active_lanes(cpu))


class ScalarPlusScalar(Predicated):
    """`[x1, x2, lsl #2]`."""

    def kinds(self, shape: Shape) -> tuple[str, ...]:
        return ("[x, r]",)

    def encode_offset(self, argument: Mem, shape: Shape, fields: Fields) -> None:
        index = argument.offset
        if (
            not isinstance(index, Shifted)
            or (index.how, index.amount) != ("lsl", log2(self.bits // 8))
            or index.operand.bank != "x"
            or index.operand.number > 30
        ):
            raise Unfit("indexed by x0 to x30, shifted by the size")
        fields["m"] = index.operand.number

    def decode(self, fields: Fields, shape: Shape) -> Mem:
        reserved_if(fields["m"] == 31)
        return Mem(super().decode(fields, shape).base, Shifted(Reg("x", fields["m"]), "lsl", log2(self.bits // 8)))

    def displace(self, cpu: Recorder, base: Value) -> Value:
        return base + (cpu.read(cpu.fields["m"], 64, role="address") << log2(self.bits // 8))


class ScalarPlusVector(Predicated):
    """`[x1, z2.d]`."""

    def kinds(self, shape: Shape) -> tuple[str, ...]:
        return ("[x, z.d]",)

    def encode_offset(self, argument: Mem, shape: Shape, fields: Fields) -> None:
        if not isinstance(argument.offset, ZReg):
            raise Unfit("indexed by a vector that is not shifted")
        fields["m"] = argument.offset.number

    def decode(self, fields: Fields, shape: Shape) -> Mem:
        return Mem(super().decode(fields, shape).base, ZReg(fields["m"], "d"))

    def displace(self, cpu: Recorder, base: Value) -> Value:
        return cpu.read(V0 + cpu.fields["m"], 64, cpu.shape.lanes, "address") + base


Zt, ZtOut = Transferred("{Zt}", "t", "w", unpacked=False), Transferred("{Zt}", "t", role="stored")
Indexed, Gathered = ScalarPlusScalar("[Xn, Xm]", "n m"), ScalarPlusVector("[Xn, Zm.d]", "n m")
