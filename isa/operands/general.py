"""General registers: plain, shifted and extended."""

from isa import registers
from isa.arguments import EXTENDS, SHIFTS, SP, ZR, Reg, Shifted
from isa.operands.base import Fields, Operand, Unfit, reserved_if, within
from isa.recorder import Recorder
from isa.semantics.integer import extend, shift
from isa.shapes import Shape, general_bits
from isa.values import Value, constant

SCRATCH = 27  # Go's assembler builds its multi-word instructions in this register.


def bank(bits: int) -> str:
    return "x" if bits == 64 else "w"


def register_field(register: Reg, stack: bool = False) -> int:
    """Number 31 is sp where `stack`, and the zero register elsewhere."""
    if register.number == (ZR if stack else SP):
        raise Unfit(f"{register.bank}0 to {register.bank}30 or {Reg(register.bank, SP if stack else ZR)}")
    return min(register.number, 31)


def read_general(cpu: Recorder, number: int, bits: int, role: str = "value", stack: bool = False) -> Value:
    return constant(0, bits) if number == 31 and not stack else cpu.read(number, bits, role=role)


class General(Operand):
    """A w or x register, as wide as `bits` or else as the shape says. It reads and writes at that width."""

    def __init__(self, name: str, fields: str, use: str = "r", bits: int = 0, stack: bool = False, role: str = "value"):
        super().__init__(name, fields, use)
        self.bits = bits
        self.stack = stack
        self.role = role

    def width(self, shape: Shape) -> int:
        return self.bits or general_bits(shape)

    def kinds(self, shape: Shape) -> tuple[str, ...]:
        return (bank(self.width(shape)),)

    def encode(self, argument: Reg, shape: Shape, fields: Fields) -> None:
        for field in self.fields:
            fields[field] = register_field(argument, self.stack)

    def decode(self, fields: Fields, shape: Shape) -> Reg:
        number = fields[self.fields[0]]
        reserved_if(number != fields[self.fields[-1]])
        return Reg(bank(self.width(shape)), SP if number == 31 and self.stack else number)

    def read(self, cpu: Recorder) -> Value:
        return read_general(cpu, cpu.fields[self.fields[0]], self.width(cpu.shape), self.role, self.stack)

    def write(self, cpu: Recorder, value: Value) -> None:
        number = cpu.fields[self.fields[0]]
        if number != registers.STACK or self.stack:
            cpu.write(number, value.joined().resize(self.width(cpu.shape)))


class Unscratched(General):
    """A source that a macro still needs after it has overwritten the scratch register."""

    def encode(self, argument: Reg, shape: Shape, fields: Fields) -> None:
        if argument.number == SCRATCH:
            raise Unfit(f"a register other than {argument}, which it overwrites")
        super().encode(argument, shape, fields)


class ShiftedRegister(Operand):
    def __init__(self, name: str, shifts: tuple[str, ...]) -> None:
        super().__init__(name, "m shift:2 imm6")
        self.shifts = shifts

    def kinds(self, shape: Shape) -> tuple[str, ...]:
        return bank(shape.bits), f"{bank(shape.bits)}, shift"

    def encode(self, argument: Reg | Shifted, shape: Shape, fields: Fields) -> None:
        if isinstance(argument, Reg):
            fields.update(m=register_field(argument), shift=0, imm6=0)
            return
        assert isinstance(argument.operand, Reg)
        if argument.how not in self.shifts or argument.amount is None:
            raise Unfit(f"shifted by {'/'.join(self.shifts)} and an amount")
        amount = within(argument.amount, 0, shape.bits - 1, "shifted by an amount")
        fields.update(m=register_field(argument.operand), shift=SHIFTS.index(argument.how), imm6=amount)

    def decode(self, fields: Fields, shape: Shape) -> Reg | Shifted:
        how, amount = SHIFTS[fields["shift"]], fields["imm6"]
        reserved_if(how not in self.shifts or amount >= shape.bits)
        register = Reg(bank(shape.bits), fields["m"])
        return register if (how, amount) == ("lsl", 0) else Shifted(register, how, amount)

    def read(self, cpu: Recorder) -> Value:
        how, amount = SHIFTS[cpu.fields["shift"]], cpu.fields["imm6"]
        if amount:
            cpu.traits.update(["shifted"] if how == "lsl" and amount <= 4 else ["shifted", "far_shift"])
        value = read_general(cpu, cpu.fields["m"], cpu.shape.bits, "shifted" if amount else "value")
        return shift(value, how, amount)


