"""A function that is ready to print: its parameters, code, registers, stack and data."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from codegen.graph.tensors import TensorType
from codegen.machine.allocation import CALLEE_SAVED
from codegen.machine.builder import STACK_LIMIT
from codegen.machine.instructions import Area, Bank, Body, Placeholder, Register, flatten
from common.errors import Error
from isa.registers import LONGEST_VECTOR

POINTER_BYTES = 8
SAVE_BYTES = 128  # for every callee-saved register
SPILL_LIMIT = (32 << 10) - 16  # the reach of `ldr x0, [sp, #n]`, less the link that Go keeps below


class FrameTooLarge(Error):
    """The stack cannot hold a function's arrays and spills."""


class Parameter(NamedTuple):
    name: str
    type: TensorType | None  # of the array that it points to; None for a run-time size
    register: Register
    remark: str = ""  # says what it is, where the type does not

    @property
    def description(self) -> str:
        return self.remark or str(self.type or "a size")


def distinct(names: Iterable[str]) -> list[str]:
    """Each with as many underscores after it as make it new."""
    found: list[str] = []
    for name in names:
        while name in found:
            name += "_"
        found.append(name)
    return found


@dataclass(frozen=True)
class Routine:
    """From the stack pointer up, its frame has the slots for SVE vectors, the other spill slots and the arrays."""

    name: str
    title: str
    parameters: Sequence[Parameter]
    body: Body
    numbers: Mapping[Register, int]
    data: bytes
    spill_bytes: int
    array_bytes: int
    scalable_slots: int = 0

    def __post_init__(self) -> None:
        if self.arrays_start > SPILL_LIMIT:
            raise Error("the expression keeps too many values at once; split it")
        if self.frame_bytes + SAVE_BYTES > STACK_LIMIT:
            raise FrameTooLarge(
                f"the kernel needs more than the limit of {STACK_LIMIT >> 10} KiB of stack; split the expression"
            )

    @property
    def spills_start(self) -> int:
        """There is room for the longest vectors, so the frame has a fixed size. Slot 0 is left for Go's link."""
        return self.scalable_slots and (self.scalable_slots + 1) * LONGEST_VECTOR // 8

    @property
    def arrays_start(self) -> int:
        return self.spills_start + self.spill_bytes

    @property
    def frame_bytes(self) -> int:
        return self.arrays_start + self.array_bytes

    @property
    def returns(self) -> bool:
        """Whether the function returns an integer."""
        return any(each.placeholder == Placeholder(Area.RESULT, 0) for each in flatten(self.body))

    def to_save(self, bank: Bank) -> list[int]:
        """The callee-saved registers of `bank` that the function overwrites."""
        used = {number for register, number in self.numbers.items() if register.bank is bank}
        return [number for number in CALLEE_SAVED[bank] if number in used]

    def data_words(self) -> list[str]:
        """The read-only data, as 64-bit numbers."""
        return [f"0x{self.data[start : start + 8][::-1].hex()}" for start in range(0, len(self.data), 8)]
