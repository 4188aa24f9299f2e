"""SVE's addresses, named as in the manual. Each is given the access that it makes: `ScalarVL4(LOAD)`."""

from copy import copy
from itertools import product
from typing import Self

from isa.arguments import ELEMENT_LETTER, SP, ZR, Imm, Mem, Reg, Shifted, ZReg
from isa.operands.base import Fields, Unfit, reserved_if, sign_extend, within
from isa.operands.general import read_general
from isa.operands.memory import Based
from isa.operands.sve.accesses import Access
from isa.operands.system import Option
from isa.recorder import Recorder
from isa.registers import V0
from isa.shapes import Shape
from isa.values import Value


class Address(Based):
    access: Access

    def __call__(self, access: Access) -> Self:
        used = copy(self)
        used.access, used.reads, used.writes, used.hint = access, access.reads, access.writes, access.hint
        return used

    def read(self, cpu: Recorder) -> Value | list[Value]:
        return self.access.load(cpu, self.address(cpu))

    def write(self, cpu: Recorder, value: Value | list[Value]) -> None:
        self.access.store(cpu, self.address(cpu), value)

    def at(self, fields: Fields, shape: Shape, offset: Imm | Reg | ZReg | Shifted | None) -> Mem:
        return Mem(Based.decode(self, fields, shape).base, offset)


class ScalarPlusImmediate(Address):
    """`[x1, #-2, mul vl]`, or where the access counts in bytes `[x1, #16]`."""

    def __init__(self, name: str, fields: str, signed: bool = True) -> None:
        super().__init__(name, fields)
        self.signed = signed

    def kinds(self, shape: Shape) -> tuple[str, ...]:
        return ("[x, #, mul vl]", "[x, #]") if self.access.step(shape).in_vectors else ("[x, #]",)

    def encode_offset(self, argument: Mem, shape: Shape, fields: Fields) -> None:
        (step, in_vectors), field = self.access.step(shape), self.fields[1]
        offset = argument.offset.operand if isinstance(argument.offset, Shifted) else argument.offset
        number = offset.value if isinstance(offset, Imm) else 0
        if in_vectors and number and offset is argument.offset:
            raise Unfit("at an offset in vectors, such as #1, mul vl")
        span = step << self.widths[field]
        low = -span // 2 if self.signed else 0
        fields[field] = within(number, low, low + span - step, "at an offset that is", step)

    def _offset(self, fields: Fields, shape: Shape) -> int:
        field = self.fields[1]
        steps = sign_extend(fields[field], self.widths[field]) if self.signed else fields[field]
        return steps * self.access.step(shape).size

    def decode(self, fields: Fields, shape: Shape) -> Mem:
        offset = self._offset(fields, shape)
        written = Shifted(Imm(offset), "mul vl") if self.access.step(shape).in_vectors else Imm(offset)
        return self.at(fields, shape, written if offset else None)

    def displace(self, cpu: Recorder, base: Value) -> Value:
        unit = self.access.vector_bytes(cpu) if self.access.step(cpu.shape).in_vectors else 1
        return base + self._offset(cpu.fields, cpu.shape) * unit


def _index(address: Mem) -> tuple[object, str, int]:
    """Its index, how that is shifted or extended, and by how much."""
    offset = address.offset
    return (offset.operand, offset.how, offset.amount or 0) if isinstance(offset, Shifted) else (offset, "lsl", 0)


def _written(index: Reg | ZReg, how: str, amount: int) -> Reg | ZReg | Shifted:
    return index if how == "lsl" and not amount else Shifted(index, how, amount or None)


class ScalarPlusScalar(Address):
    """`[x1, x2, lsl #2]`. Only an `optional` index may be xzr, which it is if it is left out."""

    def __init__(self, name: str, fields: str, optional: bool = False) -> None:
        super().__init__(name, fields)
        self.optional = optional

    def kinds(self, shape: Shape) -> tuple[str, ...]:
        return ("[x, r]", "[x, #]") if self.optional else ("[x, r]",)

    def encode_offset(self, argument: Mem, shape: Shape, fields: Fields) -> None:
        scale, last = shape.pins["msz"], ZR if self.optional else ZR - 1
        index, how, amount = _index(argument) if argument.offset else (Reg("x", ZR), "lsl", scale)
        if not (isinstance(index, Reg) and (index.bank, how, amount) == ("x", "lsl", scale) and index.number <= last):
            raise Unfit(f"indexed by x0 to x30, with {f'lsl #{scale}' if scale else 'no shift'}")
        fields["m"] = index.number

    def decode(self, fields: Fields, shape: Shape) -> Mem:
        reserved_if(not self.optional and fields["m"] == ZR)
        return self.at(fields, shape, _written(Reg("x", fields["m"]), "lsl", shape.pins["msz"]))

    def displace(self, cpu: Recorder, base: Value) -> Value:
        scale = cpu.shape.pins["msz"]
        cpu.traits.update(["indexed", "scaled"] if scale else ["indexed"])
        return base + (read_general(cpu, cpu.fields["m"], 64, "address") << scale)


def _vector(number: int, shape: Shape) -> ZReg:
    return ZReg(number, ELEMENT_LETTER[shape.bits])


def _read_vector(cpu: Recorder, field: str) -> Value:
    return cpu.read(V0 + cpu.fields[field], cpu.shape.bits, cpu.shape.lanes, "address")


