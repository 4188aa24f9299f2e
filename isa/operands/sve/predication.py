"""Governing predicates, and what they do to a result. So the semantics of a lane need know nothing of them."""

from isa.arguments import PReg
from isa.operands.base import Fields, Operand, within
from isa.primitives import Kind
from isa.recorder import Governing, Recorder
from isa.registers import P0
from isa.semantics.floating import float_bits
from isa.shapes import Shape
from isa.values import Node, Value, where


def read_predicate(cpu: Recorder, register: int, bits: int = 0, role: str = "value") -> Value:
    """A truth for each element of this size, or of the shape's."""
    bits = bits or cpu.shape.bits
    return cpu.read(register, bits, cpu.vector_bits // bits, role).resize(1)


def write_predicate(cpu: Recorder, register: int, truths: Value) -> None:
    cpu.write(register, truths.unsigned.resize(cpu.vector_bits // truths.lanes))


class PredicateOperand(Operand):
    """A predicate register, in each of the operand's fields."""

    def suffix(self, shape: Shape) -> str:
        raise NotImplementedError

    def kinds(self, shape: Shape) -> tuple[str, ...]:
        return (PReg(0, self.suffix(shape)).kind,)

    def encode(self, argument: PReg, shape: Shape, fields: Fields) -> None:
        for field in self.fields:
            fields[field] = within(argument.number, 0, (1 << self.widths[field]) - 1, "a predicate numbered")

    def decode(self, fields: Fields, shape: Shape) -> PReg:
        return PReg(fields[self.fields[0]], self.suffix(shape))

    def register(self, cpu: Recorder) -> int:
        return P0 + cpu.fields[self.fields[0]]


class Governor(PredicateOperand):
    """`p0/m`, `p0/z` or `p0`. The semantics get its truths only if it is `read`, as a reduction's is."""

    def __init__(self, qualifier: str, width: int = 3, read: bool = False) -> None:
        super().__init__(f"Pg{qualifier}", f"g{width}", "r" if read else "")
        self.qualifier = qualifier

    def suffix(self, shape: Shape) -> str:
        return self.qualifier

    def prepare(self, cpu: Recorder) -> None:
        active = read_predicate(cpu, self.register(cpu), role="predicate")
        cpu.governing = Governing(active, merges=self.qualifier == "/m")

    def read(self, cpu: Recorder) -> Value:
        return active_lanes(cpu)


class EitherGovernor(PredicateOperand):
    """`p0/z` or `p0/m`, as the field `M` says."""

    def __init__(self, width: int) -> None:
        super().__init__("Pg/zm", f"g{width} M", "")
        self.choices = {"p/z": Governor("/z", width), "p/m": Governor("/m", width)}

    def _chosen(self, fields: Fields) -> Governor:
        return self.choices["p/m" if fields["M"] else "p/z"]

    def kinds(self, shape: Shape) -> tuple[str, ...]:
        return tuple(self.choices)

    def encode(self, argument: PReg, shape: Shape, fields: Fields) -> None:
        fields["M"] = int(argument.suffix == "/m")
        self._chosen(fields).encode(argument, shape, fields)

    def decode(self, fields: Fields, shape: Shape) -> PReg:
        return self._chosen(fields).decode(fields, shape)

    def prepare(self, cpu: Recorder) -> None:
        self._chosen(cpu.fields).prepare(cpu)


def active_lanes(cpu: Recorder) -> Value:
    assert cpu.governing, "the row has no governing predicate"
    return cpu.governing.active


def governed(result: Value, active: Value, otherwise: Value | int) -> Value:
    """The result in the active lanes. The others compute on harmless numbers, so they raise no exception."""
    made: dict[Node, Node] = {}

    def quiet(node: Node) -> Node:
        if node not in made:
            inputs = [quiet(each) for each in node.inputs]
            if node.op.can_raise:
                assert node.lanes == active.lanes, "a floating-point operation has other lanes than its predicate"
                inputs = [_harmless(each, kind, active) for each, kind in zip(inputs, node.op.takes, strict=True)]
            is_same = all(new is old for new, old in zip(inputs, node.inputs, strict=True))
            made[node] = node if is_same else Node(node.op, tuple(inputs), node.bits, node.lanes, node.detail)
        return made[node]

    return where(active, Value(quiet(result.node), result.is_signed), otherwise)


def _harmless(operand: Node, kind: Kind, active: Value) -> Node:
    """Every operation is exact on ones, and its result is an ordinary number."""
    return where(active, Value(operand), float_bits(1.0, operand.bits) if kind is Kind.FLOAT else 1).node


PgM, PgZ, Pg = Governor("/m"), Governor("/z"), Governor("")
PgRead, PgZRead = Governor("", read=True), Governor("/z", read=True)
PgZM = EitherGovernor(3)

# Any of the sixteen may govern an instruction on predicates, sel, or the copy of an immediate.
Pg4Z, Pg4M, Pg4ZM = Governor("/z", 4), Governor("/m", 4), EitherGovernor(4)
Pg4Read, Pg4ZRead, Pg4MRead = (Governor(qualifier, 4, read=True) for qualifier in ("", "/z", "/m"))
