"""Predicates as sources and destinations. The semantics see a truth for each element."""

from isa.arguments import ELEMENT_LETTER
from isa.operands.sve.predication import PredicateOperand, governed, read_predicate, write_predicate
from isa.recorder import Recorder
from isa.registers import NZCV
from isa.semantics.predicates import tested
from isa.shapes import Shape
from isa.values import Value


class Predicate(PredicateOperand):
    """`p1.s`. No `bits` means the shape's. One that `tests` also sets the flags from what it is given."""

    def __init__(self, name: str, fields: str, use: str = "r", bits: int = 0, tests: bool = False) -> None:
        super().__init__(name, fields, use)
        self.bits = bits
        self.tests = tests

    def suffix(self, shape: Shape) -> str:
        return f".{ELEMENT_LETTER[self.bits or shape.bits]}"

    def read(self, cpu: Recorder) -> Value:
        return read_predicate(cpu, self.register(cpu), self.bits)

    def write(self, cpu: Recorder, value: Value) -> None:
        active = cpu.governing.active if cpu.governing else value.like(1)
        if cpu.governing:
            kept = read_predicate(cpu, self.register(cpu), self.bits, "merged") if cpu.governing.merges else 0
            value = governed(value, active, kept)
        write_predicate(cpu, self.register(cpu), value)
        if self.tests:
            cpu.write(NZCV, tested(active, value))


Pd, PdTested = Predicate("Pd", "d4", "w"), Predicate("Pd", "d4", "w", tests=True)
Pn, Pm = Predicate("Pn", "n4"), Predicate("Pm", "m4")