class ScalarPlusVector(Address):
    """`[x1, z2.d, lsl #3]`, or with the field `xs`, `[x1, z2.s, sxtw #2]`.

    The field `scaled` says whether the offsets count elements or bytes. Without it they count elements.
    """

    def kinds(self, shape: Shape) -> tuple[str, ...]:
        return (Mem(Reg("x", SP), _vector(0, shape)).kind,)

    def encode_offset(self, argument: Mem, shape: Shape, fields: Fields) -> None:
        (index, how, amount), scale = _index(argument), shape.pins["msz"]
        assert isinstance(index, ZReg)
        ways = ("uxtw", "sxtw") if "xs" in self.fields else ("lsl",)
        amounts = sorted({0, scale}) if "scaled" in self.fields else [scale]
        if how not in ways or amount not in amounts:
            choices = [_written(index, *each) for each in product(ways, amounts)]
            raise Unfit("indexed by " + " or ".join(f"'{choice}'" for choice in choices))
        fields.update(m=index.number, xs=int(how == "sxtw"), scaled=int(amount != 0))

    def _scale(self, fields: Fields, shape: Shape) -> int:
        return shape.pins["msz"] if "scaled" not in self.fields or fields["scaled"] else 0

    def decode(self, fields: Fields, shape: Shape) -> Mem:
        scale = self._scale(fields, shape)
        reserved_if("scaled" in self.fields and not scale and fields["scaled"])
        how = "lsl" if "xs" not in self.fields else "sxtw" if fields["xs"] else "uxtw"
        return self.at(fields, shape, _written(_vector(fields["m"], shape), how, scale))

    def displace(self, cpu: Recorder, base: Value) -> Value:
        offsets, scale = _read_vector(cpu, "m"), self._scale(cpu.fields, cpu.shape)
        cpu.traits.update(["indexed", "scaled"] if scale else ["indexed"])
        if "xs" in self.fields:
            offsets = offsets.resize(32).signed if cpu.fields["xs"] else offsets.resize(32)
        return (offsets.resize(64).unsigned << scale) + base


class VectorPlusImmediate(Address):
    """`[z1.s, #8]`."""

    def kinds(self, shape: Shape) -> tuple[str, ...]:
        return (Mem(_vector(0, shape)).kind,)

    def encode(self, argument: Mem, shape: Shape, fields: Fields) -> None:
        offset, step = argument.offset.value if isinstance(argument.offset, Imm) else 0, 1 << shape.pins["msz"]
        fields.update(n=argument.base.number, imm5=within(offset, 0, 31 * step, "at an offset that is", step))

    def decode(self, fields: Fields, shape: Shape) -> Mem:
        return Mem(_vector(fields["n"], shape), Imm(fields["imm5"] << shape.pins["msz"]) if fields["imm5"] else None)

    def address(self, cpu: Recorder) -> Value:
        return _read_vector(cpu, "n").resize(64) + (cpu.fields["imm5"] << cpu.shape.pins["msz"])


class VectorPlusScalar(Address):
    """`[z1.s, x2]`. The index is xzr if it is left out."""

    def kinds(self, shape: Shape) -> tuple[str, ...]:
        return Mem(_vector(0, shape), Reg("x", ZR)).kind, Mem(_vector(0, shape)).kind

    def encode(self, argument: Mem, shape: Shape, fields: Fields) -> None:
        index = argument.offset or Reg("x", ZR)
        if not isinstance(index, Reg) or index.bank != "x" or index.number == SP:
            raise Unfit("indexed by x0 to x30, with no shift")
        fields.update(n=argument.base.number, m=index.number)

    def decode(self, fields: Fields, shape: Shape) -> Mem:
        return Mem(_vector(fields["n"], shape), Reg("x", fields["m"]))

    def address(self, cpu: Recorder) -> Value:
        return _read_vector(cpu, "n").resize(64) + read_general(cpu, cpu.fields["m"], 64, "address")


ScalarVL4, ScalarVL6, ScalarVL9 = (ScalarPlusImmediate(f"[Xn, #simm{n}, mul vl]", f"n imm{n}") for n in (4, 6, 9))
ScalarImm4 = ScalarPlusImmediate("[Xn, #simm4]", "n imm4")
ScalarImm6 = ScalarPlusImmediate("[Xn, #uimm6]", "n imm6", signed=False)
ScalarScalar = ScalarPlusScalar("[Xn, Xm, lsl]", "n m")
ScalarOptional = ScalarPlusScalar("[Xn{, Xm, lsl}]", "n m", optional=True)
Offsets32 = ScalarPlusVector("[Xn, Zm, extend {#size}]", "n m xs scaled")
Offsets64 = ScalarPlusVector("[Xn, Zm{, lsl}]", "n m scaled")
Indices32, Indices64 = ScalarPlusVector("[Xn, Zm, extend #size]", "n m xs"), ScalarPlusVector("[Xn, Zm, lsl]", "n m")
VectorImm = VectorPlusImmediate("[Zn, #uimm5]", "n imm5")
VectorScalar = VectorPlusScalar("[Zn, Xm]", "n m")

_PREFETCHES = {
    f"p{use}l{level + 1}{policy}": high << 3 | level << 1 | low
    for high, use in enumerate(("ld", "st"))
    for level in range(3)
    for low, policy in enumerate(("keep", "strm"))
}
Prfop = Option("prfop", "prfop:4", _PREFETCHES, "a prefetch hint such as pldl1keep or pstl2strm")
