"""Takes finished sums through the stage's elementwise operations, and stores the results."""

from collections.abc import Sequence

from codegen.graph.nodes import Node
from codegen.graph.sizes import Size
from codegen.loops.matmul.product import Product
from codegen.loops.matmul.sums import Sums
from codegen.loops.operations.evaluator import Evaluator
from codegen.loops.operations.formats import narrow
from codegen.loops.operations.lanes import Lanes
from codegen.machine.builder import Builder
from codegen.machine.instructions import Register
from codegen.machine.pointers import Pointer
from codegen.machine.vectors import WIDTH_LETTERS, Chunk, chunks, full_lanes


def store_tile(code: Builder, product: Product, sums: Sums) -> None:
    # Results that are narrower than the sums are joined into whole vectors.
    longest = full_lanes(product.root.type.dtype)
    for row in range(sums.tile.rows):
        for columns, totals in sums.results(row, longest):
            _store_run(code, product, row, columns, totals)


def _store_run(code: Builder, product: Product, row: int, columns: Chunk, totals: Sequence[Register]) -> None:
    """`totals` has the sums for `columns` of a tile's `row`."""

    def offset(pointer: Pointer, chunk: Chunk) -> Size:
        return row * product.rows.strides[pointer] + (columns.start + chunk.start) * product.columns.strides[pointer]

    def load(leaf: Node, chunk: Chunk) -> Register:
        pointer = product.leaves[leaf]
        whole = Chunk(chunk.dtype, 0, chunk.lanes)
        return _load_strided(pointer, whole, offset(pointer, chunk), product.columns.strides[pointer])

    dtype = product.matmul.type.dtype
    if dtype != product.sum_dtype:
        parts = enumerate(chunks(dtype, columns.lanes))
        totals = [narrow(Lanes(code, dtype, part.lanes), totals[2 * index : 2 * index + 2]) for index, part in parts]
    results = Evaluator(code, columns.lanes, load, {product.matmul: totals}).evaluate(product.root)
    for chunk, result in zip(chunks(product.root.type.dtype, columns.lanes), results, strict=True):
        Chunk(chunk.dtype, 0, chunk.lanes).store(result, product.output, offset(product.output, chunk))


def _load_strided(pointer: Pointer, chunk: Chunk, offset: Size, stride: Size) -> Register:
    if chunk.lanes == 1 or stride == chunk.dtype.size:
        return chunk.load(pointer, offset)
    if stride == 0:
        return chunk.load_repeated(pointer.fork(offset))
    register = Chunk(chunk.dtype, 0, 1).load(pointer, offset)
    for lane in range(1, chunk.lanes):
        pointer.seek(offset + lane * stride)
        target = register.spelled(f"{{v#.{WIDTH_LETTERS[chunk.dtype.size]}}}[{lane}]")
        pointer.code.update("ld1", target, pointer.at(offset + lane * stride, chunk.dtype.size), comment=pointer.name)
    return register
