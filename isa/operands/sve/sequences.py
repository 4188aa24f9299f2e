"""The operands of index and adr, which make vectors of offsets and addresses."""

from isa.arguments import ELEMENT_LETTER, Mem, Shifted, ZReg
from isa.operands.base import Fields, Operand, Unfit, within
from isa.operands.control import Implicit
from isa.operands.sve.vectors import Zm, Zn
from isa.recorder import Recorder
from isa.semantics.integer import extend
from isa.semantics.predicates import lane_numbers
from isa.shapes import Shape
from isa.values import Value


class Positions(Implicit):
    def read(self, cpu: Recorder) -> Value:
        return lane_numbers(cpu.shape.bits, cpu.shape.lanes)


class VectorSum(Operand):
    """`[z1.d, z2.d, sxtw #2]`. The semantics get the addresses, and memory is not touched."""

    def __init__(self, how: str) -> None:
        super().__init__(f"[Zn, Zm, {how}]", "n m msz:2")
        self.how = how

    def kinds(self, shape: Shape) -> tuple[str, ...]:
        return (self.decode(dict.fromkeys(self.fields, 0), shape).kind,)

    def encode(self, argument: Mem, shape: Shape, fields: Fields) -> None:
        offset = Shifted(argument.offset, "lsl", 0) if isinstance(argument.offset, ZReg) else argument.offset
        assert isinstance(offset, Shifted) and isinstance(offset.operand, ZReg)
        if offset.how != self.how or (offset.how, offset.amount) == ("lsl", None):
            extensions = ", or extended by sxtw or uxtw" * (shape.bits > 32)
            raise Unfit(f"an address whose offset is shifted by lsl and an amount{extensions}")
        amount = within(offset.amount or 0, 0, 3, "an address whose offset is shifted by an amount")
        fields.update(n=argument.base.number, m=offset.operand.number, msz=amount)

    def decode(self, fields: Fields, shape: Shape) -> Mem:
        base, offset = (ZReg(fields[name], ELEMENT_LETTER[shape.bits]) for name in "nm")
        is_plain = self.how == "lsl" and not fields["msz"]
        return Mem(base, offset if is_plain else Shifted(offset, self.how, fields["msz"] or None))

    def read(self, cpu: Recorder) -> Value:
        base, offset = Zn.read(cpu), Zm.read(cpu)
        return base + ((offset if self.how == "lsl" else extend(offset, self.how)) << cpu.fields["msz"])


LaneNumbers = Positions("lanes")
SumLsl, SumSxtw, SumUxtw = map(VectorSum, ("lsl", "sxtw", "uxtw"))