class ExtendedRegister(Operand):
    """Beside sp, in one of `stack_fields`, the extension that changes nothing is written lsl or left out."""

    dependent = True

    def __init__(self, name: str, stack_fields: str) -> None:
        super().__init__(name, "m option:3 imm3")
        self.stack_fields = stack_fields

    def kinds(self, shape: Shape) -> tuple[str, ...]:
        return f"{bank(shape.bits)}, extend", "w, extend", bank(shape.bits), f"{bank(shape.bits)}, shift"

    def _plain(self, fields: Fields, shape: Shape) -> str | None:
        beside_stack = any(fields[field] == 31 for field in self.stack_fields)
        return f"uxt{bank(shape.bits)}" if beside_stack else None

    def encode(self, argument: Reg | Shifted, shape: Shape, fields: Fields) -> None:
        extended = Shifted(argument, "lsl", 0) if isinstance(argument, Reg) else argument
        assert isinstance(extended.operand, Reg)
        how = self._plain(fields, shape) if extended.how == "lsl" and extended.amount is not None else extended.how
        if how not in EXTENDS:
            raise Unfit("extended by uxtb to sxtx (or lsl, beside sp)")
        amount = within(extended.amount or 0, 0, 4, "extended and shifted by an amount")
        fields.update(m=register_field(extended.operand), option=EXTENDS.index(how), imm3=amount)

    def decode(self, fields: Fields, shape: Shape) -> Reg | Shifted:
        how, amount = EXTENDS[fields["option"]], fields["imm3"]
        reserved_if(amount > 4)
        register = Reg(bank(shape.bits) if how.endswith("x") else "w", fields["m"])
        if how == self._plain(fields, shape):
            return Shifted(register, "lsl", amount) if amount else register
        return Shifted(register, how, amount or None)

    def read(self, cpu: Recorder) -> Value:
        cpu.traits.add("extended")
        value = read_general(cpu, cpu.fields["m"], cpu.shape.bits, "shifted")
        return extend(value, EXTENDS[cpu.fields["option"]]) << cpu.fields["imm3"]


Rd = General("Rd", "d", "w")
Rn = General("Rn", "n")
Rm = General("Rm", "m")
Ra = General("Ra", "a", role="accumulator")
Rdn = General("Rd", "d", "rw")
Rnm = General("Rn", "n m")  # One register in both fields.
RdSP = General("Rd|SP", "d", "w", stack=True)
RnSP = General("Rn|SP", "n", stack=True)
Wd, Xd = General("Wd", "d", "w", bits=32), General("Xd", "d", "w", bits=64)
Wn, Xn = General("Wn", "n", bits=32), General("Xn", "n", bits=64)
Wm, Xm = General("Wm", "m", bits=32), General("Xm", "m", bits=64)
RnKept, RmKept = Unscratched("Rn", "n"), Unscratched("Rm", "m")
RtIn, Xt = General("Rt", "t"), General("Xt", "t", bits=64)

RmArith = ShiftedRegister("Rm{, shift}", SHIFTS[:3])
RmLogic = ShiftedRegister("Rm{, shift}", SHIFTS)
RmExt = ExtendedRegister("Rm, extend", "dn")
RmExtS = ExtendedRegister("Rm, extend", "n")  # Where flags are set, d = 31 is the zero register.

# What loads and stores transfer.
Rt, Ru = General("Rt", "t", "w"), General("Rt2", "u", "w")
RtOut, RuOut = General("Rt", "t", role="stored"), General("Rt2", "u", role="stored")
