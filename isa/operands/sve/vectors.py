"""Scalable vector registers."""

from isa.arguments import ELEMENT_LETTER, ZList, ZReg
from isa.operands.base import Fields, Operand, Unfit, reserved_if, within
from isa.operands.sve.predication import governed
from isa.recorder import Recorder
from isa.registers import V0
from isa.shapes import Shape
from isa.values import Value


class Scalable(Operand):
    """`z1.s`. Its elements have `bits`, or else the shape's divided by `narrower`.

    An `unpacked` one has the shape's lanes all the same, with an element at the bottom of each.
    A write heeds the governing predicate, unless it is `whole`.
    """

    def __init__(
        self,
        name: str,
        fields: str,
        use: str = "r",
        role: str = "value",
        bits: int = 0,
        narrower: int = 1,
        unpacked: bool = False,
        whole: bool = False,
    ) -> None:
        super().__init__(name, fields, use)
        self.role, self.bits, self.narrower, self.unpacked, self.whole = role, bits, narrower, unpacked, whole

    def element_bits(self, shape: Shape) -> int:
        return self.bits or shape.bits // self.narrower

    def _lane_bits(self, shape: Shape) -> int:
        return shape.bits if self.unpacked else self.element_bits(shape)

    def kinds(self, shape: Shape) -> tuple[str, ...]:
        return (self.decode(dict.fromkeys(self.fields, 0), shape).kind,)

    def encode(self, argument: ZReg, shape: Shape, fields: Fields) -> None:
        field = self.fields[0]
        fields[field] = within(argument.number, 0, (1 << self.widths[field]) - 1, "a register numbered")

    def decode(self, fields: Fields, shape: Shape) -> ZReg:
        return ZReg(fields[self.fields[0]], ELEMENT_LETTER[self.element_bits(shape)])

    def _lanes(self, cpu: Recorder, role: str) -> Value:
        field, bits = self.fields[0], self._lane_bits(cpu.shape)
        if self.narrower > 1 and not self.writes:
            cpu.traits.add("long")
        if field not in cpu.sources:
            cpu.sources[field] = cpu.read(V0 + cpu.fields[field], bits, cpu.vector_bits // bits, role)
        return cpu.sources[field].as_lanes(bits)

    def read(self, cpu: Recorder) -> Value:
        return self._lanes(cpu, self.role).resize(self.element_bits(cpu.shape))

    def write(self, cpu: Recorder, value: Value) -> None:
        bits = self._lane_bits(cpu.shape)
        if value.lanes == 1 and value.bits < cpu.vector_bits:
            value = value.resize(bits).splat(cpu.vector_bits // bits)
        value = value.resize(bits) if self.unpacked else value.as_lanes(bits)
        assert value.node.size == cpu.vector_bits, f"the semantics give {self.name} a value of the wrong size"
        if cpu.governing and not self.whole:
            value = governed(value, cpu.governing.active, self._lanes(cpu, "merged") if cpu.governing.merges else 0)
        cpu.write(V0 + cpu.fields[self.fields[0]], value)


class Bare(Scalable):
    """`z1`, whose elements do not matter."""

    def decode(self, fields: Fields, shape: Shape) -> ZReg:
        return ZReg(fields[self.fields[0]])


class Twice(Scalable):
    """One register in both of its fields."""

    def encode(self, argument: ZReg, shape: Shape, fields: Fields) -> None:
        fields.update(dict.fromkeys(self.fields, argument.number))

    def decode(self, fields: Fields, shape: Shape) -> ZReg:
        reserved_if(fields[self.fields[0]] != fields[self.fields[1]])
        return super().decode(fields, shape)


class Tied(Scalable):
    """The first source of a destructive instruction, which repeats its destination."""

    dependent = True

    def encode(self, argument: ZReg, shape: Shape, fields: Fields) -> None:
        if argument.number != (number := fields[self.fields[0]]):
            raise Unfit(f"the destination, z{number}")


class ScalableList(Operand):
    """`{z0.s, z1.s}`. gcc writes a list of one without its braces."""

    def __init__(self, name: str, fields: str, count: int, use: str = "r") -> None:
        super().__init__(name, fields, use)
        self.count = count

    def kinds(self, shape: Shape) -> tuple[str, ...]:
        listed = ZList(0, self.count, ELEMENT_LETTER[shape.bits])
        return (listed.kind,) if self.count > 1 else (listed.kind, ZReg(0, listed.element).kind)

    def encode(self, argument: ZList | ZReg, shape: Shape, fields: Fields) -> None:
        fields[self.fields[0]] = argument.first if isinstance(argument, ZList) else argument.number

    def decode(self, fields: Fields, shape: Shape) -> ZList | ZReg:
        return ZList(fields[self.fields[0]], self.count, ELEMENT_LETTER[shape.bits])

    def registers(self, cpu: Recorder) -> list[int]:
        return [V0 + (cpu.fields[self.fields[0]] + i) % 32 for i in range(self.count)]


ZdWhole, ZdInPlace = Scalable("Zd", "d", "w", whole=True), Scalable("Zdn", "d", "rw")
ZmWide = Scalable("Zm.d", "m", bits=64)
Zd, Zn, Zm = Scalable("Zd", "d", "w"), Scalable("Zn", "n"), Scalable("Zm", "m")
Zdn = Tied("Zdn", "d")
Zda = Scalable("Zda", "d", "rw", role="accumulator")
ZdBare, ZnBare = Bare("Zd", "d", "w"), Bare("Zn", "n")
Za, Zk, Znm = Scalable("Za", "a", role="accumulator"), Scalable("Zk", "k"), Twice("Zn", "n m")
ZnPairs = Scalable("Zn.pairs", "n", narrower=2)
ZnQuads, ZmQuads = Scalable("Zn.quads", "n", narrower=4), Scalable("Zm.quads", "m", narrower=4)
