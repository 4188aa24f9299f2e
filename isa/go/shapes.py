"""The variants of an opcode. Go spells width and type as a suffix: ADD and ADDW, FADDS and FADDD."""

from typing import NamedTuple

_BANK_BYTES = {"w": 4, "x": 8, "b": 1, "h": 2, "s": 4, "d": 8, "q": 16}


class Shape(NamedTuple):
    suffix: str  # Of Go's opcode.
    bank: str  # What R stands for in the row's base instructions.
    tail: str = ""  # What * stands for in their mnemonics.
    narrow: int | None = None  # The bytes that a load or store moves, if not the whole register.

    @property
    def bits(self) -> int:
        return 8 * _BANK_BYTES[self.bank]

    @property
    def access(self) -> int:
        return self.narrow or _BANK_BYTES[self.bank]


X = (Shape("", "x"),)
W = (Shape("W", "w"),)
XW = X + W
DW = (Shape("D", "x"), *W)
SD = (Shape("S", "s"), Shape("D", "d"))
SDQ = (*SD, Shape("Q", "q"))
HB = (Shape("H", "w", "h", 2), Shape("B", "w", "b", 1))
XWHB = XW + HB
DWHB = DW + HB
PAIR_LOADS = (*XW, Shape("SW", "x", "sw", 4))
ELEMENTS = tuple(Shape("", bank) for bank in "bhsd")  # A vector's operands, not its opcode, say which.

# fmt: off
LOADS = (
    Shape("D", "x"),
    Shape("W", "x", "sw", 4),  Shape("WU", "w"),
    Shape("H", "x", "sh", 2),  Shape("HU", "w", "h", 2),
    Shape("B", "x", "sb", 1),  Shape("BU", "w", "b", 1),
)
STORES = (
    Shape("D", "x"),
    Shape("W", "w"),           Shape("WU", "w"),
    Shape("H", "w", "h", 2),   Shape("HU", "w", "h", 2),
    Shape("B", "w", "b", 1),   Shape("BU", "w", "b", 1),
)
# fmt: on
