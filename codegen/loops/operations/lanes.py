"""Instructions over the lanes of one SIMD register."""

import struct
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Self, TypeAlias

from codegen.graph.tensors import DType
from codegen.machine.builder import Builder
from codegen.machine.instructions import Bank, Operand, Register
from codegen.machine.vectors import VECTOR_BYTES, Chunk, chunks, full_lanes

# A number stands for a register that has it in every lane. It becomes one only if an instruction needs it.
Term: TypeAlias = Register | float


@dataclass(frozen=True)
class Lanes:
    """`count` elements at the low end of a register. The lanes above them hold anything.

    No method changes a register that it is given, unless it says so.
    """

    code: Builder
    dtype: DType
    count: int

    @property
    def chunk(self) -> Chunk:
        return Chunk(self.dtype, 0, self.count)

    def viewed_as(self, dtype: DType) -> Self:
        return replace(self, dtype=dtype)

    def register(self, term: Term) -> Register:
        return term if isinstance(term, Register) else self.code.vector_constant(encode(term, self.dtype))

    def named(self, term: Term) -> Operand:
        """Only floating point has a scalar form for all of its arithmetic."""
        return (self.chunk.arranged if self.dtype.is_float else self.chunk.vector)(self.register(term))

    def apply(self, mnemonic: str, *terms: Term | str) -> Register:
        return self.code.define(mnemonic, self.named(Register(Bank.VECTOR)), *self._operands(terms))

    def accumulate(self, mnemonic: str, total: Register, *terms: Term | str) -> Register:
        """An instruction that reads and overwrites `total`."""
        self.code.update(mnemonic, self.named(total), *self._operands(terms))
        return total

    def multiply_add(self, total: Register, x: Term, y: Term, *, subtract: bool = False) -> Register:
        """total + x * y, or total - x * y, on floats and rounded once. It may overwrite `total`."""
        if self.count == 1:
            return self.apply("fmsub" if subtract else "fmadd", x, y, total)
        return self.accumulate("fmls" if subtract else "fmla", total, x, y)

    def bitwise(self, mnemonic: str, *terms: Term) -> Register:
        return self.code.define(mnemonic, *map(self._bytes, (Register(Bank.VECTOR), *terms)))

    def copy(self, term: Term) -> Register:
        return self.code.define("mov", Register(Bank.VECTOR).spelled("v#.16b"), self.register(term).spelled("v#.16b"))

    def select(self, mask: Register, chosen: Term, otherwise: Term) -> Register:
        """Overwrites `mask` with the result."""
        self.code.update("bsl", *map(self._bytes, (mask, chosen, otherwise)))
        return mask

    def widen(self, mnemonic: str, dtype: DType, *terms: Term | str) -> list[Register]:
        """A long instruction, such as `uxtl`, over all the lanes: a register for each of `self.parts(dtype)`."""
        return [
            self.code.define(mnemonic + suffix, _full(dtype).vector(Register(Bank.VECTOR)), *self._halves(half, terms))
            for suffix, half in self._spans(dtype)
        ]

    def narrow(self, mnemonic: str, dtype: DType, parts: Sequence[Register], *rest: Register) -> Register:
        """The reverse of `widen`, by an instruction such as `fcvtn`."""
        result = Register(Bank.VECTOR)
        for (suffix, half), part in zip(self._spans(dtype), parts, strict=True):
            add = self.code.update if suffix else self.code.define
            add(mnemonic + suffix, half.vector(result), *map(_full(dtype).vector, (part, *rest)))
        return result

    def pack(self, parts: Sequence[Register], mnemonic: str = "uzp1") -> Register:
        """The low halves of lanes of twice this size, or with `uzp2` their high halves."""
        operands = (Register(Bank.VECTOR), parts[0], parts[-1])
        return self.code.define(mnemonic, *map(_full(self.dtype).vector, operands))

    def parts(self, dtype: DType) -> "list[Lanes]":
        """The registers that as many elements of `dtype` take."""
        return [Lanes(self.code, dtype, chunk.lanes) for chunk in chunks(dtype, self.count)]

    def _spans(self, wide: DType) -> Iterator[tuple[str, Chunk]]:
        yield "", Chunk(self.dtype, 0, full_lanes(wide))
        if self.chunk.width == VECTOR_BYTES:
            yield "2", self.chunk

    def _halves(self, half: Chunk, terms: Sequence[Term | str]) -> list[Operand | str]:
        return [term if isinstance(term, str) else half.vector(self.register(term)) for term in terms]

    def _operands(self, terms: Sequence[Term | str]) -> list[Operand | str]:
        return [term if isinstance(term, str) else self.named(term) for term in terms]

    def _bytes(self, term: Term) -> Operand:
        return self.register(term).spelled("v#.16b" if self.chunk.width == VECTOR_BYTES else "v#.8b")


def _full(dtype: DType) -> Chunk:
    return Chunk(dtype, 0, full_lanes(dtype))


def encode(number: float, dtype: DType) -> bytes:
    if not dtype.is_float:
        return (int(number) % (1 << 8 * dtype.size)).to_bytes(dtype.size, "little")
    # bf16 is the top half of f32.
    return struct.pack({"f16": "<e", "f64": "<d"}.get(dtype.name, "<f"), number)[-dtype.size :]
