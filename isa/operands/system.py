"""System registers, and the keywords of hints, barriers, prefetches and cache operations."""

from isa import registers
from isa.arguments import ZR, Imm, Name
from isa.operands.base import Fields, Operand, Unfit, reserved_if, within
from isa.operands.control import Implicit
from isa.operands.general import General
from isa.operands.immediates import Number
from isa.recorder import Recorder, Trap
from isa.shapes import Shape, log2
from isa.system_registers import NUMBERS, ZVA_BYTES, is_identification, is_user_level, name_of, number_of
from isa.values import Value, constant


class Keyword(Operand):
    """One of `choices`, each of which stands for a value of the field. The semantics do not see it."""

    def __init__(self, name: str, field: str, choices: dict[str, int], wanted: str = "") -> None:
        super().__init__(name, field, use="")
        self.choices = choices
        self.names = {number: Name(text) for text, number in choices.items()}
        self.wanted = wanted or " or ".join(choices)

    def kinds(self, shape: Shape) -> tuple[str, ...]:
        return ("name",)

    def encode(self, argument: Name, shape: Shape, fields: Fields) -> None:
        if argument.text not in self.choices:
            raise Unfit(self.wanted)
        fields[self.fields[0]] = self.choices[argument.text]

    def decode(self, fields: Fields, shape: Shape) -> Name | Imm:
        reserved_if(fields[self.fields[0]] not in self.names)
        return self.names[fields[self.fields[0]]]


class Option(Keyword):
    """A keyword, or any value of the field as a number."""

    can_be_reserved = False

    def kinds(self, shape: Shape) -> tuple[str, ...]:
        return "name", "#"

    def encode(self, argument: Name | Imm, shape: Shape, fields: Fields) -> None:
        if isinstance(argument, Name):
            super().encode(argument, shape, fields)
        else:
            fields[self.fields[0]] = within(argument.value, 0, (1 << self.widths[self.fields[0]]) - 1)

    def decode(self, fields: Fields, shape: Shape) -> Name | Imm:
        return self.names.get(fields[self.fields[0]], Imm(fields[self.fields[0]]))


class HintNumber(Number):
    """Any hint can be written by its number, but those that are `taken` decode as rows of their own."""

    def __init__(self, taken: tuple[int, ...]) -> None:
        super().__init__("#imm7", "imm7", use="")
        self.taken = taken

    def decode(self, fields: Fields, shape: Shape) -> Imm:
        reserved_if(fields["imm7"] in self.taken)
        return super().decode(fields, shape)


