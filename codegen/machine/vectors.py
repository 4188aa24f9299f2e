"""Runs of elements in SIMD and FP registers: how they are named, loaded and stored."""

from dataclasses import dataclass

from codegen.graph.sizes import Size
from codegen.graph.tensors import DType
from codegen.machine.instructions import Bank, Operand, Register
from codegen.machine.pointers import Pointer

VECTOR_BYTES = 16
WIDTH_LETTERS = {1: "b", 2: "h", 4: "s", 8: "d", 16: "q"}


@dataclass(frozen=True)
class Chunk:
    """The elements of a strip that share one register: `lanes` of them, from index `start`."""

    dtype: DType
    start: int
    lanes: int

    @property
    def offset(self) -> int:
        return self.start * self.dtype.size

    @property
    def width(self) -> int:
        return self.lanes * self.dtype.size

    @property
    def letter(self) -> str:
        """The name of its width."""
        return WIDTH_LETTERS[self.width]

    def whole(self, register: Register) -> Operand:
        """As a load or store names it: `q0`, `d0`, `s0`."""
        return register.spelled(f"{self.letter}#")

    def arranged(self, register: Register) -> Operand:
        """As arithmetic names it: `v0.4s`, `v0.2s`, `s0`."""
        return self.whole(register) if self.lanes == 1 else self.vector(register)

    def vector(self, register: Register) -> Operand:
        """The least arrangement that covers it."""
        lanes = max(self.lanes, full_lanes(self.dtype) // 2, 2)
        return register.spelled(f"v#.{lanes}{WIDTH_LETTERS[self.dtype.size]}")

    def lane(self, register: Register, index: int) -> Operand:
        return register.spelled(f"v#.{WIDTH_LETTERS[self.dtype.size]}[{index}]")

    def load(self, pointer: Pointer, base: Size = 0) -> Register:
        address = pointer.at(base + self.offset, self.width)
        return pointer.code.define("ldr", self.whole(Register(Bank.VECTOR)), address, comment=pointer.name)

    def load_repeated(self, pointer: Pointer) -> Register:
        """Loads the one element at `pointer` into every lane."""
        if self.lanes == 1:
            return self.load(pointer)
        pointer.seek(0)
        lanes = self.arranged(Register(Bank.VECTOR))
        listed = lanes.register.spelled(f"{{{lanes.spelling}}}")
        return pointer.code.define("ld1r", listed, pointer.at(0, self.dtype.size), comment=f"{pointer.name}, repeated")

    def store(self, register: Register, pointer: Pointer, base: Size = 0) -> None:
        address = pointer.at(base + self.offset, self.width)
        pointer.code.consume("str", self.whole(register), address, comment=pointer.name)


def full_lanes(dtype: DType) -> int:
    return VECTOR_BYTES // dtype.size


def chunks(dtype: DType, count: int, *, scalar: bool = False) -> list[Chunk]:
    """Splits `count` elements into full vectors and then ever smaller powers of two, so none reaches past the end."""
    found, start = [], 0
    lanes = 1 if scalar else full_lanes(dtype)
    while lanes:
        while count - start >= lanes:
            found.append(Chunk(dtype, start, lanes))
            start += lanes
        lanes //= 2
    return found
