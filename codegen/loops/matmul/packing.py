"""Copies a strip of a factor's lines into a panel: contiguous, aligned, and as the instruction that sums it wants."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from codegen.graph.sizes import Size
from codegen.loops.matmul.arithmetic import widen, zero
from codegen.loops.matmul.methods import Layout
from codegen.loops.matmul.product import Factor
from codegen.loops.nests import Axis, nest, strips
from codegen.machine.builder import Builder
from codegen.machine.instructions import Bank, Register
from codegen.machine.pointers import Pointer
from codegen.machine.vectors import VECTOR_BYTES, Chunk, chunks, full_lanes

TOP_BIT = b"\x80"

# Their loads come first, so that their misses overlap.
_VECTORS_A_TRIP = 16
_MOST_RUN_TIME_SLICES = 4  # in a trip, as the code for what is left over is as long again


class Depth(NamedTuple):
    """Terms, as `whole` groups and a `tail` of single ones. Zeros pad the tail to the last of a panel's `slices`."""

    whole: Size
    tail: Size
    slices: Size


def depth_of(code: Builder, terms: Size, group: int, total: Size) -> Depth:
    """`terms` is all of `total`, or what a loop over whole groups takes of it."""
    if group == 1:
        return Depth(terms, 0, terms)
    if isinstance(terms, int):
        return Depth(*divmod(terms, group), -(-terms // group))

    def derived(mnemonic: str, size: Size, immediate: int) -> Size:
        source = code.integer_constant(size)
        return code.computed(code.define(mnemonic, Register(Bank.GENERAL).x, source.x, f"#{immediate}"))

    shift = group.bit_length() - 1
    whole = derived("lsr", terms, shift)
    if isinstance(total, int) and total % group == 0:
        return Depth(whole, 0, whole)
    return Depth(whole, derived("and", terms, group - 1), derived("lsr", terms + group - 1, shift))


def as_factor(panel: Pointer, layout: Layout, lines: int) -> Factor:
    """Its terms are the panel's slices."""
    return Factor(panel, layout.unit, layout.unit.size, layout.slice_bytes(lines))


def pack(code: Builder, source: Factor, panel: Pointer, layout: Layout, depth: Depth, lines: int) -> None:
    """Fills `panel`. The lanes that pad a slice to whole vectors hold anything."""
    copier = _Copier(code, replace(source, pointer=source.pointer.fork()), panel.fork(), layout, lines)
    slice_bytes = layout.slice_bytes(lines)
    strides = {copier.source.pointer: source.term_stride * layout.group, copier.panel: slice_bytes}
    transposes = source.terms_adjoin and (lines == 1 or not source.lines_adjoin)
    unroll = max(_VECTORS_A_TRIP // max(slice_bytes // VECTOR_BYTES, layout.group), 1)
    if transposes:
        unroll = full_lanes(layout.unit)
    elif not isinstance(depth.whole, int):
        unroll = min(unroll, _MOST_RUN_TIME_SLICES if slice_bytes > VECTOR_BYTES else 1)
    for count in strips(code, Axis(depth.whole, strides), unroll, "slices to pack"):
        vectors = sorted(copier.transposed(count) if transposes else copier.straight(count))
        with code.in_order():
            for offset, register in vectors:
                copier.store(Chunk(layout.dtype, 0, full_lanes(layout.dtype)), register, offset)
    if depth.tail:
        for pointer, stride in strides.items():
            pointer.move(stride * depth.whole)
        copier.copy_tail(depth.tail)


@dataclass(frozen=True)
class _Copier:
    """`straight` and `transposed` read a few slices, and yield each vector after its offset in the panel."""

    code: Builder
    source: Factor
    panel: Pointer
    layout: Layout
    lines: int

    def straight(self, slices: int) -> Iterator[tuple[int, Register]]:
        layout, source = self.layout, self.source
        lanes, slice_bytes = full_lanes(layout.dtype), layout.slice_bytes(self.lines)
        for index in range(slices):
            for line in range(0, self.lines, lanes):
                terms = range(index * layout.group, (index + 1) * layout.group)
                runs = [self._load(line, term, source.line_stride, min(lanes, self.lines - line)) for term in terms]
                offsets = range(index * slice_bytes + line * layout.unit.size, (index + 1) * slice_bytes, VECTOR_BYTES)
                yield from zip(offsets, _interleaved(self.code, runs, Chunk(layout.dtype, 0, lanes)), strict=False)

    def transposed(self, slices: int) -> Iterator[tuple[int, Register]]:
        layout, source = self.layout, self.source
        lanes, slice_bytes = full_lanes(layout.unit), layout.slice_bytes(self.lines)
        for first in range(0, self.lines, lanes):
            lines = range(first, min(first + lanes, self.lines))
            runs = [self._load(line, 0, source.term_stride, slices * layout.group) for line in lines]
            offsets = range(first * layout.unit.size, slices * slice_bytes, slice_bytes)
            vectors = _interleaved(self.code, (runs * lanes)[:lanes], Chunk(layout.unit, 0, lanes))
            yield from zip(offsets, vectors, strict=False)

    def copy_tail(self, terms: Size) -> None:
        """The last slice, an element at a time, where the terms do not fill its group."""
        code, source, element = self.code, self.source, Chunk(self.layout.dtype, 0, 1)
        with code.unless_zero(terms):
            zeros = zero(code)
            for offset in range(0, self.layout.slice_bytes(self.lines), VECTOR_BYTES):
                replace(element, lanes=full_lanes(element.dtype)).store(zeros, self.panel, offset)
            with nest(code, [Axis(terms, {source.pointer: source.term_stride, self.panel: element.width})], "terms"):
                for line in range(self.lines):
                    self.store(element, self._load(line, 0, 0, 1), line * self.layout.unit.size)

    def store(self, chunk: Chunk, register: Register, offset: int) -> None:
        if self.layout.flipped:
            operands = Register(Bank.VECTOR), register, self.code.vector_constant(TOP_BIT)
            register = self.code.define("eor", *(each.spelled("v#.16b") for each in operands))
        chunk.store(register, self.panel, offset)

    def _load(self, line: int, term: int, stride: Size, count: int) -> Register:
        """`count` elements that are `stride` apart, in the panel's dtype. No byte past the last is read."""
        source = self.source
        start = line * source.line_stride + term * source.term_stride
        first, *others = chunks(source.dtype, count, scalar=stride != source.dtype.size)
        register = first.load(source.pointer, start)
        for chunk in others:
            piece = replace(chunk, start=0).load(source.pointer, start + chunk.start * stride)
            target = register.spelled(f"v#.{chunk.letter}[{chunk.offset // chunk.width}]")
            self.code.update("ins", target, piece.spelled(f"v#.{chunk.letter}[0]"))
        widen(self.code, source.dtype, self.layout.dtype, register)
        return register


def _interleaved(code: Builder, vectors: Sequence[Register], whole: Chunk) -> Sequence[Register]:
    """The first element of each vector, then the second of each, and so on. Their number is a power of two."""
    half = len(vectors) // 2
    for _ in range(half.bit_length()):
        vectors = [
            code.define(mnemonic, *map(whole.vector, (Register(Bank.VECTOR), *pair)))
            for pair in zip(vectors[:half], vectors[half:], strict=True)
            for mnemonic in ("zip1", "zip2")
        ]
    return vectors