class ZvaRange(General):
    """The aligned bytes around a register's address, which `dc zva` clears. A write fills them with a 64-bit value."""

    def write(self, cpu: Recorder, value: Value) -> None:
        cpu.store(self.read(cpu) & -ZVA_BYTES, value.splat(ZVA_BYTES // 8))


class ProbedAddress(General):
    """Its register holds an address that must be readable. A trap checks that, so the timing model sees no access."""

    def read(self, cpu: Recorder) -> Value:
        cpu.trap = Trap("probe", 0, source=None if cpu.fields["t"] == ZR else cpu.fields["t"])
        return super().read(cpu)


class Monitor(Implicit):
    def write(self, cpu: Recorder, value: Value) -> None:
        cpu.write(registers.MONITOR, value)


_IN_SCOPE = "an EL0 system register (privileged ones, and those of later extensions, are out of scope)"


class OneRegister(Operand):
    """The system register of this name, which has rows of its own."""

    def kinds(self, shape: Shape) -> tuple[str, ...]:
        return ("name",)

    def encode(self, argument: Name, shape: Shape, fields: Fields) -> None:
        if number_of(argument.text) != NUMBERS[self.name]:
            raise Unfit(_IN_SCOPE)

    def decode(self, fields: Fields, shape: Shape) -> Name:
        return Name(self.name)


class Held(OneRegister):
    """A system register that is part of the processor's state. With `traps`, the simulator hears of each write."""

    def __init__(self, register: int, use: str, bits: int = 64, traps: bool = False) -> None:
        super().__init__(registers.name(register), use=use)
        self.register = register
        self.bits = bits
        self.traps = traps

    def read(self, cpu: Recorder) -> Value:
        return cpu.read(self.register, self.bits)

    def write(self, cpu: Recorder, value: Value) -> None:
        cpu.trap = Trap("msr", NUMBERS[self.name]) if self.traps else None
        cpu.write(self.register, value.resize(self.bits))


class ZvaLength(OneRegister):
    def read(self, cpu: Recorder) -> Value:
        return constant(log2(ZVA_BYTES // 4), 64)


def _ask(cpu: Recorder, number: int) -> Value:
    """The simulator supplies the value of this system register."""
    cpu.trap = Trap("mrs", number, None if cpu.fields["t"] == ZR else cpu.fields["t"])
    return constant(0, 64)  # Until the trap has been served.


class RandomNumber(OneRegister):
    def read(self, cpu: Recorder) -> Value:
        return _ask(cpu, NUMBERS[self.name])


class OtherRegister(Operand):
    """Any user-level system register but those `apart`. The simulator supplies its value, or refuses the access."""

    def __init__(self, use: str, *apart: OneRegister) -> None:
        super().__init__("sysreg", "sysreg15", use)
        self.apart = {NUMBERS[register.name] for register in apart}

    def _covers(self, number: int) -> bool:
        return number not in self.apart and (is_user_level(number) or (self.reads and is_identification(number)))

    def kinds(self, shape: Shape) -> tuple[str, ...]:
        return ("name",)

    def encode(self, argument: Name, shape: Shape, fields: Fields) -> None:
        number = number_of(argument.text)
        if number is None or not self._covers(number):
            raise Unfit(_IN_SCOPE)
        fields["sysreg15"] = number

    def decode(self, fields: Fields, shape: Shape) -> Name:
        reserved_if(not self._covers(fields["sysreg15"]))
        return Name(name_of(fields["sysreg15"]))

    def read(self, cpu: Recorder) -> Value:
        return _ask(cpu, cpu.fields["sysreg15"])

    def write(self, cpu: Recorder, value: Value) -> None:
        cpu.trap = Trap("msr", cpu.fields["sysreg15"])


_BARRIERS = {
    domain + accesses or "sy": high << 2 | low
    for high, domain in enumerate(("osh", "nsh", "ish", ""))
    for low, accesses in enumerate(("ld", "st", ""), 1)
}
_PREFETCHES = {
    f"p{use}l{level + 1}{policy}": high << 3 | level << 1 | low
    for high, use in enumerate(("ld", "li", "st"))
    for level in range(3)
    for low, policy in enumerate(("keep", "strm"))
}
_DC = "zva, cvac, cvau, civac, cvap or cvadp (privileged operations, and those of later extensions, are out of scope)"

Barrier = Option("option", "imm4", _BARRIERS, f"a barrier option ({' '.join(_BARRIERS)})")
FullSystem = Option("option", "imm4", {"sy": 15})
PrefetchHint = Option("prfop", "t", _PREFETCHES, "a prefetch hint such as pldl1keep or pstl2strm")
IdleHint = HintNumber(taken=(7, 8, 10, 12, 14, *range(24, 32)))
BranchKinds = Keyword("c|j|jc", "imm7", {"c": 34, "j": 36, "jc": 38})
ProfileSync, TraceSync = (Keyword("csync", "imm7", {"csync": hint}) for hint in (17, 18))
Zva = Keyword("zva", "crm4", {"zva": 4}, _DC)
Clean = Keyword("cvac|cvau|civac", "crm4", {"cvac": 10, "cvau": 11, "civac": 14}, _DC)
Cvap, Cvadp = Keyword("cvap", "crm4", {"cvap": 12}, _DC), Keyword("cvadp", "crm4", {"cvadp": 13}, _DC)
Ivau = Keyword("ivau", "crm4", {"ivau": 5}, "ivau (privileged operations are out of scope)")
Cleared = ZvaRange("Xt", "t", "w", bits=64, role="address")
Probed = ProbedAddress("Xt", "t", bits=64)
SetMonitor = Monitor("monitor", use="w")

GetFlags, SetFlags = (Held(registers.NZCV, use, bits=4) for use in "rw")
GetThread, SetThread = (Held(registers.TPIDR, use) for use in "rw")
# Compiled code assumes FPCR's default modes, so a write has to leave it.
GetFPCR, SetFPCR = Held(registers.FPCR, "r"), Held(registers.FPCR, "w", traps=True)
GetFPSR, SetFPSR = (Held(registers.FPSR, use) for use in "rw")
GetDIT, SetDIT = (Held(registers.DIT, use) for use in "rw")
GetSSBS, SetSSBS = (Held(registers.SSBS, use) for use in "rw")
Rndr, Rndrrs = RandomNumber("rndr"), RandomNumber("rndrrs")
GetZvaLength = ZvaLength("dczid_el0")
GetOther = OtherRegister("r", GetFlags, GetThread, GetFPCR, GetFPSR, GetZvaLength, GetDIT, GetSSBS, Rndr, Rndrrs)
SetOther = OtherRegister("w", SetFlags, SetThread, SetFPCR, SetFPSR, SetDIT, SetSSBS)
