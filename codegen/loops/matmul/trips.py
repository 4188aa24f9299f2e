"""One trip of a tile's inner loop: its multiply-adds in order, and the values that each of them reads."""

from dataclasses import dataclass
from enum import Enum
from itertools import product
from typing import ClassVar, NamedTuple

from codegen.graph.tensors import DType
from codegen.loops.matmul.methods import Form, Method
from codegen.machine.vectors import Chunk, chunks, full_lanes


class Side(Enum):
    LEFT = "left"
    RIGHT = "right"


class Fragment(NamedTuple):
    """`lanes` elements that adjoin in memory and share a register, from term `term` of line `line`."""

    side: Side
    line: int
    term: int
    lanes: int


class Sum(NamedTuple):
    """An accumulator. A dot product may be split among several `way`s, so that they do not wait for each other."""

    row: int
    column: int
    lanes: int
    way: int = 0


class Step(NamedTuple):
    """total += right * left[lane], or lane by lane if `lane` is None."""

    total: Sum
    left: Fragment
    right: Fragment
    lane: int | None
    part: int = 0  # of `right`, for an instruction that takes half of it


@dataclass(frozen=True)
class OuterTile:
    """Each term adds an outer product: a row of the right factor times each element of a column of the left."""

    dtype: DType
    rows: int
    columns: int
    unroll: int  # terms in a whole trip: a power of two
    left_lanes: int
    left_by_terms: bool  # whether the lanes of a left value are terms of a row, or else rows of a term
    column_chunks: tuple[Chunk, ...]
    method: ClassVar[None] = None

    def steps(self, terms: int) -> list[Step]:
        spans = _lanes_of(split(self.dtype, terms if self.left_by_terms else self.rows, self.left_lanes))
        steps = []
        for term in range(terms):
            for chunk in self.column_chunks:
                right = Fragment(Side.RIGHT, chunk.start, term, chunk.lanes)
                for row in range(self.rows):
                    span, lane = spans[term if self.left_by_terms else row]
                    start = (row, span.start) if self.left_by_terms else (span.start, term)
                    left = Fragment(Side.LEFT, *start, span.lanes)
                    steps.append(Step(Sum(row, chunk.start, chunk.lanes), left, right, lane))
        return steps


@dataclass(frozen=True)
class DotTile:
    """Each result has a vector of partial sums, for factors whose terms both adjoin."""

    dtype: DType
    rows: int
    columns: int
    unroll: int
    ways: int
    method: Method | None = None  # for 8-bit factors, which it reads as they are
    left_by_terms: ClassVar[bool] = True

    @property
    def column_chunks(self) -> tuple[Chunk, ...]:
        """Of the results, once each vector of partial sums is added up."""
        return tuple(chunks(self.dtype, self.columns))

    def steps(self, terms: int) -> list[Step]:
        # A short load clears the rest of its register, so the last terms can use whole vectors too.
        return [
            Step(
                Sum(row, column, full_lanes(self.dtype), index % self.ways),
                Fragment(Side.LEFT, row, span.start, span.lanes),
                Fragment(Side.RIGHT, column, span.start, span.lanes),
                None,
            )
            for index, span in enumerate(chunks(self.method.right.dtype if self.method else self.dtype, terms))
            for column in range(self.columns)
            for row in range(self.rows)
        ]


@dataclass(frozen=True)
class PanelTile:
    """Outer products of two panels, whose slices are its terms. The lanes that pad them give sums that nobody reads."""

    method: Method
    rows: int
    columns: int
    unroll: int
    left_lanes: int
    pipelined: bool  # whether each trip starts the loads of the next, even if none is staged
    left_by_terms: ClassVar[bool] = False

    @property
    def dtype(self) -> DType:
        return self.method.sum_dtype

    def steps(self, terms: int) -> list[Step]:
        method, lanes = self.method, full_lanes(self.method.right.unit)
        halves = method.form is Form.HALVES
        steps = []
        for term, start, part in product(range(terms), range(0, self.columns, lanes), range(len(method.mnemonics))):
            column = start + part * method.sum_columns * halves
            short = halves and self.columns - start <= method.sum_columns
            right = Fragment(Side.RIGHT, start, term, method.sum_columns if short else lanes)
            for row in range(0, self.rows if column < self.columns else 0, method.sum_rows):
                left = Fragment(Side.LEFT, row - row % self.left_lanes, term, self.left_lanes)
                steps.append(Step(Sum(row, column, method.sum_columns), left, right, row - left.line, part))
        return steps


Tile = OuterTile | DotTile | PanelTile


def split(dtype: DType, count: int, lanes: int) -> list[Chunk]:
    """Covers `count` elements with chunks of at most `lanes`."""
    return [
        Chunk(dtype, start + chunk.start, chunk.lanes)
        for start in range(0, count, lanes)
        for chunk in chunks(dtype, min(lanes, count - start))
    ]


def _lanes_of(spans: list[Chunk]) -> list[tuple[Chunk, int]]:
    return [(span, lane) for span in spans for lane in range(span.lanes)]
