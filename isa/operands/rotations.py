"""The angle by which a complex instruction turns an operand. The semantics get it in degrees."""

from isa.arguments import Imm
from isa.operands.base import Fields, Unfit
from isa.operands.immediates import Number
from isa.shapes import Shape


class Angle(Number):
    """Its field numbers the angles that it may be."""

    def __init__(self, fields: str, angles: range) -> None:
        super().__init__("#rotation", fields)
        self.angles = angles

    def encode(self, argument: Imm, shape: Shape, fields: Fields) -> None:
        if argument.value not in self.angles:
            raise Unfit(f"{', '.join(map(str, self.angles[:-1]))} or {self.angles[-1]}")
        fields[self.fields[0]] = self.angles.index(argument.value)

    def decode(self, fields: Fields, shape: Shape) -> Imm:
        return Imm(self.angles[fields[self.fields[0]]])


Rotation, OddRotation = Angle("rot:2", range(0, 360, 90)), Angle("rot", range(90, 360, 180))
