"""Plans a product whose factors are both packed: the instruction, the tile, and the blocks that suit the caches."""

import math

from codegen.graph.sizes import Size
from codegen.loops.matmul.constants import can_prepack
from codegen.loops.matmul.methods import Form, Method
from codegen.loops.matmul.pipelining import PIECE_BYTES, VECTOR_REGISTERS, Staging
from codegen.loops.matmul.product import Product
from codegen.loops.matmul.rates import cache_bytes, outgrows, rates_of, sets_reached, strip_counts, typical
from codegen.loops.matmul.trips import PanelTile, Side
from codegen.machine.vectors import VECTOR_BYTES, full_lanes
from simulator.timing.cores.core import Core

LEAST_ROOM = 8 << 10  # bytes of stack

_MOST_ROWS, _MOST_VECTORS, _MOST_SUMS = 8, 8, 24
_UNROLL = 4
_MOST_SLICES = 256  # in a block: a tile's ends then cost under 1%
_LINES_TO_REPAY_WIDENING = 8
_ROWS_TO_REPAY_BLOCKING, _COLUMNS_TO_REPAY_BLOCKING = 16, 96
_AWKWARD_EXTENT = 1024  # stands for a run-time stride, in elements


def suits_blocks(product: Product, core: Core) -> bool:
    """Whether packing the left factor too is worth its time."""
    rows, columns = typical(product.rows.extent), typical(product.columns.extent)
    if product.terms == 0:
        return False
    if not product.left.dtype == product.right.dtype == product.sum_dtype:
        return product.sum_dtype.is_integer or min(rows, columns) >= _LINES_TO_REPAY_WIDENING
    if rows < _ROWS_TO_REPAY_BLOCKING or (columns < _COLUMNS_TO_REPAY_BLOCKING and not product.left.constant):
        return False
    return outgrows(core, "l1d", product.columns.extent * product.terms * product.sum_dtype.size)


def best_plan(product: Product, core: Core, methods: list[Method], room: int) -> "BlockPlan":
    return min((BlockPlan(product, core, method, room) for method in methods), key=lambda plan: plan.cycles)


