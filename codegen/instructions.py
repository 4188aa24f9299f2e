"""Instructions over virtual registers, and the loops that hold them."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum


class Bank(Enum):
    GENERAL = "general"
    VECTOR = "vector"


@dataclass(frozen=True, eq=False)
class Register:
    """A virtual register. It may be written many times, but its first mention is a write."""

    bank: Bank

    def spelled(self, spelling: str) -> "Operand":
        return Operand(self, spelling)

    @property
    def x(self) -> "Operand":
        return self.spelled("x#")


@dataclass(frozen=True)
class Operand:
    """A register as an instruction names it. The first `#` of `spelling` stands for its number, as in `v#.4s`."""

    register: Register
    spelling: str
    written_back: bool = False


@dataclass(frozen=True)
class Instruction:
    mnemonic: str
    operands: tuple[Operand | str, ...]
    defs: tuple[Register, ...]
    uses: tuple[Register, ...]
    comment: str = ""


@dataclass(frozen=True)
class Loop:
    """Straight-line code and inner loops, repeated until the last instruction of `body` sets the Z flag."""

    body: "Block"
    comment: str


Block = list[Instruction | Loop]


def flatten(block: Block) -> Iterator[Instruction]:
    for item in block:
        if isinstance(item, Loop):
            yield from flatten(item.body)
        else:
            yield item
