"""The addresses and registers of ordered, exclusive and atomic accesses."""

from typing import Any, Self

from isa import registers
from isa.arguments import ZR, Reg
from isa.operands.base import Fields, Unfit, reserved_if
from isa.operands.general import General, bank, read_general
from isa.operands.memory import Based, Displaced
from isa.recorder import Recorder
from isa.semantics.memory import UNTAGGED
from isa.shapes import Shape
from isa.values import Value, constant, where


class Natural(Based):
    """`[x1]`, which must be a multiple of the size of the whole access."""

    def update(self, count: int = 1) -> Self:
        return self._used(True, True, 0, count)

    def displace(self, cpu: Recorder, base: Value) -> Value:
        cpu.require_alignment(base, self.unit(cpu.shape) * self.count)
        return base

    def reservation(self, cpu: Recorder) -> Value:
        """What the monitor holds while it is open on this address."""
        return (self.address(cpu) & UNTAGGED) + 1


class Unsplit(Displaced):
    """`[x1, #3]`, whose bytes must lie within an aligned 16, as on every core that has such instructions."""

    def displace(self, cpu: Recorder, base: Value) -> Value:
        address, size = super().displace(cpu, base), self.unit(cpu.shape)
        cpu.require_alignment(where(address & 15 > 16 - size, address, 0), size)
        return address


class Reserving(Natural):
    """A load from here opens the exclusive monitor."""

    def read(self, cpu: Recorder) -> Value | list[Value]:
        cpu.write(registers.MONITOR, self.reservation(cpu))
        return super().read(cpu)


class Conditional(Natural):
    """Reads as whether the monitor is open on this address. A store happens only if so, and closes it either way."""

    def read(self, cpu: Recorder) -> Value:
        return cpu.read(registers.MONITOR, 64) == self.reservation(cpu)

    def write(self, cpu: Recorder, value: Any) -> None:
        cpu.store(self.address(cpu), self.packed(cpu, value), self.read(cpu))
        cpu.write(registers.MONITOR, constant(0, 64))


class Narrowed(General):
    """Reads as only as many bits as the access has."""

    def read(self, cpu: Recorder) -> Value:
        return super().read(cpu).resize(cpu.shape.bits)


class Even(General):
    """The first register of one of casp's pairs."""

    def encode(self, argument: Reg, shape: Shape, fields: Fields) -> None:
        if argument.number % 2:
            raise Unfit("an even-numbered register")
        super().encode(argument, shape, fields)

    def decode(self, fields: Fields, shape: Shape) -> Reg:
        reserved_if(fields[self.fields[0]] % 2)
        return super().decode(fields, shape)


class Odd(General):
    """The register after the one that the field names."""

    dependent = True

    def encode(self, argument: Reg, shape: Shape, fields: Fields) -> None:
        if argument != (wanted := self.decode(fields, shape)):
            raise Unfit(f"the next register, {wanted}")

    def decode(self, fields: Fields, shape: Shape) -> Reg:
        return Reg(bank(shape.bits), fields[self.fields[0]] + 1)

    def read(self, cpu: Recorder) -> Value:
        return read_general(cpu, cpu.fields[self.fields[0]] + 1, cpu.shape.bits, self.role)

    def write(self, cpu: Recorder, value: Value) -> None:
        if (number := cpu.fields[self.fields[0]] + 1) != ZR:
            cpu.write(number, value)


Aligned, Reserve, IfReserved = Natural("[Xn]", "n"), Reserving("[Xn]", "n"), Conditional("[Xn]", "n")
Within16 = Unsplit("[Xn, #simm9]", "n imm9", signed=True, scaled=False)
Status = General("Ws", "s", "w", bits=32)
Rs, Expected, Desired = Narrowed("Rs", "s"), Narrowed("Rs", "s", "rw"), Narrowed("Rt", "t", role="stored")
ExpectedPair = Even("Rs", "s", "rw"), Odd("Rs+1", "s", "rw")
DesiredPair = Even("Rt", "t", role="stored"), Odd("Rt+1", "t", role="stored")
