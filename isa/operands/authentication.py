"""The operands of pointer authentication."""

from dataclasses import replace

from isa import registers
from isa.arguments import Mem
from isa.operands.base import Fields
from isa.operands.control import Implicit
from isa.operands.general import General
from isa.operands.memory import Displaced, write_back
from isa.recorder import Authentication, Recorder
from isa.semantics.authentication import authenticate
from isa.shapes import Shape
from isa.values import Value, constant


class Named(Implicit):
    """A register that the opcode implies."""

    def __init__(self, register: int, use: str = "r") -> None:
        super().__init__(registers.name(register), use=use)
        self.register = register

    def read(self, cpu: Recorder) -> Value:
        return cpu.read(self.register, 64)

    def write(self, cpu: Recorder, value: Value) -> None:
        cpu.write(self.register, value)


class NoModifier(Implicit):
    def read(self, cpu: Recorder) -> Value:
        return constant(0, 64)


class Verdict(Implicit):
    """A pointer's authentication, which may make the instruction fault."""

    def write(self, cpu: Recorder, value: Authentication) -> None:
        cpu.authentication = value


class Signed(Displaced):
    """`[x1, #8]` or `[x1, #8]!`, where x1 is signed with `key` and no modifier. It is written back unsigned."""

    def __init__(self, key: int) -> None:
        super().__init__("[Xn, #simm10]{!}", "n imm10 W", signed=True, scaled=True)
        self.key = key

    def kinds(self, shape: Shape) -> tuple[str, ...]:
        return "[x, #]", "[x, #]!"

    def encode_offset(self, argument: Mem, shape: Shape, fields: Fields) -> None:
        super().encode_offset(argument, shape, fields)
        fields["W"] = int(argument.mode == "pre")

    def decode(self, fields: Fields, shape: Shape) -> Mem:
        return replace(super().decode(fields, shape), mode="pre" if fields["W"] else "offset")

    def displace(self, cpu: Recorder, base: Value) -> Value:
        plain, check = authenticate(self.key)(base, Zero.read(cpu), Field.read(cpu))
        Check.write(cpu, check)
        address = super().displace(cpu, plain)
        if cpu.fields["W"]:
            write_back(cpu, address)
        return address


Xdn = General("Xd", "d", "rw", bits=64)
XnSP, XmSP = General("Xn|SP", "n", bits=64, stack=True), General("Xm|SP", "m", bits=64, stack=True)
X16, X17, X30, GetX30 = Named(16), Named(17, "rw"), Named(registers.LINK, "rw"), Named(registers.LINK)
SP, Zero = Named(registers.STACK), NoModifier("0")
Field, Check = Named(registers.SIGNATURE), Verdict("check", use="w")
