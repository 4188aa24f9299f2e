"""General and SIMD registers as SVE's rows use them."""

from isa.arguments import Reg
from isa.operands.base import Fields, Unfit
from isa.operands.general import General
from isa.operands.vectors import Arranged
from isa.shapes import Shape


class TiedGeneral(General):
    """A source that repeats the destination's number."""

    dependent = True

    def encode(self, argument: Reg, shape: Shape, fields: Fields) -> None:
        if argument != (destination := self.decode(fields, shape)):
            raise Unfit(f"the destination, {destination}")


class TiedSimd(Arranged):
    """A source that repeats the destination."""

    dependent = True

    def encode(self, argument: object, shape: Shape, fields: Fields) -> None:
        if argument != (destination := self.decode(fields, shape)):
            raise Unfit(f"the destination, {destination}")


RdAgain, VdAgain = TiedGeneral("Rdn", "d"), TiedSimd("Vdn", "d")
VScalar = Arranged("Vn", "v")  # Its own field tells an alias which of two rows it stands for.
