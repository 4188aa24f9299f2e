"""Matrix products, a tile of the output at a time. A tile's sums stay in registers until they are finished."""

from collections.abc import Mapping

from codegen.graph.nodes import Node, matmuls_of
from codegen.loops.matmul.epilogue import store_results
from codegen.loops.matmul.packing import pack
from codegen.loops.matmul.planning import Plan
from codegen.loops.matmul.product import Factor, Product, describe
from codegen.loops.matmul.sums import Sums
from codegen.loops.matmul.trips import OuterTile, Tile
from codegen.loops.nests import nest, strips
from codegen.machine.builder import STACK_LIMIT, Builder
from codegen.machine.pointers import Pointer, to_stack
from codegen.machine.vectors import Chunk
from simulator.timing.cores import load_core

_LARGEST_PANEL = 128 << 10
_STACK_FOR_REGISTERS = 16 << 10  # saved and spilled


def lower_matmul(code: Builder, root: Node, pointers: Mapping[Node, Pointer], output: Pointer) -> None:
    """`root` is a stage with one matmul."""
    (matmul,) = matmuls_of(root)
    if 0 in root.type.shape:
        return
    product = describe(root, matmul, pointers, output)
    (_lower_tiled if code.opt else _lower_plain)(code, product)


def _lower_plain(code: Builder, product: Product) -> None:
    element = Chunk(product.sum_dtype, 0, 1)
    tile = OuterTile(product.sum_dtype, 1, 1, unroll=1, left_lanes=1, left_by_terms=False, column_chunks=(element,))
    with (
        nest(code, product.batch, "matrices"),
        nest(code, [product.rows], "rows"),
        nest(code, [product.columns], "columns"),
    ):
        _compute(code, product, tile, product.left, product.right, may_stage=False)


def _lower_tiled(code: Builder, product: Product) -> None:
    """Columns are outermost, so that a strip of the right factor stays in the cache while the rows pass over it."""
    room = min(_LARGEST_PANEL, STACK_LIMIT - _STACK_FOR_REGISTERS - code.stack_bytes)
    plan = Plan(product, code.core or load_core("simple"), room)
    panel = to_stack(code, plan.panel_bytes(plan.width), "panel") if plan.packs else None
    left = plan.prefetching(product.left, product.rows.extent)
    with nest(code, product.batch, "matrices"):
        for columns in strips(code, product.columns, plan.width, "columns"):
            if panel:
                right = pack(code, product.right, panel, product.sum_dtype, product.terms, columns)
            else:
                right = plan.prefetching(product.right, product.columns.extent)
            for rows in strips(code, product.rows, plan.height(columns), "rows"):
                _compute(code, product, plan.tile(rows, columns), left, right, plan.stages)


def _compute(code: Builder, product: Product, tile: Tile, left: Factor, right: Factor, may_stage: bool) -> None:
    sums = Sums(code, tile, left, right)
    sums.add(product.terms, may_stage)
    for row in range(tile.rows):
        for columns, total in sums.results(row):
            store_results(code, product, row, columns, total)
