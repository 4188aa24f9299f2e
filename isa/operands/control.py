"""Flags, conditions, branch targets and traps."""

from common.image import PAGE
from isa import registers
from isa.arguments import CONDITION_SYNONYMS, CONDITIONS, SVE_CONDITIONS, Imm, Name, Rel
from isa.operands.base import Fields, Operand, Unfit, reserved_if, sign_extend, within
from isa.recorder import Branch, Recorder, Trap
from isa.semantics.flags import holds
from isa.shapes import Shape
from isa.values import Value, constant

_CONDITION_NUMBERS = {name: number for number, name in enumerate(CONDITIONS)}
_CONDITION_NUMBERS |= {name: CONDITIONS.index(usual) for name, usual in (CONDITION_SYNONYMS | SVE_CONDITIONS).items()}


class Implicit(Operand):
    visible = False


class Flags(Implicit):
    def read(self, cpu: Recorder) -> Value:
        return cpu.read(registers.NZCV, 4)

    def write(self, cpu: Recorder, value: Value) -> None:
        cpu.write(registers.NZCV, value)


def _test(cpu: Recorder, condition: int) -> Value:
    always = condition >= CONDITIONS.index("al")
    return constant(1, 1) if always else holds(cpu.read(registers.NZCV, 4), condition)


class Condition(Operand):
    """Reads as whether it holds. An alias that is `inverted` names the opposite of its row's condition."""

    def __init__(self, name: str, inverted: bool) -> None:
        super().__init__(name, "cond:4")
        self.inverted = inverted
        self.count = 14 if inverted else 16  # "Always" has no opposite.

    def kinds(self, shape: Shape) -> tuple[str, ...]:
        return ("name",)

    def encode(self, argument: Name, shape: Shape, fields: Fields) -> None:
        number = _CONDITION_NUMBERS.get(argument.text, self.count)
        if number >= self.count:
            raise Unfit(f"a condition ({' '.join(CONDITIONS[: self.count])})")
        fields["cond"] = number ^ self.inverted

    def decode(self, fields: Fields, shape: Shape) -> Name:
        reserved_if(fields["cond"] >= self.count)
        return Name(CONDITIONS[fields["cond"] ^ self.inverted])

    def read(self, cpu: Recorder) -> Value:
        return _test(cpu, cpu.fields["cond"])


class OpcodeCondition(Implicit):
    def read(self, cpu: Recorder) -> Value:
        return _test(cpu, cpu.shape.pins["cond"])


class Relative(Operand):
    """A signed distance from the instruction, in units of `step` bytes."""

    def __init__(self, name: str, fields: str, use: str, relocation: str, step: int = 4) -> None:
        super().__init__(name, fields, use)
        self.relocation = relocation
        self.step = step
        self.width = self.widths[self.fields[0]]

    def kinds(self, shape: Shape) -> tuple[str, ...]:
        return "label", "#"

    def encode(self, argument: Rel | Imm, shape: Shape, fields: Fields) -> None:
        offset = argument.offset if isinstance(argument, Rel) else argument.value
        reach = self.step << self.width - 1
        fields[self.fields[0]] = within(offset, -reach, reach - self.step, "at a distance that is", self.step)

    def decode(self, fields: Fields, shape: Shape) -> Rel:
        return Rel(sign_extend(fields[self.fields[0]], self.width) * self.step)

    def read(self, cpu: Recorder) -> Value:
        origin = cpu.pc & -PAGE if self.step == PAGE else cpu.pc
        return origin + self.decode(cpu.fields, cpu.shape).offset


def _links(cpu: Recorder) -> bool:
    return any(write.register == registers.LINK for write in cpu.writes)


class Target(Relative):
    """Where a branch goes. The semantics give whether it is taken, or True."""

    def write(self, cpu: Recorder, value: Value | bool) -> None:
        condition = value.node if isinstance(value, Value) and value.known is None else None
        cpu.branch = Branch(self.decode(cpu.fields, cpu.shape).offset, None, condition, call=_links(cpu))


class ProgramCounter(Implicit):
    def __init__(self, name: str, returns: bool) -> None:
        super().__init__(name, use="w")
        self.returns = returns

    def write(self, cpu: Recorder, value: Value) -> None:
        cpu.branch = Branch(None, value.node, None, call=_links(cpu), returns=self.returns)


class LinkRegister(Implicit):
    """Reads as the address to come back to. It stands before the target, which makes that a call."""

    def read(self, cpu: Recorder) -> Value:
        return cpu.pc + 4

    def write(self, cpu: Recorder, value: Value) -> None:
        cpu.write(registers.LINK, value)


class Raise(Implicit):
    """Leaves the program. The semantics give the instruction's number."""

    def write(self, cpu: Recorder, value: int) -> None:
        cpu.trap = Trap(self.name, value)


NZCV, GetNZCV = Flags("NZCV", use="w"), Flags("NZCV")
Cond, NotCond = Condition("cond", inverted=False), Condition("!cond", inverted=True)
If = OpcodeCondition("cond")
To26 = Target("label", "imm26", "w", "branch26")
To19 = Target("label", "imm19", "w", "branch19")
To14 = Target("label", "imm14", "w", "branch14")
Near = Relative("label", "imm21", "r", "adr", step=1)
Page = Relative("page", "imm21", "r", "adrp", step=PAGE)
PC, Return = ProgramCounter("PC", returns=False), ProgramCounter("PC", returns=True)
LR = LinkRegister("LR", use="rw")
SystemCall, Breakpoint, Undefined = (Raise(kind, use="w") for kind in ("call", "breakpoint", "undefined"))
