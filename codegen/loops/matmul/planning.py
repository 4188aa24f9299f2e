"""Plans a product whose left factor is read in place: the kind of tile, its size, and what to pack and prefetch.

Each tile that fits the registers is a candidate, and its cycles are estimated from the core's figures.
"""

from dataclasses import replace

from codegen.graph.sizes import Size
from codegen.loops.matmul.constants import can_prepack
from codegen.loops.matmul.methods import Method
from codegen.loops.matmul.pipelining import PIECE_BYTES, VECTOR_REGISTERS
from codegen.loops.matmul.product import Factor, Product
from codegen.loops.matmul.rates import outgrows, rates_of, sets_reached, strip_counts, typical
from codegen.loops.matmul.trips import DotTile, OuterTile, Side, Tile, split
from codegen.machine.vectors import Chunk, full_lanes
from simulator.timing.cores.core import Core

_MOST_LINES = 8  # each takes a general register
_MOST_VECTORS = 8
_MOST_SUMS = 24
_UNROLL = 4
_SUMS_TO_HIDE_LATENCY = 8
_ROWS_TO_REPAY_PACKING = 16
_LINES_TO_REPAY_PACKING_BYTES = 8
_TERMS_TO_REPAY_REDUCTION = 8


def byte_dots(product: Product, methods: list[Method]) -> Method | None:
    """One for 8-bit factors that are best not packed, as in a matrix times a vector."""
    few_lines = min(typical(product.rows.extent), typical(product.columns.extent)) < _LINES_TO_REPAY_PACKING_BYTES
    suits = few_lines and _suits_dot_products(product) and not product.right.constant
    return next((method for method in methods if suits and method.dots_bytes), None)


def _suits_dot_products(product: Product) -> bool:
    in_line = product.left.terms_adjoin and product.right.terms_adjoin
    return in_line and typical(product.terms) >= _TERMS_TO_REPAY_REDUCTION


