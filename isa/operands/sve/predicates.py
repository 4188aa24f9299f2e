"""Predicates as sources and destinations. The semantics see a truth for each element."""

from isa.arguments import ELEMENT_LETTER, PReg
from isa.operands.base import Fields, Unfit
from isa.operands.control import Implicit
from isa.operands.sve.predication import PredicateOperand, governed, read_predicate, write_predicate
from isa.recorder import Recorder
from isa.registers import FFR, NZCV
from isa.semantics.flags import C, N, Z
from isa.semantics.predicates import first_lanes, tested
from isa.shapes import Shape
from isa.values import Value, constant, where


class Predicate(PredicateOperand):
    """`p1.s`. No `bits` means the shape's. One that `tests` also sets the flags from what it is given.

    A write heeds the governing predicate, unless it is `whole`.
    """

    def __init__(
        self, name: str, fields: str, use: str = "r", bits: int = 0, tests: bool = False, whole: bool = False
    ) -> None:
        super().__init__(name, fields, use)
        self.bits, self.tests, self.whole = bits, tests, whole

    def suffix(self, shape: Shape) -> str:
        return f".{ELEMENT_LETTER[self.bits or shape.bits]}"

    def read(self, cpu: Recorder) -> Value:
        return read_predicate(cpu, self.register(cpu), self.bits)

    def write(self, cpu: Recorder, value: Value) -> None:
        active = cpu.governing.active if cpu.governing else value.like(1)
        if cpu.governing and not self.whole:
            kept = read_predicate(cpu, self.register(cpu), self.bits, "merged") if cpu.governing.merges else 0
            value = governed(value, active, kept)
        write_predicate(cpu, self.register(cpu), value)
        if self.tests:
            cpu.write(NZCV, tested(active, value))


class TiedPredicate(Predicate):
    """A source that repeats the destination."""

    dependent = True

    def encode(self, argument: PReg, shape: Shape, fields: Fields) -> None:
        if argument.number != (number := fields[self.fields[0]]):
            raise Unfit(f"the destination, p{number}")


class Unsized(Predicate):
    """`p1`, in an older spelling that leaves the element size to the other operands."""

    def suffix(self, shape: Shape) -> str:
        return ""


class Zeroing(PredicateOperand):
    """`p1/z`, in an alias that has it for a source too."""

    def suffix(self, shape: Shape) -> str:
        return "/z"


class PredicateBits(Predicate):
    """All of each element's bits, which a permute moves together. They look like a vector's lanes."""

    def read(self, cpu: Recorder) -> Value:
        bits = self.bits or cpu.shape.bits
        return cpu.read(self.register(cpu), bits, cpu.vector_bits // bits)

    def write(self, cpu: Recorder, value: Value) -> None:
        cpu.write(self.register(cpu), value)


class FirstLanes(Predicate):
    """It is given the number of true lanes, and sets the flags from that, which is cheaper than from the lanes."""

    def write(self, cpu: Recorder, value: Value) -> None:
        lanes = cpu.shape.lanes
        write_predicate(cpu, self.register(cpu), first_lanes(value, lanes, cpu.vector_bits))
        cpu.write(NZCV, _flags_of_count(value, lanes, some=N | C))


class LastLanes(Predicate):
    """The same for a loop that counts down, whose true lanes are the highest."""

    def write(self, cpu: Recorder, value: Value) -> None:
        lanes = cpu.shape.lanes
        false_lanes = first_lanes(where(value < lanes, lanes - value, 0), lanes, cpu.vector_bits)
        write_predicate(cpu, self.register(cpu), ~false_lanes)
        cpu.write(NZCV, _flags_of_count(value, lanes, some=0))


def _flags_of_count(count: Value, lanes: int, some: int) -> Value:
    return where(count == 0, Z | C, where(count < lanes, some, constant(N, 4)))


class FirstFault(Implicit):
    def read(self, cpu: Recorder) -> Value:
        return read_predicate(cpu, FFR)

    def write(self, cpu: Recorder, value: Value) -> None:
        write_predicate(cpu, FFR, value)


class Everywhere(Implicit):
    """The same truth in every lane."""

    def __init__(self, truth: bool) -> None:
        super().__init__(str(truth).lower())
        self.truth = truth

    def read(self, cpu: Recorder) -> Value:
        return constant(self.truth, 1, cpu.shape.lanes)


Pd, PdTested = Predicate("Pd", "d4", "w"), Predicate("Pd", "d4", "w", tests=True)
PdWhole, PdWholeTested = (Predicate("Pd", "d4", "w", tests=tests, whole=True) for tests in (False, True))
PdFirst, PdLast = FirstLanes("Pd", "d4", "w"), LastLanes("Pd", "d4", "w")
Pn, Pm, Pdn, PmUnsized = Predicate("Pn", "n4"), Predicate("Pm", "m4"), TiedPredicate("Pdn", "d4"), Unsized("Pm", "m4")
PdBits, PnBits, PmBits = PredicateBits("Pd", "d4", "w"), PredicateBits("Pn", "n4"), PredicateBits("Pm", "m4")
PnBytes = PredicateBits("Pn", "n4", bits=8)
SetFFR, GetFFR = FirstFault("FFR", use="w"), FirstFault("FFR")
AllTrue, AllFalse = Everywhere(True), Everywhere(False)

# For aliases: one register in several fields.
Pnm, Pgnm, Pdm = Predicate("Pn", "n4 m4"), Predicate("Pn", "g4 n4 m4"), Predicate("Pd", "d4 m4", "w")
PgmZ = Zeroing("Pg/z", "g4 m4")
