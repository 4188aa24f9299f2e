"""Addresses. As a source, one reads as the data there; as a destination, it stores.

`Offset.load()` moves as many bits as the shape has, `Offset.load(8)` a byte, and `count=2` a pair, as two values.
"""

from copy import copy
from typing import Any, Self

from isa import registers
from isa.arguments import EXTENDS, SP, Imm, Mem, Reg, Shifted
from isa.operands.base import Fields, Operand, Unfit, reserved_if, sign_extend, within
from isa.operands.control import Relative
from isa.operands.general import read_general, register_field
from isa.recorder import Recorder
from isa.semantics.integer import extend
from isa.shapes import Shape, log2
from isa.values import Value, concatenate

ONE_ELEMENT = -1  # In place of a number of bits: one lane of the shape.
STACK_ALIGNMENT = 16  # Linux has the processor check sp whenever it is a base.


class MemoryOperand(Operand):
    """The data at an address. A subclass says how that address is computed."""

    bits = 0
    count = 1
    hint = False

    def _used(self, reads: bool, writes: bool, bits: int, count: int) -> Self:
        used = copy(self)
        used.reads, used.writes, used.bits, used.count = reads, writes, bits, count
        return used

    def load(self, bits: int = 0, count: int = 1) -> Self:
        return self._used(True, False, bits, count)

    def store(self, bits: int = 0, count: int = 1) -> Self:
        return self._used(False, True, bits, count)

    def load_element(self, count: int = 1) -> Self:
        return self.load(ONE_ELEMENT, count)

    def store_element(self, count: int = 1) -> Self:
        return self.store(ONE_ELEMENT, count)

    def prefetch(self) -> Self:
        """Offsets scale as for a 64-bit load, but nothing moves and nothing can fault."""
        used = self.load(64)
        used.hint = True
        return used

    def element(self, shape: Shape) -> tuple[int, int]:
        """The bits and lanes of each value moved."""
        if self.bits == ONE_ELEMENT:
            return shape.bits, 1
        return (self.bits, 1) if self.bits else (shape.bits, shape.lanes)

    def unit(self, shape: Shape) -> int:
        """The bytes in each value moved."""
        bits, lanes = self.element(shape)
        return bits * lanes // 8

    def address(self, cpu: Recorder) -> Value:
        raise NotImplementedError

    def read(self, cpu: Recorder) -> Value | list[Value]:
        bits, lanes = self.element(cpu.shape)
        if self.hint:
            cpu.prefetch(self.address(cpu))
            return []
        if self.count == 1:
            return cpu.load(self.address(cpu), bits, lanes)
        cpu.note_registers(self.count)
        data = cpu.load(self.address(cpu), bits, lanes * self.count)
        return [data.pick(range(i * lanes, (i + 1) * lanes)) for i in range(self.count)]

    def write(self, cpu: Recorder, value: Any) -> None:
        cpu.store(self.address(cpu), self.packed(cpu, value))

    def packed(self, cpu: Recorder, value: Value | list[Value]) -> Value:
        """What a store puts in memory."""
        cpu.note_registers(self.count)
        parts = [value] if isinstance(value, Value) else value
        return concatenate(*[part.resize(self.element(cpu.shape)[0]) for part in parts])


class Literal(MemoryOperand, Relative):  # type: ignore[misc]
    def address(self, cpu: Recorder) -> Value:
        return Relative.read(self, cpu)


class Based(MemoryOperand):
    """`[x1]`, and the base register of the other modes."""

    def kinds(self, shape: Shape) -> tuple[str, ...]:
        return ("[x, #]",)

    def encode(self, argument: Mem, shape: Shape, fields: Fields) -> None:
        if not isinstance(argument.base, Reg) or argument.base.bank != "x" or argument.base.number == 31:
            raise Unfit("based on x0 to x30 or sp")
        fields["n"] = register_field(argument.base, stack=True)
        self.encode_offset(argument, shape, fields)

    def encode_offset(self, argument: Mem, shape: Shape, fields: Fields) -> None:
        if argument.offset not in (None, Imm(0)):
            raise Unfit("a base register with no offset")

    def decode(self, fields: Fields, shape: Shape) -> Mem:
        return Mem(_base(fields))

    def address(self, cpu: Recorder) -> Value:
        base = cpu.read(cpu.fields["n"], 64, role="address")
        if cpu.fields["n"] == registers.STACK and not self.hint:
            cpu.require_alignment(base, STACK_ALIGNMENT)
        return self.displace(cpu, base)

    def displace(self, cpu: Recorder, base: Value) -> Value:
        return base


def _base(fields: Fields) -> Reg:
    return Reg("x", SP if fields["n"] == 31 else fields["n"])


def write_back(cpu: Recorder, address: Value) -> None:
    cpu.traits.add("writeback")
    cpu.write(cpu.fields["n"], address, role="base")


class Displaced(Based):
    """A constant offset, in units of the data's size if `scaled`."""

    def __init__(self, name: str, fields: str, signed: bool, scaled: bool, relocation: str = "") -> None:
        super().__init__(name, fields)
        self.signed = signed
        self.scaled = scaled
        self.relocation = relocation
        self.width = self.widths[self.fields[1]]

    def encode_offset(self, argument: Mem, shape: Shape, fields: Fields) -> None:
        offset = argument.offset.value if isinstance(argument.offset, Imm) else 0
        step = self.unit(shape) if self.scaled else 1
        low = -step << self.width - 1 if self.signed else 0
        offset = sign_extend(offset, 64) if offset >> 63 == 1 else offset
        fields[self.fields[1]] = within(offset, low, low + (step << self.width) - step, "at an offset that is", step)

    def offset(self, fields: Fields, shape: Shape) -> int:
        steps = fields[self.fields[1]]
        return (sign_extend(steps, self.width) if self.signed else steps) * (self.unit(shape) if self.scaled else 1)

    def decode(self, fields: Fields, shape: Shape) -> Mem:
        offset = self.offset(fields, shape)
        return Mem(_base(fields), Imm(offset) if offset else None)

    def displace(self, cpu: Recorder, base: Value) -> Value:
        return base + self.offset(cpu.fields, cpu.shape)