class Plan:
    """`room` is the stack that a panel of the right factor may take."""

    def __init__(self, product: Product, core: Core, method: Method, room: int) -> None:
        self.product = product
        self.core = core
        self.dtype = product.sum_dtype
        self.lanes = full_lanes(self.dtype)
        self.layout = method.right
        self.rates = rates_of(core, method)
        self.stages = bool(self.rates.staging)
        self.room = room
        self.dot_method = method if method.dots_bytes else None
        self.dot_lanes = full_lanes(method.right.dtype)
        self.packs = not self.dot_method and self._wants_panel() and self._has_room(2 * self.lanes)
        self.dots = not self.packs and _suits_dot_products(product)
        self.right_lanes = self.lanes if self.packs or self.dots or product.right.lines_adjoin else 1
        widths = [vectors * self.right_lanes for vectors in range(1, _MOST_VECTORS + 1)]
        widths = [width for width in widths if not self.packs or self._has_room(width)]
        self.width = min((width for width in widths if not self.dots or width <= _MOST_LINES), key=self._total_cycles)

    def panel_bytes(self, columns: int) -> int:
        return typical(self.product.terms) * self.layout.slice_bytes(columns)

    def height(self, columns: int) -> int:
        """Of the tiles in a strip of that many columns."""
        return min(self._heights(columns) or [1], key=lambda rows: self._strip_cycles(rows, columns))

    def tile(self, rows: int, columns: int) -> Tile:
        if self.dots:
            ways = 1 << max(_SUMS_TO_HIDE_LATENCY // (rows * columns), 1).bit_length() - 1
            ways = min(ways, 1 << max(typical(self.product.terms) // (2 * self.dot_lanes), 1).bit_length() - 1)
            return DotTile(self.dtype, rows, columns, max(ways, 2) * self.dot_lanes, ways, self.dot_method)
        left = self.product.left
        lanes = self.lanes if left.terms_adjoin or left.lines_adjoin else 1
        if self.stages and rows * columns > self.lanes * rows // 2 + columns:
            lanes = min(lanes, PIECE_BYTES // left.dtype.size)  # so that a value takes one move
        return OuterTile(self.dtype, rows, columns, _UNROLL, lanes, left.terms_adjoin, self._column_chunks(columns))

    def prefetching(self, factor: Factor, lines: Size) -> Factor:
        """A core that runs ahead by itself needs help only with strides."""
        helps = self.core.out_of_order is None or not factor.terms_adjoin
        return replace(factor, prefetched=helps and self._outgrows_cache(factor, lines))

    def _outgrows_cache(self, factor: Factor, lines: Size) -> bool:
        return outgrows(self.core, "l1d", lines * self.product.terms * factor.dtype.size)

    def _has_room(self, width: int) -> bool:
        return can_prepack(self.product, Side.RIGHT, self.layout, width) or self.panel_bytes(width) <= self.room

    def _wants_panel(self) -> bool:
        product, right = self.product, self.product.right
        if not (isinstance(product.terms, int) and product.terms and (right.lines_adjoin or right.terms_adjoin)):
            return False
        rows = typical(product.rows.extent)
        if right.constant and right.dtype == self.dtype and typical(product.columns.extent) >= 2 * self.lanes:
            return True  # It costs nothing.
        if not right.lines_adjoin:
            return rows >= min(_ROWS_TO_REPAY_PACKING * 2, product.terms // 2 + 2) or not product.left.terms_adjoin
        misaligned = self.stages and not (isinstance(right.term_stride, int) and right.term_stride % PIECE_BYTES == 0)
        gains = right.dtype != self.dtype or misaligned or self._outgrows_cache(right, product.columns.extent)
        return gains and rows >= _ROWS_TO_REPAY_PACKING

    def _column_chunks(self, columns: int) -> tuple[Chunk, ...]:
        whole, rest = divmod(columns, self.right_lanes)
        if whole and rest.bit_count() > 1 and not self.stages:
            # One vector that overlaps its neighbour is cheaper than two short ones, and both give the same sums.
            last = Chunk(self.dtype, columns - self.lanes, self.lanes)
            return (*split(self.dtype, columns - rest, self.lanes), last)
        return tuple(split(self.dtype, columns, self.right_lanes))

    def _vectors(self, columns: int) -> int:
        """The sums in a row of a tile."""
        return columns if self.dots else len(self._column_chunks(columns))

    def _heights(self, columns: int) -> list[int]:
        vectors = self._vectors(columns)
        # Two staged moves pair only if they fill different registers, while a third is being read.
        for_right = 3 if self.stages else 1
        fitting = min(_MOST_SUMS // vectors, (VECTOR_REGISTERS - for_right) // (vectors + 1))
        most = min(fitting, self._rows_without_conflict())
        return list(range(1, min(most, _MOST_LINES, _MOST_LINES + 2 - columns * self.dots) + 1))

    def _rows_without_conflict(self) -> int:
        """Rows that lie a power of two apart compete for a few sets, in which the right factor needs a way too."""
        left = self.product.left
        if "l1d" not in self.core.caches or not left.terms_adjoin or not isinstance(left.line_stride, int):
            return _MOST_LINES
        return sets_reached(self.core, "l1d", left.line_stride) * max(self.core.caches["l1d"].ways - 1, 1)

    def _total_cycles(self, width: int) -> float:
        strips = strip_counts(self.product.columns.extent, width)
        return sum(count * self._strip_cycles(self.height(columns), columns) for count, columns in strips)

    def _strip_cycles(self, height: int, columns: int) -> float:
        strips = strip_counts(self.product.rows.extent, height)
        return sum(count * self._tile_cycles(rows, columns) for count, rows in strips)

    def _tile_cycles(self, rows: int, columns: int) -> float:
        rates, vectors = self.rates, self._vectors(columns)
        sums = rows * vectors
        loads = vectors + rows / (1 if self.dots else self.lanes)
        work = sums * rates.multiply_add
        if self.product.left.dtype != self.layout.dtype:
            work += (loads - vectors * self.packs) * rates.widen
        if rates.overlaps:
            # Loads that seem free still take dispatch slots and cache bandwidth, so fewer of them break a tie.
            cycles = max(work, loads * rates.load, (sums + loads + 1) / rates.width) + loads / 8
        else:
            cycles = work + loads * (1 if self.stages and 2 * loads <= sums else 2 * rates.load)
        rounds = typical(self.product.terms) / (self.dot_lanes if self.dots else 1)
        ends = 2 * work + rows + rates.mispredict
        return rounds * max(cycles, 2 * rates.latency) + ends
