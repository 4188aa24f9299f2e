"""The straight-line code of an elementwise loop's trip, and the values that stay in registers between trips."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from itertools import chain, pairwise

from codegen.graph.nodes import Constant, Elementwise, Node, leaves_of
from codegen.loops.nests import Axis
from codegen.loops.operations.evaluator import Evaluator
from codegen.loops.transfers import gather, load_run, load_tile, runs_ahead, store_run
from codegen.machine.builder import Builder
from codegen.machine.instructions import Bank, Register
from codegen.machine.pointers import Pointer
from codegen.machine.vectors import VECTOR_BYTES, Chunk, chunks, full_lanes


@dataclass(frozen=True)
class Strip:
    """Elements along `axis`, which are computed in runs of at most `width`. `sources` has the leaves in memory."""

    code: Builder
    sources: Mapping[Node, Pointer]
    axis: Axis
    width: int
    scalar: bool
    post_indexed: bool = True
    _held: dict[Node, Register] = field(default_factory=dict)
    _elements: dict[Node, Register] = field(default_factory=dict)  # what is held, before it is repeated
    _periods: dict[Node, int] = field(default_factory=dict)
    _kept: dict[tuple[Node, Chunk], Register] = field(default_factory=dict)

    def hold(self, node: Node, axes: Sequence[Axis]) -> None:
        """Computes now, and repeats in every lane, the largest parts of the graph that do not vary along `axes`."""
        if node in self._held or (isinstance(node, Constant) and node.uniform):
            return
        leaves = [leaf for leaf in leaves_of(node) if not (isinstance(leaf, Constant) and leaf.uniform)]
        if all(leaf in self.sources and axis.strides[self.sources[leaf]] == 0 for axis in axes for leaf in leaves):
            self._held[node] = self._repeated(node)
        elif isinstance(node, Elementwise):
            for operand in node.operands:
                self.hold(operand, axes)

    def keep(self, leaf: Node, period: int, count: int) -> None:
        """Loads now what strips of `count` need of a leaf that starts again after every `period` elements."""
        self._periods[leaf] = period
        for start, run in runs_of(count, self.width):
            parts = self._chunks(leaf, start, run)
            if start + run <= period and self.axis.strides[self.sources[leaf]] == leaf.type.dtype.size:
                registers = load_run(self.sources[leaf], parts, self.scalar, post_indexed=False)
                self._kept.update(zip([(leaf, chunk) for chunk in parts], registers, strict=True))
                continue
            for chunk in parts:
                self._kept[leaf, replace(chunk, start=chunk.start % period)] = self._gather(leaf, chunk)

    def fork(self) -> "Strip":
        """A strip for one row of a tile, which starts with what this one holds."""
        return replace(self, _held=dict(self._held), _elements=dict(self._elements), _periods={}, _kept={})

    def keep_tile(self, leaf: Node, rows: Sequence["Strip"], count: int) -> None:
        """Loads now the full registers that `count` elements of `rows` need of a leaf that runs down the columns."""
        pointer = self.sources[leaf]
        for chunk in self._chunks(leaf, 0, count):
            if chunk.width == VECTOR_BYTES:
                tile = load_tile(pointer, self.axis.strides[pointer], chunk, len(rows))
                for row, register in zip(rows, tile, strict=True):
                    row._kept[leaf, chunk] = register

    def compute(self, root: Node, output: Pointer, count: int, *, late_stores: bool = False) -> None:
        """With `late_stores`, a run is stored after the next is computed, so that its stores do not wait in a queue."""
        # The scheduler would leave all of a long trip's stores to its end. A core that runs ahead overlaps runs itself.
        pinned = count > self.width and runs_ahead(self.code)
        runs = ((start, run, self.evaluate(root, start, run)) for start, run in runs_of(count, self.width))
        if pinned and late_stores:
            runs = (earlier for earlier, _ in pairwise(chain(runs, [(0, 0, [])])))
        for start, run, values in runs:
            with self.code.in_order() if pinned else nullcontext():
                self.store(output, root, start, run, values)

    def store(self, output: Pointer, node: Node, start: int, count: int, values: Sequence[Register]) -> None:
        store_run(output, self._chunks(node, start, count), values, post_indexed=self.post_indexed)

    def _chunks(self, node: Node, start: int, count: int) -> list[Chunk]:
        return [replace(each, start=start + each.start) for each in chunks(node.type.dtype, count, scalar=self.scalar)]

    def evaluate(
        self, node: Node, start: int, count: int, given: Mapping[Node, Sequence[Register]] | None = None
    ) -> Sequence[Register]:
        """`given` has the values of the leaves that are not in memory."""
        loaded: dict[Node, list[Register]] = {}

        def load(leaf: Node, chunk: Chunk) -> Register:
            if leaf not in loaded:
                loaded[leaf] = self._load(leaf, self._chunks(leaf, start, count))
            return loaded[leaf][chunk.start // chunk.lanes]

        known = {each: [register] * len(self._chunks(each, start, count)) for each, register in self._held.items()}
        values = {**known, **(given or {})}
        return Evaluator(self.code, count, load, values, scalar=self.scalar, elements=self._elements).evaluate(node)

    def _load(self, leaf: Node, run: list[Chunk]) -> list[Register]:
        pointer = self.sources[leaf]
        if leaf not in self._periods and self.axis.strides[pointer] == leaf.type.dtype.size:
            return load_run(pointer, run, self.scalar, post_indexed=self.post_indexed)
        return [self._gather(leaf, chunk) for chunk in run]

    def _gather(self, leaf: Node, chunk: Chunk) -> Register:
        pointer, period = self.sources[leaf], self._periods.get(leaf)
        if kept := self._kept.get((leaf, replace(chunk, start=chunk.start % period) if period else chunk)):
            return kept
        return gather(pointer, self.axis.strides[pointer], chunk, self.scalar, period)

    def _repeated(self, node: Node) -> Register:
        full = Chunk(node.type.dtype, 0, 1 if self.scalar else full_lanes(node.type.dtype))
        (value,) = self.evaluate(node, 0, 1)
        if full.lanes == 1:
            return value
        self._elements[node] = value
        return self.code.define("dup", full.vector(Register(Bank.VECTOR)), full.lane(value, 0))


def runs_of(count: int, longest: int) -> Iterator[tuple[int, int]]:
    """The start and the length, which is a power of two, of each run that `count` elements are cut into."""
    start = 0
    while start < count:
        run = 1 << min(longest, count - start).bit_length() - 1
        yield start, run
        start += run
