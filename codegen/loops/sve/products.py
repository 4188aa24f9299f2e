"""f32 products, a tile of the output at a time, with vectors along the columns or along the terms."""

import math
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from typing import NamedTuple

from codegen.graph.nodes import Node, matmuls_of
from codegen.graph.sizes import Size
from codegen.loops.matmul.product import Factor, Product, describe
from codegen.loops.nests import Axis, nest, strips
from codegen.loops.sve.casts import F32
from codegen.loops.sve.elementwise import loads_whole
from codegen.loops.sve.evaluator import Evaluator, lane_size
from codegen.loops.sve.lanes import ScalableLanes, all_lanes, new_vector
from codegen.loops.sve.strips import Strip, first_lanes, load_repeated, vector_strips
from codegen.machine.builder import Builder
from codegen.machine.instructions import Operand, Register
from codegen.machine.pointers import Pointer


class Tile(NamedTuple):
    vectors: int
    rows: int
    narrow_rows: int  # where there is a single vector
    longest_epilogue: float  # in instructions


# 24 sums, with a row of the right factor and some elements of the left one, fill the 32 registers. The epilogue is
# written out for every sum, so a long one gets a smaller tile.
TILES = (Tile(4, 6, 8, 16), Tile(3, 4, 4, 48), Tile(2, 2, 2, math.inf))
TERMS_A_TRIP = 4
TERMS_AHEAD = 8  # of a prefetch
DOT_TILE = 4  # rows and columns; the shortest vector holds a row of results
DOT_VECTORS = 4  # of terms, a trip
DOT_CHAINS = 4  # the fewest sums that a tile of dot products keeps going at once


def lower_product(code: Builder, root: Node, pointers: Mapping[Node, Pointer], output: Pointer) -> bool:
    (matmul,) = matmuls_of(root)
    if any(node.type.dtype != F32 for node in (matmul, *matmul.operands)) or lane_size(root) != F32.size:
        return False
    product = describe(root, matmul, pointers, output)
    by_dots = product.terms == 1 or (product.left.terms_adjoin and product.right.terms_adjoin)
    if not (loads_whole(product.leaves, product.columns) and (product.right.lines_adjoin or by_dots)):
        return False
    length = _epilogue_length(code, product)
    tile = next(each for each in TILES if length <= each.longest_epilogue)
    with nest(code, product.batch, "matrices"):
        (_by_outer_products if product.right.lines_adjoin else _by_dot_products)(code, product, tile)
    return True


def _epilogue_length(code: Builder, product: Product) -> int:
    trial = Builder(code.core)
    Evaluator(trial, lambda _: new_vector(), {product.matmul: new_vector()}).evaluate(product.root)
    return len(trial.body)


def _by_outer_products(code: Builder, product: Product, tile: Tile) -> None:
    """Columns are outermost, so that a strip of the right factor stays in the cache while the rows pass over it."""
    lanes, left, right = ScalableLanes(code, F32), product.left, product.right
    prefetches = _may_miss(code, product.terms * right.term_stride)
    for strip in vector_strips(code, product.columns, F32.size, tile.vectors, "columns"):
        tallest = tile.rows if strip.vectors > 1 else tile.narrow_rows
        for height in strips(code, strip.following(product.rows), tallest, "rows"):
            sums = _zeros(code, height, strip.vectors)
            rows, columns = _lines(strip.cursors[left.pointer], left, height), strip.cursors[right.pointer].fork()
            terms = Axis(product.terms, dict.fromkeys(rows, left.term_stride) | {columns: right.term_stride})
            for count in strips(code, terms, TERMS_A_TRIP, "terms"):
                for term in range(count):
                    ys = [strip.load(columns, F32, index, term * right.term_stride) for index in range(strip.vectors)]
                    if prefetches and strip.vectors > 1:
                        _prefetch(columns, TERMS_AHEAD * right.term_stride)
                    xs = (load_repeated(row, F32, F32.size, term * left.term_stride) for row in rows)
                    _add_products(lanes, sums, xs, ys)
            for row, totals in enumerate(sums):
                _finish(code, product, strip, row, totals)


