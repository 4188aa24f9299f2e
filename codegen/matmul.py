"""Matrix products, a tile of the output at a time. A tile stays in registers and sums its terms in order."""

from collections.abc import Mapping
from dataclasses import dataclass

from codegen.builder import Builder
from codegen.graph import Matmul, as_matrices
from codegen.instructions import Bank, Register
from codegen.nests import Axis, broadcast_axes, coalesce, nest, strips
from codegen.operations import require_arithmetic
from codegen.pointers import Pointer
from codegen.tensors import DType, Size
from codegen.vectors import Chunk, chunks, full_lanes


@dataclass(frozen=True)
class Tile:
    """The rows and columns of the output that are computed together, and the terms that one trip adds to them."""

    rows: int
    columns: int
    terms: int


def choose_tile(dtype: DType, neon: bool) -> Tile:
    # Sixteen vectors of sums hide the latency of FMLA, and leave registers for the operands of a ragged edge.
    return Tile(4, 4 * full_lanes(dtype), full_lanes(dtype)) if neon else Tile(1, 1, 1)


def lower_matmul(code: Builder, root: Matmul, inputs: Mapping[str, Pointer], output: Pointer, neon: bool) -> None:
    dtype = root.type.dtype
    left, right = inputs[root.left.name], inputs[root.right.name]
    if right is left:
        right = left.fork()
    left_shape, right_shape = as_matrices(root.left.type.shape, root.right.type.shape)
    (m, k), n = left_shape[-2:], right_shape[-1]
    batch_rank = max(len(left_shape), len(right_shape)) - 2
    shapes = {left: left_shape, right: right_shape, output: (*root.type.shape[:batch_rank], m, n)}
    # Only the batch axes broadcast, so each matrix counts as one flat element, of its own size.
    matrix_sizes = {left: m * k * dtype.size, right: k * n * dtype.size, output: m * n * dtype.size}
    batch = broadcast_axes({pointer: shape[:-2] for pointer, shape in shapes.items()}, matrix_sizes)
    rows = Axis(m, {left: k * dtype.size, right: 0, output: n * dtype.size})
    if m > 1:
        # Matrices that share their right operand are more rows of one product.
        *batch, rows = coalesce([*batch, rows])
    columns = Axis(n, {left: 0, right: dtype.size, output: dtype.size})
    product = _Product(code, dtype, left, right, output, k, n)
    tile = choose_tile(dtype, neon)
    with nest(code, coalesce(batch), "matrices"):
        for height in strips(code, rows, tile.rows, "rows"):
            for width in strips(code, columns, tile.columns, "columns"):
                product.compute(Tile(height, width, tile.terms))


@dataclass(frozen=True)
class _Product:
    """output = left @ right, where `right` is k x n and the pointers are at the corner of a tile."""

    code: Builder
    dtype: DType
    left: Pointer
    right: Pointer
    output: Pointer
    k: Size
    n: Size

    def compute(self, tile: Tile) -> None:
        size = self.dtype.size
        totals = [{chunk: self._zero() for chunk in chunks(self.dtype, tile.columns)} for _ in range(tile.rows)]
        left_rows = [self.left.fork(row * self.k * size) for row in range(tile.rows)]
        right = self.right.fork()
        terms = Axis(self.k, dict.fromkeys(left_rows, size) | {right: self.n * size})
        for count in strips(self.code, terms, tile.terms, "terms"):
            for span in chunks(self.dtype, count):
                self._add_terms(totals, [span.load(row, streaming=True) for row in left_rows], right, span)
        for row, row_totals in enumerate(totals):
            for chunk, total in row_totals.items():
                chunk.store(total, self.output, row * self.n * size)

    def _add_terms(
        self, totals: list[dict[Chunk, Register]], factors: list[Register], right: Pointer, span: Chunk
    ) -> None:
        """Adds the terms in `span`. `factors` holds them for each row of `left`, one in each lane."""
        accumulate = require_arithmetic(self.dtype).accumulate
        for lane in range(span.lanes):
            right_row = {
                chunk: chunk.load(right, (span.offset + lane * self.dtype.size) * self.n) for chunk in totals[0]
            }
            for chunk, values in right_row.items():
                for row_totals, row_factors in zip(totals, factors, strict=True):
                    accumulate(self.code, chunk, row_totals[chunk], values, row_factors, lane)

    def _zero(self) -> Register:
        return self.code.define("movi", Register(Bank.VECTOR).spelled("v#.4s"), "#0")
