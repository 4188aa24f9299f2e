"""The constants and the registers that only SVE's floating point has."""

from isa.arguments import Float, Imm
from isa.operands.base import Fields, Operand, Unfit
from isa.operands.immediates import Number
from isa.operands.sve.elements import Alternate, IndexedElement
from isa.operands.sve.vectors import Scalable
from isa.operands.vector_immediates import float_given
from isa.recorder import Recorder
from isa.semantics.floating import float_bits
from isa.shapes import Shape
from isa.values import Value, constant


class EitherFloat(Operand):
    """One of two constants."""

    def __init__(self, *choices: float) -> None:
        super().__init__("|".join(f"#{choice}" for choice in choices), "i1")
        self.choices = choices

    def kinds(self, shape: Shape) -> tuple[str, ...]:
        return "#.", "#"

    def encode(self, argument: Float | Imm, shape: Shape, fields: Fields) -> None:
        value = float_given(argument, shape)
        if value not in self.choices or str(value) == "-0.0":
            raise Unfit(" or ".join(f"#{choice}" for choice in self.choices))
        fields["i1"] = self.choices.index(value)

    def decode(self, fields: Fields, shape: Shape) -> Float:
        return Float(self.choices[fields["i1"]])

    def read(self, cpu: Recorder) -> Value:
        bits = cpu.shape.bits
        return constant(float_bits(self.choices[cpu.fields["i1"]], bits), bits, cpu.shape.lanes)


HalfOrOne, HalfOrTwo, ZeroOrOne = EitherFloat(0.5, 1.0), EitherFloat(0.5, 2.0), EitherFloat(0.0, 1.0)
SeriesTerm = Number("#term", "imm3")

# A conversion has the shape of its wider side. The other lies at the bottom of each lane, or in SVE2 at the top.
ZdLowH, ZnLowH = Scalable("Zd.h", "d", "w", bits=16, unpacked=True), Scalable("Zn.h", "n", bits=16, unpacked=True)
ZdLowS, ZnLowS = Scalable("Zd.s", "d", "w", bits=32, unpacked=True), Scalable("Zn.s", "n", bits=32, unpacked=True)
ZdTop = Alternate("Zd.top", "d", "w", top=True)

ZmPairs, ZmPairLane = Scalable("Zm.pairs", "m", narrower=2), IndexedElement("Zm.pairs[i]", "m3 i2", narrower=2)