def _by_dot_products(code: Builder, product: Product, tile: Tile) -> None:
    lanes, left, right = ScalableLanes(code, F32), product.left, product.right
    in_place = {pointer: pointer for pointer in product.rows.strides}
    for width in strips(code, product.columns, DOT_TILE, "columns"):
        for height in strips(code, product.rows, min(DOT_TILE, tile.rows), "rows"):
            copies = [_zeros(code, height, width) for _ in range(max(DOT_CHAINS // (height * width), 1))]
            rows, columns = _lines(left.pointer, left, height), _lines(right.pointer, right, width)
            terms = Axis(product.terms, dict.fromkeys([*rows, *columns], F32.size))
            for strip in vector_strips(code, terms, F32.size, DOT_VECTORS, "terms"):
                for index in range(strip.vectors):
                    ys = [strip.load(strip.cursors[column], F32, index) for column in columns]
                    xs = (strip.load(strip.cursors[row], F32, index) for row in rows)
                    _add_products(lanes, copies[index % len(copies)], xs, ys)
            results = Strip(F32.size, 1, first_lanes(code, code.integer_constant(width), F32.size), in_place)
            for row in range(height):
                parts = [[copy[row][column] for copy in copies] for column in range(width)]
                _finish(code, product, results, row, [_totals(lanes, parts)])


def _may_miss(code: Builder, nbytes: Size) -> bool:
    """Whether an array of that size may be too large to stay in the L1 data cache."""
    cache = code.core.caches.get("l1d") if code.core else None
    return bool(
        code.core and cache and not (isinstance(nbytes, int) and nbytes <= cache.sets * cache.ways * code.core.line)
    )


def _prefetch(pointer: Pointer, distance: Size) -> None:
    """A hint, which does no harm past the end of the array."""
    address = Operand(pointer.register, "[x#, x#]", others=(pointer.code.integer_constant(distance),))
    pointer.code.consume("prfm", "pldl1keep", address, comment=pointer.name)


def _zeros(code: Builder, height: int, width: int) -> list[list[Register]]:
    return [[code.define("mov", new_vector().spelled("z#.s"), "#0") for _ in range(width)] for _ in range(height)]


def _lines(start: Pointer, factor: Factor, count: int) -> list[Pointer]:
    lines = [start.fork()]
    while len(lines) < count:
        lines.append(lines[-1].fork(factor.line_stride))
    return lines


def _add_products(
    lanes: ScalableLanes, sums: Sequence[Sequence[Register]], xs: Iterable[Register], ys: Sequence[Register]
) -> None:
    for totals, x in zip(sums, xs, strict=True):
        for total, y in zip(totals, ys, strict=True):
            lanes.multiply_add(total, x, y)


def _totals(lanes: ScalableLanes, parts: Sequence[Sequence[Register]]) -> Register:
    """Lane n gets the sum of all the lanes of `parts[n]`."""
    code, scalars = lanes.code, []
    for total, *others in parts:
        for other in others:
            total = lanes.apply("fadd", total, other)
        scalars.append(
            code.define("faddv", new_vector().spelled("s#"), all_lanes(code).spelled("p#"), lanes.named(total))
        )
    result = scalars.pop()
    for scalar in reversed(scalars):
        code.update("insr", lanes.named(result), scalar.spelled("s#"))
    return result


def _finish(code: Builder, product: Product, strip: Strip, row: int, totals: Sequence[Register]) -> None:
    """Takes a row of a tile through the epilogue, and stores it."""
    repeated: dict[Node, Register] = {}

    def load(index: int, leaf: Node) -> Register:
        pointer, dtype = product.leaves[leaf], leaf.type.dtype
        offset = row * product.rows.strides[pointer]
        if product.columns.strides[pointer] != 0:
            return strip.load(strip.cursors[pointer], dtype, index, offset)
        repeated[leaf] = load_repeated(strip.cursors[pointer], dtype, F32.size, offset)
        return repeated[leaf]

    output, offset = strip.cursors[product.output], row * product.rows.strides[product.output]
    for index, total in enumerate(totals):
        result = Evaluator(code, partial(load, index), {product.matmul: total, **repeated}).evaluate(product.root)
        strip.store(result, output, product.root.type.dtype, index, offset)
