"""The sources of SVE's permutes: lists of vectors, and any one element."""

from isa.arguments import ELEMENT_LETTER, Reg, ZReg
from isa.operands.base import Fields, Operand, reserved_if, within
from isa.operands.immediates import Number
from isa.operands.sve.vectors import Scalable, ScalableList, Twice
from isa.recorder import Recorder
from isa.registers import V0
from isa.shapes import Shape
from isa.values import Value

_INDEXED_BITS = 512  # As far as an index can reach, whatever the vector length.


class SourceList(ScalableList):
    """The semantics get a list of values."""

    def read(self, cpu: Recorder) -> list[Value]:
        cpu.note_registers(self.count)
        return [cpu.read(register, cpu.shape.bits, cpu.shape.lanes) for register in self.registers(cpu)]


class Broadcast(Operand):
    """`z1.s[3]`, in every lane. It is zero if the vector is too short to have it.

    The lowest set bit of imm7 gives the element's size, and the bits above are the index.
    """

    def kinds(self, shape: Shape) -> tuple[str, ...]:
        return (ZReg(0, ELEMENT_LETTER[shape.bits], 0).kind,)

    def encode(self, argument: ZReg, shape: Shape, fields: Fields) -> None:
        index = within(argument.index or 0, 0, _INDEXED_BITS // shape.bits - 1, "indexed by a number")
        fields.update(n=argument.number, imm7=(2 * index + 1) * shape.bits // 8)

    def decode(self, fields: Fields, shape: Shape) -> ZReg:
        index, size = divmod(fields["imm7"], shape.bits // 4)
        reserved_if(size != shape.bits // 8)
        return ZReg(fields["n"], ELEMENT_LETTER[shape.bits], index)

    def read(self, cpu: Recorder) -> Value:
        cpu.traits.add("element")
        index, bits = int(cpu.fields["imm7"] // (cpu.shape.bits // 4)), min(cpu.shape.bits, 64)
        whole, parts = cpu.read(V0 + cpu.fields["n"], bits, cpu.vector_bits // bits), cpu.shape.bits // bits
        if index >= cpu.shape.lanes:
            return whole.like(0)
        return whole.pick(index * parts + i % parts for i in range(whole.lanes))


class FirstElement(Operand):
    """`s1`, as another name for `z1.s[0]`."""

    def kinds(self, shape: Shape) -> tuple[str, ...]:
        return (ELEMENT_LETTER[shape.bits],)

    def encode(self, argument: Reg, shape: Shape, fields: Fields) -> None:
        fields.update(n=argument.number, imm7=shape.bits // 8)

    def decode(self, fields: Fields, shape: Shape) -> Reg:
        reserved_if(fields["imm7"] != shape.bits // 8)
        return Reg(ELEMENT_LETTER[shape.bits], fields["n"])


Zdm = Twice("Zd", "d m", "w")
ZnNarrow = Scalable("Zn.half", "n", narrower=2)
Position = Number("#imm", "imm8")
ZnList, ZnPair = SourceList("{Zn}", "n", 1), SourceList("{Zn, Zn+1}", "n", 2)
ZnElement, ZnFirst = Broadcast("Zn[i]", "n imm7"), FirstElement("Vn", "n imm7")
