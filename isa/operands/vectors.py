"""SIMD and floating-point registers: whole, one lane, and lists."""

from isa.arguments import ELEMENT_LETTER, Lane, Reg, Vec, VecList
from isa.operands.base import Fields, Operand, Unfit, reserved_if, within
from isa.recorder import Recorder
from isa.registers import V0
from isa.shapes import Shape, log2
from isa.values import Value


def arrangement(bits: int, lanes: int) -> str:
    return f"{lanes}{ELEMENT_LETTER[bits]}"


class Simd(Operand):
    """A register in the shape's arrangement: `v1.4s`, or `s1` for a scalar shape. A write clears the rest of it."""

    def __init__(self, name: str, fields: str, use: str = "r", role: str = "value") -> None:
        super().__init__(name, fields, use)
        self.role = role

    def layout(self, shape: Shape) -> tuple[int, int]:
        """The bits of an element, and the lanes; no lanes for a scalar."""
        return shape.bits, shape.lanes * shape.vector

    def argument(self, number: int, shape: Shape) -> Reg | Vec:
        bits, lanes = self.layout(shape)
        return Vec(number, arrangement(bits, lanes)) if lanes else Reg(ELEMENT_LETTER[bits], number)

    def kinds(self, shape: Shape) -> tuple[str, ...]:
        return (self.argument(0, shape).kind,)

    def encode(self, argument: Reg | Vec, shape: Shape, fields: Fields) -> None:
        for field in self.fields:
            fields[field] = argument.number

    def decode(self, fields: Fields, shape: Shape) -> Reg | Vec:
        reserved_if(fields[self.fields[0]] != fields[self.fields[-1]])
        return self.argument(fields[self.fields[0]], shape)

    def read(self, cpu: Recorder) -> Value:
        bits, lanes = self.layout(cpu.shape)
        return cpu.read(V0 + cpu.fields[self.fields[0]], bits, lanes or 1, self.role)

    def write(self, cpu: Recorder, value: Value) -> None:
        bits, lanes = self.layout(cpu.shape)
        filled = value.resize(bits).splat(lanes or 1) if value.lanes == 1 else value
        assert filled.node.size == bits * (lanes or 1), f"the semantics give {self.name} a value of the wrong size"
        cpu.write(V0 + cpu.fields[self.fields[0]], filled)


class Arranged(Simd):
    """A register with its own layout. No `bits` means the shape's, and no `lanes` a scalar."""

    def __init__(
        self, name: str, fields: str, use: str = "r", bits: int = 0, lanes: int = 0, role: str = "value"
    ) -> None:
        super().__init__(name, fields, use, role)
        self.bits = bits
        self.lanes = lanes

    def layout(self, shape: Shape) -> tuple[int, int]:
        return self.bits or shape.bits, self.lanes


class Transferred(Simd):
    """What a load or store moves."""

    def read(self, cpu: Recorder) -> Value:
        cpu.traits.add("fp")
        return super().read(cpu)

    def write(self, cpu: Recorder, value: Value) -> None:
        cpu.traits.add("fp")
        super().write(cpu, value)