class BlockPlan:
    """A block of the left factor stays in the L2 cache, and passes over each panel of the right one, in the L1.

    A block has `rows` and `terms`. If it has not all the terms, the sums of its `columns` wait in the frame between
    blocks. Any of the three is None where a block has them all. All the buffers together take at most `room`.
    """

    def __init__(self, product: Product, core: Core, method: Method, room: int) -> None:
        self.product = product
        self.core = core
        self.method = method
        self.rates = rates_of(core, method)
        # So that a staged value takes one move, or one short load.
        short = self.rates.staging and method.form is not Form.MATRIX
        self._left_lanes = (PIECE_BYTES if short else VECTOR_BYTES) // method.left.unit.size
        self.cycles, self.height, self.width = min((self._cycles(*each), *each) for each in self._tiles())
        self.prepacks = {
            Side.LEFT: can_prepack(product, Side.LEFT, method.left, self.height),
            Side.RIGHT: can_prepack(product, Side.RIGHT, method.right, self.width),
        }
        group = method.right.group
        self.terms = _block(product.terms, self._most_slices(room) * group, _UNROLL * group)
        self.slices = -(-(self.terms or typical(product.terms)) // group)
        self.rows, self.columns = self._rows_and_columns(room - self.right_bytes - self.start_bytes)

    def tile(self, rows: int, columns: int) -> PanelTile:
        # The edges have a small share of the work, and with run-time sizes they are many.
        pipelined = (rows, columns) == (self.height, self.width)
        unroll = _UNROLL >> (rows != self.height) + (columns != self.width)
        return PanelTile(self.method, rows, columns, unroll, self._left_lanes, pipelined)

    @property
    def packs_in_passing(self) -> bool:
        """Whether the first tile can read the right factor in place, and store it. Idle pipes then do the packing."""
        right, rows = self.product.right, self.product.rows.extent
        if self.prepacks[Side.RIGHT] or self.core.out_of_order is None or not isinstance(rows, int):
            return False
        last_rows = (rows - 1) % (self.rows or rows) + 1
        return right.lines_adjoin and right.dtype == self.method.right.unit and last_rows >= self.height

    @property
    def left_bytes(self) -> int:
        return self._left_bytes(self.rows or typical(self.product.rows.extent))

    @property
    def right_bytes(self) -> int:
        return 0 if self.prepacks[Side.RIGHT] else self.slices * self.method.right.slice_bytes(self.width)

    @property
    def start_bytes(self) -> int:
        """For what each row's sums start from, if that is not zero."""
        return self.method.left.flipped * self.method.right.slice_bytes(self.width)

    @property
    def sums_bytes(self) -> int:
        if not self.terms:
            return 0
        rows, columns = self.product.rows.extent, self.product.columns.extent
        return self._sums_bytes(self.rows or typical(rows), self.columns or typical(columns))

    @property
    def hints_a_trip(self) -> int:
        """How many terms of the next panel a trip prefetches, so that they have all come when it is packed."""
        right, product = self.product.right, self.product
        distant = outgrows(self.core, "l2", product.columns.extent * product.terms * right.dtype.size)
        if self.prepacks[Side.RIGHT] or not (distant and right.lines_adjoin):
            return 0
        tiles = max(
            min(self.rows or typical(product.rows.extent), typical(product.rows.extent)) // self.height
            - self.packs_in_passing,
            1,
        )
        return min(-(-_UNROLL * self.method.right.group // tiles), _UNROLL)

    def _tiles(self) -> list[tuple[int, int]]:
        """The heights and widths that fit the registers."""
        step = full_lanes(self.method.sum_dtype)
        # Two staged moves pair only if they fill different registers, while a third is being read.
        for_right = 3 if self.rates.staging else 2
        return [
            (rows, columns)
            for rows in range(self.method.sum_rows, _MOST_ROWS + 1, self.method.sum_rows)
            for columns in range(step, (_MOST_VECTORS + 1) * step, step)
            if self._sums(rows, columns) <= min(_MOST_SUMS, VECTOR_REGISTERS + -rows // self._left_lanes - for_right)
        ]

    def _sums(self, rows: int, columns: int) -> int:
        return -(-rows // self.method.sum_rows) * -(-columns // self.method.sum_columns)

    def _cycles(self, height: int, width: int) -> float:
        """Of the whole product, for each term."""
        method, rates = self.method, self.rates
        total = 0.0
        for row_strips, rows in strip_counts(self.product.rows.extent, height):
            # Padding makes a panel longer to pack and to read.
            left = method.left.slice_bytes(rows) / VECTOR_BYTES
            for column_strips, columns in strip_counts(self.product.columns.extent, width):
                steps = self._sums(rows, columns) * method.right.group * full_lanes(method.sum_dtype) / method.products
                right = method.right.slice_bytes(columns) / VECTOR_BYTES
                work, loads = steps * rates.multiply_add, left + right
                if rates.overlaps:
                    # Loads that seem free still take dispatch slots, and the left ones miss the L1 cache.
                    cycles = max(work, loads * rates.load, (steps + loads + 1) / rates.width)
                    cycles += (right + 1.5 * left) * rates.load / 4
                else:
                    cycles = work + right + left * (rates.staging is not Staging.HIGH)
                cycles = max(cycles, rates.latency) + (2 * work + rates.mispredict) / _MOST_SLICES
                total += row_strips * column_strips * cycles
            total += row_strips * 2 * left
        total += (
            typical(self.product.columns.extent) * method.right.unit.size / VECTOR_BYTES * (1 + method.left.flipped)
        )
        return total / method.right.group

    def _most_slices(self, room: int) -> int:
        method, core, right = self.method, self.core, self.product.right
        both = method.left.slice_bytes(self.height) + method.right.slice_bytes(self.width)
        most = min(_MOST_SLICES, room // 4 // both)
        if "l1d" in core.caches:
            most = min(most, cache_bytes(core, "l1d") * 2 // 3 // both)
        if "l2" in core.caches and right.lines_adjoin and not self.prepacks[Side.RIGHT]:
            # The lines that one panel is packed from hold the start of the next, and must not evict each other.
            stride = right.term_stride if isinstance(right.term_stride, int) else _AWKWARD_EXTENT * right.dtype.size
            most = min(most, sets_reached(core, "l2", stride) * core.caches["l2"].ways // 2 // method.right.group)
        return max(most, _UNROLL)

    def _rows_and_columns(self, room: int) -> tuple[int | None, int | None]:
        """Each further block of rows packs the right factor again, and each of columns the left one."""
        rows, columns = self.product.rows.extent, self.product.columns.extent
        for_left = room // 2 if self.terms else room
        if "l2" in self.core.caches:
            for_left = min(for_left, cache_bytes(self.core, "l2") // 2)
        panel = self.slices * self.method.left.slice_bytes(self.height)
        most_rows = self.height * max(for_left // panel, 1)
        if self.terms:
            most_rows = min(most_rows, math.isqrt(room // 2 // self.method.sum_dtype.size))
        while most_rows > self.height and self._left_bytes(most_rows) > for_left:
            most_rows -= self.height
        block_rows = _block(rows, most_rows, self.height)
        if not self.terms:
            return block_rows, None
        held = block_rows or typical(rows)
        spare = room - self._left_bytes(held) - self._sums_bytes(held, 0)
        column_bytes = self._sums_bytes(held, 1) - self._sums_bytes(held, 0)
        return block_rows, _block(columns, spare // column_bytes, self.width)

    def _left_bytes(self, rows: int) -> int:
        if self.prepacks[Side.LEFT]:
            return 0
        heights = [self.height] * -(-rows // self.height)
        if not isinstance(self.product.rows.extent, int):
            # The narrower strips, each of them padded, take the last whole one's place.
            heights[-1:] = [self.height, *(1 << bit for bit in range((self.height - 1).bit_length() - 1))]
        return self.slices * sum(map(self.method.left.slice_bytes, heights))

    def _sums_bytes(self, rows: int, columns: int) -> int:
        """A row may be padded to a pair, and each of the narrower strips to a vector."""
        padding = (self.width - 1).bit_length() * VECTOR_BYTES
        return (rows + 1) * (columns * self.method.sum_dtype.size + padding)


def _block(extent: Size, most: int, step: int) -> int | None:
    """A multiple of `step` that cuts `extent` into few blocks of much the same size. None if one will do."""
    if isinstance(extent, int) and extent <= max(most, step):
        return None
    most = max(most - most % step, step)
    if not isinstance(extent, int):
        return most
    blocks = -(-extent // most)
    return -(-extent // (blocks * step)) * step
