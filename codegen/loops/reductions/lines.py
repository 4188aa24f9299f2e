"""Walks along lines, a few at a time. A line is the elements that a reduction takes to one result."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest
from typing import TypeVar

from codegen.graph.nodes import Node
from codegen.graph.tensors import DType
from codegen.loops.nests import Axis, nest, strips
from codegen.loops.reductions.folds import Fold
from codegen.loops.strip import Strip, runs_of
from codegen.loops.transfers import runs_ahead
from codegen.machine.builder import Builder
from codegen.machine.instructions import Bank, Body, Register
from codegen.machine.pointers import Pointer
from codegen.machine.vectors import chunks, full_lanes

Item = TypeVar("Item")

_DEEPEST = 4  # steps along the lines in a trip of `Columns`

# A value for each line: by the start and the length of a run of lines, its registers.
Totals = Mapping[tuple[int, int], Sequence[Register]]


@dataclass(frozen=True)
class Piece:
    """`count` elements of `strip` from `start`. Pieces of different `chains` are summed apart."""

    strip: Strip
    chain: int
    start: int
    count: int

    def values(self, node: Node, known: Mapping[Node, Sequence[Register]] | None = None) -> Sequence[Register]:
        return self.strip.evaluate(node, self.start, self.count, known)


@dataclass(frozen=True)
class Lines(ABC):
    """`count` neighbours along `beside`, which each run along `axes`. The pointers of `strip` are at the first."""

    strip: Strip
    axes: Sequence[Axis]
    beside: Axis
    count: int

    @property
    def code(self) -> Builder:
        return self.strip.code

    @abstractmethod
    def pieces(self, node: Node, width: int) -> Iterator[Piece]:
        """Adds the loops, for the caller to compute `node` on each piece. A trip has about `width` elements."""

    @abstractmethod
    def reduce(self, fold: Fold, node: Node, width: int, terms: Callable[[Piece], Sequence[Register]]) -> Totals:
        """Folds the `terms` of each of the pieces."""

    @abstractmethod
    def spread(self, totals: Totals, dtype: DType) -> Callable[[Piece], Sequence[Register]]:
        """What gives, for each element of a piece, the total of its line."""

    def _forked(self, lines: int) -> tuple[list[Strip], list[Axis]]:
        """A strip with pointers of its own for each of the first lines, and `axes` for those pointers."""
        old = self.strip.sources
        forks = [{leaf: old[leaf].fork(line * self.beside.strides[old[leaf]]) for leaf in old} for line in range(lines)]
        origins: dict[Pointer, Pointer] = {fork[leaf]: old[leaf] for fork in forks for leaf in old}
        along, *axes = (
            Axis(axis.extent, {pointer: axis.strides[origin] for pointer, origin in origins.items()})
            for axis in (self.strip.axis, *self.axes)
        )
        return [replace(self.strip.fork(), sources=fork, axis=along) for fork in forks], axes

    def _is_straight(self, step: int) -> bool:
        """Whether there is no loop, so that a total can start as its first term."""
        extent = self.axes[-1].extent
        return len(self.axes) == 1 and isinstance(extent, int) and 0 < extent < 2 * step


class Rows(Lines):
    """Vectors lie along the lines, so each total ends with a fold across lanes. `count` is a power of two."""

    def pieces(self, node: Node, width: int) -> Iterator[Piece]:
        rows, (*outer, inner) = self._forked(self.count)
        with nest(self.code, outer, "slices"):
            for row in rows:
                row.hold(node, [inner])
            for length in strips(self.code, inner, self._step(width), "elements"):
                for chain, row in in_step(self.code, enumerate(rows)):
                    yield from (Piece(row, chain, *run) for run in runs_of(length, self._step(width)))

    def reduce(self, fold: Fold, node: Node, width: int, terms: Callable[[Piece], Sequence[Register]]) -> Totals:
        step, extent = self._step(width), self.axes[-1].extent
        slots = max(-(-(min(step, extent) if isinstance(extent, int) else step) // fold.lanes), 1)
        unset = self._is_straight(step)
        totals = [{} if unset else {slot: fold.copy() for slot in range(slots)} for _ in range(self.count)]
        for piece in self.pieces(node, width):
            for chunk, term in zip(chunks(fold.dtype, piece.count), terms(piece), strict=True):
                slot, whole = (piece.start + chunk.start) // fold.lanes % slots, fold.filled(term, chunk.lanes)
                if slot in (row := totals[piece.chain]):
                    fold.add(row[slot], whole, fold.lanes)
                else:
                    row[slot] = fold.copy(whole)
        return {(0, self.count): [fold.across([fold.joined(list(row.values()), fold.lanes) for row in totals])]}

    def spread(self, totals: Totals, dtype: DType) -> Callable[[Piece], Sequence[Register]]:
        (total,), (full,) = totals[0, self.count], chunks(dtype, full_lanes(dtype))
        repeated = [
            self.code.define("dup", full.vector(Register(Bank.VECTOR)), full.lane(total, row))
            for row in range(self.count)
        ]
        return lambda piece: [repeated[piece.chain]] * len(chunks(dtype, piece.count))

    def _step(self, width: int) -> int:
        return max(width // self.count, self.strip.width)


class Columns(Lines):
    """Vectors lie across the lines, so each lane has a total of its own."""

    def pieces(self, node: Node, width: int) -> Iterator[Piece]:
        (first,), (*outer, inner) = self._forked(1)
        with nest(self.code, outer, "slices"):
            for depth in strips(self.code, inner, self._depth(width), "terms"):
                for chain in range(depth):
                    strip = first.fork()
                    strip.hold(node, [first.axis])
                    yield from (Piece(strip, chain, *run) for run in self._runs)
                    inner.move(1)
                inner.move(-depth)

    def reduce(self, fold: Fold, node: Node, width: int, terms: Callable[[Piece], Sequence[Register]]) -> Totals:
        depth = self._depth(width)
        parts = {run: chunks(fold.dtype, run[1]) for run in self._runs}
        chains = range(0 if self._is_straight(depth) else depth)
        totals = {run: {chain: [fold.copy() for _ in parts[run]] for chain in chains} for run in parts}
        for piece in self.pieces(node, width):
            run = piece.start, piece.count
            if piece.chain in totals[run]:
                for total, term, chunk in zip(totals[run][piece.chain], terms(piece), parts[run], strict=True):
                    fold.add(total, term, chunk.lanes)
            else:
                totals[run][piece.chain] = list(map(fold.copy, terms(piece)))
        return {
            run: [fold.joined(each, parts[run][0].lanes) for each in zip(*totals[run].values(), strict=True)]
            for run in parts
        }

    def spread(self, totals: Totals, dtype: DType) -> Callable[[Piece], Sequence[Register]]:
        return lambda piece: totals[piece.start, piece.count]

    @property
    def _runs(self) -> list[tuple[int, int]]:
        return list(runs_of(self.count, self.count))

    def _depth(self, width: int) -> int:
        """Few lines take several steps a trip, so that they do not wait on one chain of additions."""
        taken = sum(max(run, self.strip.width) for _, run in self._runs)
        return 1 << max(min(width // taken, _DEEPEST), 1).bit_length() - 1


def in_step(code: Builder, items: Iterable[Item]) -> Iterator[Item]:
    """Yields each item, and then interleaves the instructions that were added for each, which must be independent.

    The scheduler cannot tell that two lines of one array are apart, and it looks only so far ahead. A core that runs
    ahead does better by itself.
    """
    if runs_ahead(code):
        yield from items
        return
    outer, bodies = code.body, list[Body]()
    for item in items:
        bodies.append([])
        code.body = bodies[-1]
        yield item
    code.body = outer
    outer += (each for together in zip_longest(*bodies) for each in together if each)


def groups(strip: Strip, kept: Sequence[Axis], axes: Sequence[Axis], most: int) -> Iterator[Lines]:
    """Adds the loops over `kept`, for the caller to handle up to `most` lines in each trip.

    The axis of `strip` is the last of `axes` or of `kept`, and its width is the least that fills every register.
    """
    *outer, beside = kept
    with nest(strip.code, outer, "slices"):
        for count in strips(strip.code, beside, most, "lines"):
            if strip.axis is beside:
                yield Columns(strip, axes, beside, count)
                continue
            for _, height in runs_of(count, most):
                yield Rows(strip, axes, beside, height)
                beside.move(height)
            beside.move(-count)