class Element(Operand):
    """One lane, `v1.s[3]`, of the register in the first field. A write keeps the other lanes."""

    def bits(self, shape: Shape) -> int:
        return shape.bits

    def kinds(self, shape: Shape) -> tuple[str, ...]:
        return (Lane(0, ELEMENT_LETTER[self.bits(shape)], 0).kind,)

    def encode(self, argument: Lane, shape: Shape, fields: Fields) -> None:
        within(argument.index, 0, 128 // self.bits(shape) - 1, "a lane")
        self.place(argument, shape, fields)

    def place(self, lane: Lane, shape: Shape, fields: Fields) -> None:
        raise NotImplementedError

    def find(self, fields: Fields, shape: Shape) -> tuple[int, int]:
        """The register and the index."""
        raise NotImplementedError

    def decode(self, fields: Fields, shape: Shape) -> Lane:
        number, index = self.find(fields, shape)
        return Lane(number, ELEMENT_LETTER[self.bits(shape)], index)

    def _whole(self, cpu: Recorder, role: str) -> tuple[Value, int, int]:
        number, index = self.find(cpu.fields, cpu.shape)
        bits = self.bits(cpu.shape)
        cpu.traits.add("element")
        return cpu.read(V0 + number, bits, 128 // bits, role), number, index

    def read(self, cpu: Recorder) -> Value:
        whole, _, index = self._whole(cpu, "value")
        return whole.lane(index)

    def write(self, cpu: Recorder, value: Value) -> None:
        whole, number, index = self._whole(cpu, "merged")
        cpu.write(V0 + number, whole.with_lane(index, value.resize(whole.bits)))


class CopiedElement(Element):
    """The lane of dup, ins and umov: imm5's lowest set bit gives the size, and the bits above it the index."""

    def place(self, lane: Lane, shape: Shape, fields: Fields) -> None:
        fields[self.fields[0]] = lane.number
        fields["imm5"] = (2 * lane.index + 1) * (shape.bits // 8)

    def find(self, fields: Fields, shape: Shape) -> tuple[int, int]:
        index, marker = divmod(fields["imm5"], shape.bits // 4)
        reserved_if(marker != shape.bits // 8)
        return fields[self.fields[0]], index


class InsertedElement(Element):
    """The source lane of ins. The bits of imm4 below the index are ignored."""

    def place(self, lane: Lane, shape: Shape, fields: Fields) -> None:
        fields.update(n=lane.number, imm4=lane.index * (shape.bits // 8))

    def find(self, fields: Fields, shape: Shape) -> tuple[int, int]:
        return fields["n"], fields["imm4"] // (shape.bits // 8)


class UpperHalf(Element):
    """`v1.d[1]`, as fmov names it."""

    def place(self, lane: Lane, shape: Shape, fields: Fields) -> None:
        within(lane.index, 1, 1, "lane")
        fields[self.fields[0]] = lane.number

    def find(self, fields: Fields, shape: Shape) -> tuple[int, int]:
        return fields[self.fields[0]], 1


class NumberedElement(Element):
    """Its second field is the index and nothing else."""

    def place(self, lane: Lane, shape: Shape, fields: Fields) -> None:
        fields.update(zip(self.fields, (lane.number, lane.index), strict=True))

    def find(self, fields: Fields, shape: Shape) -> tuple[int, int]:
        return fields[self.fields[0]], fields[self.fields[1]]


class Multiplier(Element):
    """A by-element operand, which fills every lane. Beyond 16-bit elements, the low bit of `index` is m's top bit."""

    def place(self, lane: Lane, shape: Shape, fields: Fields) -> None:
        if self.bits(shape) == 16 and lane.number > 15:
            raise Unfit("a lane of v0 to v15")
        packed = lane.index << log2(self.bits(shape) // 16) | lane.number >> 4
        fields.update(index=packed, m4=lane.number)

    def find(self, fields: Fields, shape: Shape) -> tuple[int, int]:
        index, high = divmod(fields["index"], self.bits(shape) // 16)
        reserved_if(high > 1)
        return high << 4 | fields["m4"], index

    def read(self, cpu: Recorder) -> Value:
        return super().read(cpu).splat(cpu.shape.lanes)


class Filled(Simd):
    """The destination of dup from a general register, whose imm5 gives the element size and nothing else."""

    def encode(self, argument: Reg | Vec, shape: Shape, fields: Fields) -> None:
        fields.update(d=argument.number, imm5=shape.bits // 8)

    def decode(self, fields: Fields, shape: Shape) -> Reg | Vec:
        reserved_if(fields["imm5"] % (shape.bits // 4) != shape.bits // 8)
        return self.argument(fields["d"], shape)


class RegisterList(Operand):
    """`{v0.4s, v1.4s}`. The semantics see a list of values, or for one register a value."""

    def __init__(self, count: int, use: str) -> None:
        super().__init__(f"{{Vt x{count}}}" if count > 1 else "{Vt}", "t", use)
        self.count = count

    def kinds(self, shape: Shape) -> tuple[str, ...]:
        return (self.decode({"t": 0}, shape).kind,)

    def encode(self, argument: VecList, shape: Shape, fields: Fields) -> None:
        fields["t"] = argument.first

    def decode(self, fields: Fields, shape: Shape) -> VecList:
        return VecList(fields["t"], self.count, arrangement(shape.bits, shape.lanes))

    def _registers(self, cpu: Recorder) -> list[int]:
        cpu.traits.add("fp")
        return [V0 + (cpu.fields["t"] + i) % 32 for i in range(self.count)]

    def read(self, cpu: Recorder) -> list[Value] | Value:
        values = [cpu.read(register, cpu.shape.bits, cpu.shape.lanes, "stored") for register in self._registers(cpu)]
        return values if self.count > 1 else values[0]

    def write(self, cpu: Recorder, value: list[Value] | Value) -> None:
        for register, part in zip(self._registers(cpu), value if isinstance(value, list) else [value], strict=True):
            cpu.write(register, part.splat(cpu.shape.lanes) if part.lanes == 1 else part)


Vd, Vn, Vm = Simd("Vd", "d", "w"), Simd("Vn", "n"), Simd("Vm", "m")
Va = Simd("Va", "a", role="accumulator")
Vacc = Simd("Vd", "d", "rw", role="accumulator")
Vdn = Simd("Vd", "d", "rw")
Vnm = Simd("Vn", "n m")  # One register in both fields.
Hd, Sd, Dd = (Arranged(f"{ELEMENT_LETTER[bits].upper()}d", "d", "w", bits) for bits in (16, 32, 64))
Hn = Arranged("Hn", "n", bits=16)
VnPair = Arranged("Vn.2", "n", lanes=2)
VdScalar = Arranged("Vd", "d", "w")
VdFilled = Filled("Vd", "d imm5", "w")

VdLane, VnLane = CopiedElement("Vd[i]", "d imm5", "w"), CopiedElement("Vn[i]", "n imm5")
VnInserted = InsertedElement("Vn[j]", "n imm4")
VdUpper, VnUpper = UpperHalf("Vd.d[1]", "d", "w"), UpperHalf("Vn.d[1]", "n")
VmLane = Multiplier("Vm[i]", "m4 index:3")

Vt, Vu = Transferred("Vt", "t", "w"), Transferred("Vt2", "u", "w")
VtOut, VuOut = Transferred("Vt", "t", role="stored"), Transferred("Vt2", "u", role="stored")
List1, List2, List3, List4 = (RegisterList(count, "w") for count in (1, 2, 3, 4))
List1Out, List2Out, List3Out, List4Out = (RegisterList(count, "r") for count in (1, 2, 3, 4))
