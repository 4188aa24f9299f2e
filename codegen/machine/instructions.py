"""Instructions over virtual registers, and the loops and skips that hold them."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from enum import Enum
from typing import NamedTuple

_NUMBER = re.compile(r"(?<=[a-z])#")


class Bank(Enum):
    GENERAL = "general"
    VECTOR = "vector"
    PREDICATE = "predicate"


@dataclass(frozen=True, eq=False)
class Register:
    """A virtual register. It may be written many times, but its first mention is a write."""

    bank: Bank
    scalable: bool = False  # whether it is all of an SVE vector, and not just the low 128 bits

    def spelled(self, spelling: str) -> "Operand":
        return Operand(self, spelling)

    @property
    def x(self) -> "Operand":
        return self.spelled("x#")

    @property
    def w(self) -> "Operand":
        return self.spelled("w#")


@dataclass(frozen=True)
class Operand:
    """Registers as an instruction names them. A `#` after a letter stands for a number, as in `v#.4s`.

    The first is that of `register`, and any more are those of `others`, as in `[x#, x#]`.
    """

    register: Register
    spelling: str
    written_back: bool = False
    others: tuple[Register, ...] = ()
    array: str = ""  # what an address points into, if that is known

    @property
    def registers(self) -> tuple[Register, ...]:
        return (self.register, *self.others)

    def text(self, number: Callable[[Register], int]) -> str:
        numbers = map(number, self.registers)
        return _NUMBER.sub(lambda _: str(next(numbers)), self.spelling)

    def renamed(self, names: Mapping[Register, Register]) -> "Operand":
        first, *others = (names.get(register, register) for register in self.registers)
        return Operand(first, self.spelling, self.written_back, tuple(others), self.array)


class Area(Enum):
    PARAMETER = "parameter"  # the value of the parameter of this index
    RESULT = "result"  # where the function leaves the integer that it returns
    DATA = "data"  # the address of this offset in the read-only data
    STACK = "stack"  # the address of this offset in the arrays on the stack
    SPILL = "spill"  # the slot at this offset, to load or store
    SCALABLE_SPILL = "scalable spill"  # the same for an SVE vector, whose slots are counted in vectors


class Placeholder(NamedTuple):
    """A last operand that each syntax spells in its own way, once the frame is known."""

    area: Area
    position: int


@dataclass(frozen=True, eq=False)
class Instruction:
    """The flags are not among `defs` and `uses`: the scheduler learns of them from the instruction table."""

    mnemonic: str
    operands: tuple[Operand | Placeholder | str, ...]
    defs: tuple[Register, ...]
    uses: tuple[Register, ...]
    comment: str = ""
    pinned: bool = False  # whether the scheduler must leave it where it is

    @property
    def placeholder(self) -> Placeholder | None:
        return self.operands[-1] if self.operands and isinstance(self.operands[-1], Placeholder) else None

    @property
    def is_copy(self) -> bool:
        """Whether it moves a whole register, and so can go if the two get the same number."""
        spellings = {each.spelling if isinstance(each, Operand) else None for each in self.operands}
        return self.mnemonic == "mov" and spellings in ({"x#"}, {"v#.16b"}, {"z#.d"})

    def renamed(self, names: Mapping[Register, Register]) -> "Instruction":
        if names.keys().isdisjoint(self.defs + self.uses):
            return self
        return replace(
            self,
            operands=tuple(each.renamed(names) if isinstance(each, Operand) else each for each in self.operands),
            defs=tuple(names.get(register, register) for register in self.defs),
            uses=tuple(names.get(register, register) for register in self.uses),
        )


@dataclass(frozen=True)
class Loop:
    """Code that runs once, and again for as long as it ends with flags that meet `condition`."""

    body: "Body"
    comment: str
    condition: str = "ne"


@dataclass(frozen=True)
class Skip:
    """Code that is jumped over if the flags meet `condition`."""

    body: "Body"
    comment: str
    condition: str


Item = Instruction | Loop | Skip
Body = list[Item]


def flatten(body: Body) -> Iterator[Instruction]:
    for item in body:
        if isinstance(item, Instruction):
            yield item
        else:
            yield from flatten(item.body)


def rewritten(body: Body, rewrite: Callable[[Instruction], Iterable[Instruction]]) -> Body:
    """A copy in which each instruction is replaced by those that `rewrite` gives for it."""
    items: Body = []
    for item in body:
        items += rewrite(item) if isinstance(item, Instruction) else [replace(item, body=rewritten(item.body, rewrite))]
    return items
