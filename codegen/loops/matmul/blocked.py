"""The loops of a product whose factors are both packed, a block at a time."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import NamedTuple

from codegen.graph.sizes import Size
from codegen.loops.matmul.blocking import BlockPlan
from codegen.loops.matmul.constants import prepacked
from codegen.loops.matmul.epilogue import store_tile
from codegen.loops.matmul.packing import TOP_BIT, Depth, as_factor, depth_of, pack
from codegen.loops.matmul.product import Factor
from codegen.loops.matmul.readers import Lookahead
from codegen.loops.matmul.sums import Sums
from codegen.loops.matmul.trips import Side
from codegen.loops.nests import Axis, Block, blocks, nest, strips
from codegen.machine.builder import Builder
from codegen.machine.instructions import Register
from codegen.machine.pointers import PAIR_OFFSETS, Pointer, to_constant, to_scratch
from codegen.machine.vectors import VECTOR_BYTES, Chunk, full_lanes


class _Pass(NamedTuple):
    """One block of terms, over a block of rows. `sums` walks the frame, where tiles wait for the next pass."""

    rows: Block
    terms: Block
    depth: Depth
    sums: Pointer


class BlockedProduct:
    def __init__(self, code: Builder, plan: BlockPlan) -> None:
        self.code = code
        self.plan = plan
        self.method = method = plan.method
        product = plan.product
        for side, layout, lines in ((Side.LEFT, method.left, plan.height), (Side.RIGHT, method.right, plan.width)):
            if plan.prepacks[side]:
                product = prepacked(code, product, side, layout, lines)
            else:
                product.factor(side).embed(code)
        self.product = product
        sizes = {
            "block": plan.left_bytes,
            "panel": plan.right_bytes,
            "start": plan.start_bytes,
            "sums": plan.sums_bytes,
        }
        self.block, self.panel, self.start, self.sums = to_scratch(code, sizes)
        self.whole = Chunk(method.sum_dtype, 0, full_lanes(method.sum_dtype))

    def lower(self) -> None:
        code, plan, product = self.code, self.plan, self.product
        # A packed factor's terms are slices. Only the last block may end inside one, and nothing moves after it.
        group = self.method.right.group
        strides = {
            product.factor(side).pointer: _divided(
                product.factor(side).term_stride, group if plan.prepacks[side] else 1
            )
            for side in Side
        }
        with (
            nest(code, product.batch, "matrices"),
            blocks(code, product.rows, plan.rows, "rows") as rows,
            blocks(code, product.columns, plan.columns, "columns") as columns,
            blocks(code, Axis(product.terms, strides), plan.terms, "terms") as terms,
        ):
            this = _Pass(rows, terms, depth_of(code, terms.extent, group, product.terms), self.sums.fork())
            if not plan.prepacks[Side.LEFT]:
                self._pack_block(this)
            for width in self._strips(columns, product.columns, plan.width, "columns"):
                self._over_panel(this, width)

    def _strips(self, block: Block, axis: Axis, width: int, name: str) -> Iterator[int]:
        rest = axis.extent % width if isinstance(axis.extent, int) else None
        return strips(self.code, replace(axis, extent=block.extent), width, name, rest)

    def _pack_block(self, this: _Pass) -> None:
        left, layout = self.product.left, self.method.left
        source, panel = replace(left, pointer=left.pointer.fork()), self.block.fork()
        axis = Axis(self.product.rows.extent, {source.pointer: left.line_stride})
        for height in self._strips(this.rows, axis, self.plan.height, "rows to pack"):
            pack(self.code, source, panel, layout, this.depth, height)
            panel.move(this.depth.slices * layout.slice_bytes(height))

    def _over_panel(self, this: _Pass, width: int) -> None:
        """Passes the block of the left factor over one panel of the right."""
        code, plan, product, method = self.code, self.plan, self.product, self.method
        streams = plan.core.out_of_order is None and "l1d" in plan.core.caches
        in_passing = plan.packs_in_passing and width == plan.width
        if plan.prepacks[Side.RIGHT]:
            right = replace(product.right, prefetched=streams)
        else:
            if not in_passing:
                pack(code, product.right, self.panel, method.right, this.depth, width)
            right = as_factor(self.panel, method.right, width)
        if method.left.flipped:
            self._find_start(right, this.depth, width)
        lookahead = None
        if plan.hints_a_trip and width == plan.width:
            lookahead = Lookahead(product.right, width, this.terms.extent, plan.hints_a_trip)
        panels = (product.left.pointer if plan.prepacks[Side.LEFT] else self.block).fork()
        strides = {each: stride for each, stride in product.rows.strides.items() if each is not product.left.pointer}
        if plan.prepacks[Side.LEFT]:
            strides[panels] = product.rows.strides[product.left.pointer]
        axis = replace(product.rows, strides=strides)

        def tile(height: int, right: Factor, copy: Factor | None, lookahead: Lookahead | None) -> None:
            left = as_factor(panels, method.left, plan.height if plan.prepacks[Side.LEFT] else height)
            sums = Sums(code, plan.tile(height, width), replace(left, prefetched=streams), right, copy)
            self._tile(this, sums, lookahead)
            if not plan.prepacks[Side.LEFT]:
                panels.move(this.depth.slices * left.term_stride)

        done = plan.height * in_passing
        if in_passing:
            tile(plan.height, replace(product.right, prefetched=True), right, None)
        axis.move(done)
        for height in self._strips(this.rows._replace(extent=this.rows.extent - done), axis, plan.height, "rows"):
            tile(height, right, None, lookahead if height == plan.height else None)
        axis.move(-done)

    def _tile(self, this: _Pass, sums: Sums, lookahead: Lookahead | None) -> None:
        code, terms, totals = self.code, this.terms, list(sums.totals.values())
        if terms.remaining:
            with self._compared(terms.remaining, self.product.terms, "eq", "go on from the earlier blocks' sums"):
                self._transfer(this.sums, totals, loading=True)
        if self.method.left.flipped:
            columns = dict.fromkeys(total.column for total in sums.totals)
            starts = {column: replace(self.whole, start=column).load(self.start) for column in columns}
            for total, register in sums.totals.items():
                code.define("sub", *map(self.whole.vector, (register, register, starts[total.column])))
        sums.add(this.depth.slices, self.plan.rates.staging, lookahead)
        if not terms.remaining:
            store_tile(code, self.product, sums)
            return
        with self._compared(terms.remaining, terms.extent, "eq", "keep the sums for the next block"):
            self._transfer(this.sums, totals, loading=False)
        with self._compared(terms.remaining, terms.extent, "ne", "the last block"):
            store_tile(code, self.product, sums)
        this.sums.move(len(totals) * VECTOR_BYTES)

    def _find_start(self, right: Factor, depth: Depth, width: int) -> None:
        """What flipping the left factor adds to each column's sums: the product of a row of flipped zeros."""
        zeros = replace(as_factor(to_constant(self.code, TOP_BIT * VECTOR_BYTES), self.method.left, 1), term_stride=0)
        sums = Sums(self.code, self.plan.tile(1, width), zeros, right)
        sums.add(depth.slices, self.plan.rates.staging)
        self._transfer(self.start, list(sums.totals.values()), loading=False)

    def _transfer(self, pointer: Pointer, registers: Sequence[Register], *, loading: bool) -> None:
        for index in range(0, len(registers), 2):
            pair = [self.whole.whole(each) for each in registers[index : index + 2]]
            mnemonic = ("ld" if loading else "st") + ("p" if len(pair) == 2 else "r")
            address = pointer.at(index * VECTOR_BYTES, VECTOR_BYTES, PAIR_OFFSETS)
            self.code.add(mnemonic, (*pair, address), len(pair) * loading, comment=pointer.name)

    @contextmanager
    def _compared(self, register: Register, size: Size, skipping: str, comment: str) -> Iterator[None]:
        self.code.consume("cmp", register.x, self.code.amount(size))
        with self.code.skip_if(skipping, comment):
            yield


def _divided(stride: Size, by: int) -> Size:
    return stride // by if isinstance(stride, int) else stride
