"""The arguments of an instruction, free of any one syntax. `str()` gives the GNU spelling.

Parsers produce these, the encoder consumes them, and the decoder gives them back. A shift belongs to the argument
that it modifies and a post-index to its address, so an instruction has one argument for each operand class.
`kind` is what the encoder looks at to choose among a mnemonic's forms.
"""

from dataclasses import dataclass
from typing import Literal

ZR = 31
SP = 32  # Encoded as 31 too; the operand class decides which of the two it takes.

SHIFTS = ("lsl", "lsr", "asr", "ror")
EXTENDS = ("uxtb", "uxth", "uxtw", "uxtx", "sxtb", "sxth", "sxtw", "sxtx")
MULTIPLIERS = ("mul", "mul vl")
CONDITIONS = ("eq", "ne", "cs", "cc", "mi", "pl", "vs", "vc", "hi", "ls", "ge", "lt", "gt", "le", "al", "nv")
CONDITION_SYNONYMS = {"hs": "cs", "lo": "cc"}
# What the flags mean after a predicate has been tested.
SVE_CONDITIONS = {"none": "eq", "any": "ne", "nlast": "cs", "last": "cc", "first": "mi", "nfrst": "pl"}
SVE_CONDITIONS |= {"pmore": "hi", "plast": "ls", "tcont": "ge", "tstop": "lt"}
ELEMENT_BITS = {"b": 8, "h": 16, "s": 32, "d": 64, "q": 128}
ELEMENT_LETTER = {bits: letter for letter, bits in ELEMENT_BITS.items()}


@dataclass(frozen=True, slots=True)
class Reg:
    """`x3`, `wzr`, `sp`, `s0`. The bank is one of w x b h s d q."""

    bank: str
    number: int

    @property
    def kind(self) -> str:
        return self.bank

    def __str__(self) -> str:
        if self.number == SP:
            return "sp" if self.bank == "x" else "wsp"
        return f"{self.bank}zr" if self.number == ZR and self.bank in "wx" else f"{self.bank}{self.number}"


@dataclass(frozen=True, slots=True)
class Vec:
    """`v1.4s`."""

    number: int
    arrangement: str

    @property
    def kind(self) -> str:
        return f"v.{self.arrangement}"

    def __str__(self) -> str:
        return f"v{self.number}.{self.arrangement}"


@dataclass(frozen=True, slots=True)
class Lane:
    """`v1.s[3]`. The element is one of b h s d, or 4b for a dot product."""

    number: int
    element: str
    index: int

    @property
    def kind(self) -> str:
        return f"v.{self.element}[]"

    def __str__(self) -> str:
        return f"v{self.number}.{self.element}[{self.index}]"


@dataclass(frozen=True, slots=True)
class VecList:
    """`{v0.4s, v1.4s}`, or with an index and a bare element `{v0.s, v1.s}[2]`. Numbers wrap from 31 to 0."""

    first: int
    count: int
    arrangement: str
    index: int | None = None

    @property
    def kind(self) -> str:
        return f"{{{self.count} v.{self.arrangement}}}" + ("" if self.index is None else "[]")

    def __str__(self) -> str:
        names = ", ".join(f"v{(self.first + i) % 32}.{self.arrangement}" for i in range(self.count))
        return f"{{{names}}}" + ("" if self.index is None else f"[{self.index}]")


@dataclass(frozen=True, slots=True)
class ZReg:
    """`z1.s`, `z1.s[3]`, or with no element `z1`."""

    number: int
    element: str = ""
    index: int | None = None

    @property
    def kind(self) -> str:
        return "z" + _dotted(self.element) + ("" if self.index is None else "[]")

    def __str__(self) -> str:
        return f"z{self.number}{_dotted(self.element)}" + ("" if self.index is None else f"[{self.index}]")


@dataclass(frozen=True, slots=True)
class PReg:
    """A predicate. Its suffix is an element such as `.s`, or `/m` or `/z`, or nothing."""

    number: int
    suffix: str = ""

    @property
    def kind(self) -> str:
        return f"p{self.suffix}"

    def __str__(self) -> str:
        return f"p{self.number}{self.suffix}"


