"""Pointers into arrays, which move their registers only when an access or a loop needs it."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import accumulate

from codegen.graph.sizes import Size
from codegen.machine.builder import ALIGNMENT, Builder
from codegen.machine.immediates import IMMEDIATE_LIMIT
from codegen.machine.instructions import Bank, Operand, Placeholder, Register

PAIR_OFFSETS = range(-64, 64)  # of `ldp` and `stp`, in registers


@dataclass(eq=False)
class Pointer:
    """A position in an array. Offsets are in bytes from that position, and the register is `ahead` bytes past it.

    Accesses keep their order only if their pointers have the same `array`, which is by default the name.
    """

    code: Builder
    name: str
    register: Register
    array: str = ""

    def __post_init__(self) -> None:
        self.array = self.array or self.name
        self.code.leads[self.register] = 0

    @property
    def ahead(self) -> Size:
        return self.code.leads[self.register]

    def move(self, distance: Size) -> None:
        """Moves the position, at no cost. In a loop or a skip, it moves each time that the body runs."""
        self.code.leads[self.register] -= distance

    def seek(self, offset: Size) -> None:
        """Brings the register to `offset`."""
        self.code.seek(self.register, offset)

    def fork(self, offset: Size = 0) -> "Pointer":
        """A pointer to `offset`, with a register of its own."""
        register = Register(Bank.GENERAL)
        self.code.offset(register, self.register, offset - self.ahead)
        return Pointer(self.code, self.name, register, array=self.array)

    def at(self, offset: Size, width: int, reach: range = range(IMMEDIATE_LIMIT)) -> Operand:
        """The address operand for `width` bytes at `offset`. `reach` has the multiples of `width` that it may add."""
        displacement = offset - self.ahead
        if not isinstance(displacement, int) or displacement % width or displacement // width not in reach:
            self.seek(offset)
            displacement = 0
        return Operand(self.register, f"[x#, #{displacement}]" if displacement else "[x#]", array=self.array)

    def stream(self, offset: Size, width: int) -> Operand:
        """Like `at`, but post-indexed: the register is left at the bytes that follow."""
        self.seek(offset)
        self.code.leads[self.register] += width
        return Operand(self.register, f"[x#], #{width}", written_back=True, array=self.array)


def to_constant(code: Builder, data: bytes, name: str = "constant") -> Pointer:
    """A new pointer to these bytes, in read-only data."""
    return _to_area(code, name, code.intern(data))


def to_stack(code: Builder, nbytes: int, name: str = "scratch") -> Pointer:
    """A pointer to that many new bytes of the frame."""
    return _to_area(code, name, code.reserve(nbytes))


def to_scratch(code: Builder, sizes: Mapping[str, int]) -> list[Pointer]:
    """A pointer for each name, to that many bytes of the frame. They are good until the next call."""
    starts = list(accumulate((nbytes + -nbytes % ALIGNMENT for nbytes in sizes.values()), initial=0))
    area, base = code.scratch(starts.pop())
    places = (Placeholder(area, base + start) for start in starts)
    return [
        Pointer(code, name, code.address(at, name), array="scratch") for name, at in zip(sizes, places, strict=True)
    ]


def _to_area(code: Builder, name: str, placeholder: Placeholder) -> Pointer:
    return Pointer(code, name, code.address(placeholder, name), array=str(placeholder))
