"""Some of a scalable vector's elements: one in each 128-bit segment, or every other one."""

from isa.arguments import ZReg
from isa.operands.base import Fields, within
from isa.operands.sve.vectors import Scalable
from isa.recorder import Recorder
from isa.shapes import Shape
from isa.values import Value


class IndexedElement(Scalable):
    """`z2.s[1]`. Each 128-bit segment is filled with copies of its own element at that index.

    The fields are the register's and the index's, as in "m3 i2". An index with fewer values than a segment has
    elements chooses a group of them: a complex number, or the four bytes of a dot product.
    """

    def _choices(self) -> int:
        return 1 << self.widths[self.fields[1]]

    def encode(self, argument: ZReg, shape: Shape, fields: Fields) -> None:
        super().encode(argument, shape, fields)
        fields[self.fields[1]] = within(argument.index or 0, 0, self._choices() - 1, "indexed by a number")

    def decode(self, fields: Fields, shape: Shape) -> ZReg:
        register = super().decode(fields, shape)
        return ZReg(register.number, register.element, fields[self.fields[1]])

    def _lanes(self, cpu: Recorder, role: str) -> Value:
        cpu.traits.add("element")
        whole, choices, index = super()._lanes(cpu, role), self._choices(), int(cpu.fields[self.fields[1]])
        groups = whole.as_lanes(128 // choices)
        return groups.pick(i - i % choices + index for i in range(groups.lanes)).as_lanes(whole.bits)


class Alternate(Scalable):
    """The bottom or the top half of each of the shape's lanes: the even or the odd elements of half its size.

    The shape's `T` says which, unless `top` does. Writing the bottoms clears the tops; writing the tops keeps the rest.
    """

    def __init__(self, name: str, fields: str, use: str = "r", top: bool | None = None) -> None:
        super().__init__(name, fields, use, narrower=2, unpacked=True)
        self.top = top

    def _is_top(self, shape: Shape) -> bool:
        return bool(shape.pins["T"]) if self.top is None else self.top

    def read(self, cpu: Recorder) -> Value:
        half = self.element_bits(cpu.shape)
        return (self._lanes(cpu, self.role) >> half * self._is_top(cpu.shape)).resize(half)

    def write(self, cpu: Recorder, value: Value) -> None:
        cpu.traits.add("narrow")
        lanes = value.unsigned.widen()
        if self._is_top(cpu.shape):
            lanes = lanes << value.bits | self._lanes(cpu, "merged") & value.unsigned.highest
        super().write(cpu, lanes)


# For 16-, 32- and 64-bit elements, or for pairs of half those sizes.
ZmH, ZmS, ZmD = (IndexedElement("Zm[i]", fields) for fields in ("m3 i3", "m3 i2", "m4 i1"))
# For the long operations that give 32- and 64-bit lanes.
ZmHalfS, ZmHalfD = (IndexedElement("Zm[i]", fields, narrower=2, unpacked=True) for fields in ("m3 i3", "m4 i2"))
# For the dot products that give 32- and 64-bit lanes.
ZmQuadS, ZmQuadD = (IndexedElement("Zm.quads[i]", fields, narrower=4) for fields in ("m3 i2", "m4 i1"))

ZdHalf, ZnHalf, ZmHalf = Alternate("Zd.half", "d", "w"), Alternate("Zn.half", "n"), Alternate("Zm.half", "m")
ZnBottom, ZnTop = Alternate("Zn.bottom", "n", top=False), Alternate("Zn.top", "n", top=True)
ZmBottom, ZmTop = Alternate("Zm.bottom", "m", top=False), Alternate("Zm.top", "m", top=True)