@dataclass(frozen=True, slots=True)
class ZList:
    """`{z0.s, z1.s}` or `{z0.s-z3.s}`. Numbers wrap from 31 to 0."""

    first: int
    count: int
    element: str

    @property
    def kind(self) -> str:
        return f"{{{self.count} z.{self.element}}}"

    def __str__(self) -> str:
        names = [f"z{(self.first + i) % 32}.{self.element}" for i in range(self.count)]
        is_range = self.count > 2 and self.first + self.count <= 32
        return f"{{{names[0]}-{names[-1]}}}" if is_range else f"{{{', '.join(names)}}}"


def _dotted(element: str) -> str:
    return element and f".{element}"


@dataclass(frozen=True, slots=True)
class Imm:
    """`#42`. A 64-bit value may come signed or unsigned."""

    value: int
    kind = "#"

    def __str__(self) -> str:
        return f"#{self.value}" if -4096 < self.value < 4096 else f"#{self.value:#x}"


class Bits(Imm):
    """`#0x2a`: a number that is not written in decimal. Where a float belongs, it gives that float's bits."""

    __slots__ = ()


@dataclass(frozen=True, slots=True)
class Float:
    """`#1.5`."""

    value: float
    kind = "#."

    def __str__(self) -> str:
        return f"#{self.value!r}"


@dataclass(frozen=True, slots=True)
class Rel:
    """A target, in bytes from this instruction (for `adrp`, from its page to the target's page)."""

    offset: int
    kind = "label"

    def __str__(self) -> str:
        return f".{self.offset:+d}"


@dataclass(frozen=True, slots=True)
class Name:
    """A keyword in lower case: a condition, a barrier option, a prefetch hint or a system register."""

    text: str
    kind = "name"

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True, slots=True)
class Shifted:
    """`x2, lsl #3`, `w2, sxtw`, `#1, lsl #12`, `all, mul #2` or `#1, mul vl`.

    `how` is in SHIFTS, EXTENDS or MULTIPLIERS, or is msl.
    """

    operand: Reg | ZReg | Imm | Name
    how: str
    amount: int | None = None

    @property
    def kind(self) -> str:
        how = self.how if self.how in MULTIPLIERS else "extend" if self.how in EXTENDS else "shift"
        return f"{self.operand.kind}, {how}"

    def __str__(self) -> str:
        return f"{self.operand}, {self.how}" + ("" if self.amount is None else f" #{self.amount}")


@dataclass(frozen=True, slots=True)
class Mem:
    """`[x1]`, `[x1, #8]`, `[x1, w2, sxtw #2]`, `[x1, #8]!` (pre) or `[x1], #8` (post).

    In SVE either part may be a vector.
    """

    base: Reg | ZReg
    offset: Imm | Reg | ZReg | Shifted | None = None
    mode: Literal["offset", "pre", "post"] = "offset"

    @property
    def kind(self) -> str:
        base, step = self.base.kind if isinstance(self.base, ZReg) else "x", self._step_kind()
        return f"[{base}], {step}" if self.mode == "post" else f"[{base}, {step}]" + "!" * (self.mode == "pre")

    def _step_kind(self) -> str:
        offset = self.offset
        if isinstance(offset, Shifted):
            if offset.how in MULTIPLIERS:
                return offset.kind
            return offset.operand.kind if isinstance(offset.operand, ZReg) else "r"
        return "#" if offset is None else "r" if isinstance(offset, Reg) else offset.kind

    def __str__(self) -> str:
        if self.mode == "post":
            return f"[{self.base}], {self.offset}"
        inside = f"{self.base}" if self.offset is None else f"{self.base}, {self.offset}"
        return f"[{inside}]" + ("!" if self.mode == "pre" else "")


Argument = Reg | Vec | Lane | VecList | ZReg | PReg | ZList | Imm | Float | Rel | Name | Shifted | Mem