class WrittenBack(Displaced):
    """`[x1, #8]!` and `[x1], #8`."""

    def kinds(self, shape: Shape) -> tuple[str, ...]:
        return "[x], #", "[x, #]!"

    def encode_offset(self, argument: Mem, shape: Shape, fields: Fields) -> None:
        if argument.offset is None:
            raise Unfit("an address with an offset to write back")
        super().encode_offset(argument, shape, fields)
        fields["pre"] = int(argument.mode == "pre")

    def decode(self, fields: Fields, shape: Shape) -> Mem:
        return Mem(_base(fields), Imm(self.offset(fields, shape)), "pre" if fields["pre"] else "post")

    def displace(self, cpu: Recorder, base: Value) -> Value:
        moved = super().displace(cpu, base)
        write_back(cpu, moved)
        return moved if cpu.fields["pre"] else base


class RegisterOffset(Based):
    """`[x1, x2, lsl #3]` and `[x1, w2, sxtw]`."""

    OPTIONS = {("w", "uxtw"): 2, ("x", "lsl"): 3, ("w", "sxtw"): 6, ("x", "sxtx"): 7}  # noqa: RUF012

    def kinds(self, shape: Shape) -> tuple[str, ...]:
        return ("[x, r]",)

    def encode_offset(self, argument: Mem, shape: Shape, fields: Fields) -> None:
        index = Shifted(argument.offset, "lsl") if isinstance(argument.offset, Reg) else argument.offset
        assert isinstance(index, Shifted)
        register, scale = index.operand, log2(self.unit(shape))
        if not isinstance(register, Reg) or (register.bank, index.how) not in self.OPTIONS:
            raise Unfit("indexed by an x register (with lsl or sxtx) or a w register (with uxtw or sxtw)")
        if index.amount not in (None, 0, scale) or (index is argument.offset and index == Shifted(register, "lsl")):
            raise Unfit(f"indexed with a shift of {f'0 or {scale}' if scale else 0}")
        option = self.OPTIONS[register.bank, index.how]
        fields.update(m=register_field(register), option=option, S=int(index.amount == scale))

    def decode(self, fields: Fields, shape: Shape) -> Mem:
        reserved_if(not fields["option"] & 2)
        bank, how = next(key for key, option in self.OPTIONS.items() if option == fields["option"])
        index, amount = Reg(bank, fields["m"]), log2(self.unit(shape)) if fields["S"] else None
        return Mem(_base(fields), index if how == "lsl" and amount is None else Shifted(index, how, amount))

    def displace(self, cpu: Recorder, base: Value) -> Value:
        scale = log2(self.unit(cpu.shape)) * cpu.fields["S"]
        cpu.traits.update(["indexed", "scaled"] if scale else ["indexed"])
        index = read_general(cpu, cpu.fields["m"], 64, "address")
        return base + (extend(index, EXTENDS[cpu.fields["option"]]) << scale)


class Stepped(Based):
    """A register list's `[x1], x2`, or `[x1], #32` with the number of bytes moved."""

    def kinds(self, shape: Shape) -> tuple[str, ...]:
        return "[x], #", "[x], r"

    def encode_offset(self, argument: Mem, shape: Shape, fields: Fields) -> None:
        step, size = argument.offset, self.unit(shape) * self.count
        by_register = isinstance(step, Reg) and step.bank == "x" and step.number < 31
        if not by_register and step != Imm(size):
            raise Unfit(f"post-indexed by #{size} or by x0 to x30")
        fields["m"] = step.number if isinstance(step, Reg) else 31

    def decode(self, fields: Fields, shape: Shape) -> Mem:
        step = Imm(self.unit(shape) * self.count) if fields["m"] == 31 else Reg("x", fields["m"])
        return Mem(_base(fields), step, "post")

    def displace(self, cpu: Recorder, base: Value) -> Value:
        step = self.decode(cpu.fields, cpu.shape).offset
        write_back(cpu, base + (step.value if isinstance(step, Imm) else cpu.read(cpu.fields["m"], 64, 1, "address")))
        return base


Base = Based("[Xn]", "n")
Offset = Displaced("[Xn, #uimm12]", "n imm12", signed=False, scaled=True, relocation="offset12")
Unscaled = Displaced("[Xn, #simm9]", "n imm9", signed=True, scaled=False)
PrePost = WrittenBack("[Xn], #simm9 | [Xn, #simm9]!", "n imm9 pre", signed=True, scaled=False)
Indexed = RegisterOffset("[Xn, Rm{, extend}]", "n m option:3 S")
PairOffset = Displaced("[Xn, #simm7]", "n imm7", signed=True, scaled=True)
PairPrePost = WrittenBack("[Xn], #simm7 | [Xn, #simm7]!", "n imm7 pre", signed=True, scaled=True)
Post = Stepped("[Xn], Xm|#size", "n m")
Label = Literal("label", "imm19", "r", "literal19")
