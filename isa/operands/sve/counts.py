"""Numbers that depend on the vector length."""

from isa.arguments import Imm, Name, Shifted
from isa.operands.base import Fields, Operand, Unfit, within
from isa.operands.control import Implicit
from isa.operands.sve.immediates import SignedNumber
from isa.recorder import Recorder
from isa.shapes import Shape
from isa.values import Value, constant, constant_lanes

ALL = 31
_FIXED_COUNTS = dict(enumerate((1, 2, 3, 4, 5, 6, 7, 8, 16, 32, 64, 128, 256), start=1))
_MULTIPLES = {29: 4, 30: 3}
_NAMES = {
    0: "pow2",
    **{pattern: f"vl{count}" for pattern, count in _FIXED_COUNTS.items()},
    **{pattern: f"mul{step}" for pattern, step in _MULTIPLES.items()},
    ALL: "all",
}
_PATTERNS = {name: pattern for pattern, name in _NAMES.items()}


def _lanes_in(pattern: int, lanes: int) -> int:
    """A pattern that has no name, or asks for more lanes than there are, has none."""
    if pattern in (0, ALL):
        return lanes  # That is always a power of two.
    if pattern in _MULTIPLES:
        return lanes - lanes % _MULTIPLES[pattern]
    count = _FIXED_COUNTS.get(pattern, 0)
    return count if count <= lanes else 0


class LanePattern(Operand):
    """`vl4`, `all` or `#14`: some of the first lanes. The semantics see a truth for each lane."""

    def kinds(self, shape: Shape) -> tuple[str, ...]:
        return "name", "#"

    def encode(self, argument: Name | Imm, shape: Shape, fields: Fields) -> None:
        if isinstance(argument, Name) and argument.text not in _PATTERNS:
            raise Unfit("a pattern: all, pow2, mul3, mul4, vl1 to vl8, vl16, vl32, vl64, vl128 or vl256")
        fields["pattern"] = _PATTERNS[argument.text] if isinstance(argument, Name) else within(argument.value, 0, ALL)

    def decode(self, fields: Fields, shape: Shape) -> Name | Imm:
        pattern = fields["pattern"]
        return Name(_NAMES[pattern]) if pattern in _NAMES else Imm(pattern)

    def read(self, cpu: Recorder) -> Value:
        lanes = cpu.shape.lanes
        count = _lanes_in(cpu.fields["pattern"], lanes)
        return constant(1, 1, lanes) if count == lanes else constant_lanes([i < count for i in range(lanes)], 1)


class ElementCount(Operand):
    """`vl4` or `all, mul #2`. The semantics see the number of lanes in the pattern, times the multiplier."""

    def kinds(self, shape: Shape) -> tuple[str, ...]:
        return "name", "name, mul", "#", "#, mul"

    def encode(self, argument: Name | Imm | Shifted, shape: Shape, fields: Fields) -> None:
        pattern, times = (argument.operand, argument.amount) if isinstance(argument, Shifted) else (argument, 1)
        assert isinstance(pattern, Name | Imm)
        Pattern.encode(pattern, shape, fields)
        fields["imm4"] = within(times or 0, 1, 16, "multiplied by a number") - 1

    def decode(self, fields: Fields, shape: Shape) -> Name | Imm | Shifted:
        pattern = Pattern.decode(fields, shape)
        return Shifted(pattern, "mul", fields["imm4"] + 1) if fields["imm4"] else pattern

    def read(self, cpu: Recorder) -> int:
        return _lanes_in(cpu.fields["pattern"], cpu.shape.lanes) * (cpu.fields["imm4"] + 1)


class Lengths(SignedNumber):
    """A number of vectors or predicates. The semantics see their size, since the shape has a lane for each byte."""

    def read(self, cpu: Recorder) -> int:
        return super().read(cpu) * cpu.shape.lanes


class ElementSize(Implicit):
    def read(self, cpu: Recorder) -> int:
        return cpu.shape.bits // 8


Pattern, Count = LanePattern("pattern", "pattern:5"), ElementCount("pattern{, mul #imm}", "pattern:5 imm4")
Registers = Lengths("#imm", "imm6")
ElementBytes = ElementSize("esize")
