"""Copies a strip of the right factor's columns to the stack: contiguous, aligned, and in the dtype of the sums."""

from collections.abc import Sequence

from codegen.graph.sizes import Size
from codegen.graph.tensors import DType
from codegen.loops.matmul.arithmetic import widen
from codegen.loops.matmul.product import Factor
from codegen.loops.nests import Axis, strips
from codegen.loops.transfers import transpose
from codegen.machine.builder import Builder
from codegen.machine.instructions import Register
from codegen.machine.pointers import Pointer
from codegen.machine.vectors import VECTOR_BYTES, Chunk, chunks, full_lanes

# Their loads come first, so that their misses overlap.
_VECTORS_A_TRIP = 16


def row_bytes(dtype: DType, columns: int) -> int:
    """Of one term in a panel."""
    return -(-columns * dtype.size // VECTOR_BYTES) * VECTOR_BYTES


def pack(code: Builder, source: Factor, panel: Pointer, dtype: DType, terms: Size, columns: int) -> Factor:
    """Fills `panel`, and returns it as a factor."""
    packed = Factor(panel, dtype, dtype.size, row_bytes(dtype, columns))
    reading, writing = source.pointer.fork(), panel.fork()
    axis = Axis(terms, {reading: source.term_stride, writing: packed.term_stride})
    parts = chunks(dtype, columns)
    copier = _Copier(code, source, reading, dtype)
    unroll = max(_VECTORS_A_TRIP // len(parts), 1) if source.lines_adjoin else full_lanes(dtype)
    for count in strips(code, axis, unroll, "terms to pack"):
        values = copier.straight(count, parts) if source.lines_adjoin else copier.transposed(count, parts)
        for (term, part), register in sorted(values.items(), key=lambda item: (item[0][0], item[0][1].start)):
            part.store(register, writing, term * packed.term_stride)
    return packed


class _Copier:
    """Reads a few terms of each column, as a register for each term and chunk of columns."""

    def __init__(self, code: Builder, source: Factor, pointer: Pointer, dtype: DType) -> None:
        self.code = code
        self.source = source
        self.pointer = pointer
        self.dtype = dtype

    def straight(self, terms: int, parts: Sequence[Chunk]) -> dict[tuple[int, Chunk], Register]:
        return {(term, part): self._load(part.start, term, part.lanes) for term in range(terms) for part in parts}

    def transposed(self, terms: int, parts: Sequence[Chunk]) -> dict[tuple[int, Chunk], Register]:
        values: dict[tuple[int, Chunk], Register] = {}
        lanes = full_lanes(self.dtype)
        for part in parts:
            lines = range(part.start, part.start + part.lanes)
            for span in chunks(self.dtype, terms):
                block = [self._load(line, span.start, span.lanes) for line in lines]
                rows = transpose(self.code, block * (lanes // len(block)), span)
                values |= {(span.start + term, part): rows[term] for term in range(span.lanes)}
        return values

    def _load(self, line: int, term: int, lanes: int) -> Register:
        chunk = Chunk(self.source.dtype, 0, lanes)
        register = chunk.load(self.pointer, line * self.source.line_stride + term * self.source.term_stride)
        if chunk.dtype != self.dtype:
            widen(self.code, chunk, register)
        return register
