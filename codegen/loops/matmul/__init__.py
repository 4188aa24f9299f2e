"""Matrix products, a tile of the output at a time. A tile's sums stay in registers while it takes its terms."""

from collections.abc import Mapping

from codegen.graph.nodes import Node, matmuls_of
from codegen.loops.matmul.blocked import BlockedProduct
from codegen.loops.matmul.blocking import LEAST_ROOM, best_plan, suits_blocks
from codegen.loops.matmul.constants import can_prepack, prepacked
from codegen.loops.matmul.epilogue import store_tile
from codegen.loops.matmul.methods import methods_for
from codegen.loops.matmul.packing import Depth, as_factor, pack
from codegen.loops.matmul.pipelining import Staging
from codegen.loops.matmul.planning import Plan, byte_dots
from codegen.loops.matmul.product import Factor, Product, describe
from codegen.loops.matmul.sums import Sums
from codegen.loops.matmul.trips import OuterTile, Side, Tile
from codegen.loops.nests import nest, strips
from codegen.machine.builder import STACK_LIMIT, Builder
from codegen.machine.pointers import Pointer, to_scratch
from codegen.machine.vectors import Chunk
from simulator.timing.cores import load_core

_MOST_SCRATCH = 192 << 10
_STACK_FOR_REGISTERS = 16 << 10  # saved and spilled


def lower_matmul(code: Builder, root: Node, pointers: Mapping[Node, Pointer], output: Pointer) -> None:
    """`root` is a stage with one matmul. A constant needs no pointer, as a product may embed it in another order."""
    (matmul,) = matmuls_of(root)
    if 0 in root.type.shape:
        return
    product = describe(root, matmul, pointers, output)
    if not code.opt:
        _lower_plain(code, product)
        return
    core = code.core or load_core("simple")
    room = min(_MOST_SCRATCH, STACK_LIMIT - _STACK_FOR_REGISTERS - code.lasting_stack_bytes)
    methods = methods_for(code, product.left.dtype, product.right.dtype, product.sum_dtype, matmul.inexact)
    if dots := byte_dots(product, methods):
        _lower_tiled(code, Plan(product, core, dots, room))
    elif room >= LEAST_ROOM and suits_blocks(product, core):
        BlockedProduct(code, best_plan(product, core, methods, room)).lower()
    else:
        _lower_tiled(code, Plan(product, core, methods[-1], room))


def _lower_plain(code: Builder, product: Product) -> None:
    element = Chunk(product.sum_dtype, 0, 1)
    tile = OuterTile(product.sum_dtype, 1, 1, unroll=1, left_lanes=1, left_by_terms=False, column_chunks=(element,))
    for side in Side:
        product.factor(side).embed(code)
    with (
        nest(code, product.batch, "matrices"),
        nest(code, [product.rows], "rows"),
        nest(code, [product.columns], "columns"),
    ):
        _compute(code, product, tile, product.left, product.right, Staging.NONE)


def _lower_tiled(code: Builder, plan: Plan) -> None:
    """Columns are outermost, so that a strip of the right factor stays in the cache while the rows pass over it."""
    product, layout, panel = plan.product, plan.layout, None
    product.left.embed(code)
    if plan.packs and can_prepack(product, Side.RIGHT, layout, plan.width):
        product = prepacked(code, product, Side.RIGHT, layout, plan.width)
    else:
        product.right.embed(code)
        if plan.packs:
            (panel,) = to_scratch(code, {"panel": plan.panel_bytes(plan.width)})
    left = plan.prefetching(product.left, product.rows.extent)
    with nest(code, product.batch, "matrices"):
        for columns in strips(code, product.columns, plan.width, "columns"):
            if panel:
                pack(code, product.right, panel, layout, Depth(product.terms, 0, product.terms), columns)
                right = as_factor(panel, layout, columns)
            else:
                right = plan.prefetching(product.right, product.columns.extent)
            for rows in strips(code, product.rows, plan.height(columns), "rows"):
                _compute(code, product, plan.tile(rows, columns), left, right, plan.rates.staging)


def _compute(code: Builder, product: Product, tile: Tile, left: Factor, right: Factor, staging: Staging) -> None:
    sums = Sums(code, tile, left, right)
    sums.add(product.terms, staging)
    store_tile(code, product, sums)
