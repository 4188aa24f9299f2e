"""A stage's matmul as strides: whatever the ranks and transposes, a batch of rows x terms x columns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from codegen.graph.nodes import Constant, Elementwise, Leaf, Matmul, Node, storage_of
from codegen.graph.sizes import Size
from codegen.graph.tensors import DTYPES, DType
from codegen.loops.matmul.trips import Side
from codegen.loops.nests import Axis, axes_of, coalesce, strides_of
from codegen.machine.builder import Builder
from codegen.machine.instructions import Bank, Register
from codegen.machine.pointers import Pointer, to_constant


@dataclass(frozen=True)
class Factor:
    """An operand, as lines of terms. The lines are the left operand's rows, or the right one's columns."""

    pointer: Pointer
    dtype: DType
    line_stride: Size
    term_stride: Size
    prefetched: bool = False
    constant: Constant | None = None  # if it is one, and `pointer` is yet to be set by `embed`

    def embed(self, code: Builder, data: bytes | None = None) -> None:
        """Puts a constant, or `data` in its place, into the kernel."""
        if self.constant:
            place = code.intern(self.constant.data if data is None else data)
            code.define("adr", self.pointer.register.x, place, comment=self.pointer.name)

    @property
    def terms_adjoin(self) -> bool:
        return self.term_stride == self.dtype.size

    @property
    def lines_adjoin(self) -> bool:
        return self.line_stride == self.dtype.size


@dataclass(frozen=True)
class Product:
    """`root` is the stage: `matmul` and its epilogue. The axes move both factors, `output` and each of `leaves`."""

    root: Node
    matmul: Matmul
    batch: Sequence[Axis]
    rows: Axis
    columns: Axis
    terms: Size
    left: Factor
    right: Factor
    output: Pointer
    leaves: Mapping[Node, Pointer]
    sum_dtype: DType

    def factor(self, side: Side) -> Factor:
        return self.left if side is Side.LEFT else self.right

    def lines(self, side: Side) -> Axis:
        return self.rows if side is Side.LEFT else self.columns


def describe(root: Node, matmul: Matmul, pointers: Mapping[Node, Pointer], output: Pointer) -> Product:
    code = output.code

    def walker(leaf: Leaf, deferred: bool = False) -> Pointer:
        """An array may be read in several roles, and each walks it in its own way."""
        storage = storage_of(leaf)
        if not isinstance(storage, Constant) or storage in pointers:
            return pointers[storage].fork()
        return Pointer(code, "constant", Register(Bank.GENERAL)) if deferred else to_constant(code, storage.data)

    left, right = (walker(operand, deferred=True) for operand in matmul.operands)
    operands = {left: storage_of(matmul.left), right: storage_of(matmul.right)}
    leaves: dict[Node, Pointer] = {leaf: walker(leaf) for leaf in _epilogue_leaves(root)}
    left_strides, right_strides = strides_of(matmul.left), strides_of(matmul.right)
    has_rows, has_columns = len(left_strides) > 1, len(right_strides) > 1
    left_term, right_term = left_strides.pop(), right_strides.pop(-1 - has_columns)
    # Each operand is broadcast along the axis that the other one brings.
    if has_columns:
        left_strides.append(0)
    if has_rows:
        right_strides.insert(len(right_strides) - has_columns, 0)
    strides = {left: left_strides, right: right_strides, output: strides_of(root)}
    axes = axes_of(matmul.type.shape, strides | {pointer: strides_of(leaf) for leaf, pointer in leaves.items()})

    single = Axis(1, dict.fromkeys([*strides, *leaves.values()], 0))
    columns = axes.pop() if has_columns else single
    batch = coalesce(axes)
    # Matrices that share their right operand are more rows of one product.
    rows = batch.pop() if batch and batch[-1].strides[right] == 0 else single
    if columns.extent == 1:
        # The vectors of a tile lie along its columns, so a column of results is computed as its transpose.
        rows, columns, left, right, left_term, right_term = columns, rows, right, left, right_term, left_term

    def factor(pointer: Pointer, lines: Axis, term_stride: Size) -> Factor:
        storage = operands[pointer]
        constant = storage if isinstance(storage, Constant) and storage not in pointers else None
        return Factor(pointer, storage.type.dtype, lines.strides[pointer], term_stride, constant=constant)

    factors = factor(left, rows, left_term), factor(right, columns, right_term)
    terms = matmul.left.type.shape[-1]
    return Product(root, matmul, batch, rows, columns, terms, *factors, output, leaves, _sum_dtype(code, matmul))


def _sum_dtype(code: Builder, matmul: Matmul) -> DType:
    """A core without FP16 would take longer to sum in f16 than in f32, so it is not made to."""
    dtype = matmul.type.dtype
    narrow = dtype.size == 2 and not (dtype.name == code.accumulate and code.has("fp16"))
    return DTYPES["f32"] if narrow else dtype


def _epilogue_leaves(node: Node) -> list[Leaf]:
    """Those that are in memory."""
    if isinstance(node, Elementwise):
        return list(dict.fromkeys(leaf for operand in node.operands for leaf in _epilogue_leaves(operand)))
    return [node] if isinstance(node, Leaf) and not (isinstance(node, Constant) and node.uniform) else []
