"""One fused loop nest for a graph of elementwise operations."""

from collections.abc import Mapping

from codegen.builder import Builder
from codegen.graph import Elementwise, Input, Node, inputs_of
from codegen.instructions import Register
from codegen.nests import Axis, broadcast_axes, coalesce, nest, strips
from codegen.operations import require_arithmetic
from codegen.pointers import Pointer
from codegen.vectors import Chunk, chunks, full_lanes

# Independent vectors a trip, so that an in-order core has work while a load or a result is on its way.
UNROLL = 4


def lower_elementwise(code: Builder, root: Node, inputs: Mapping[str, Pointer], output: Pointer, neon: bool) -> None:
    dtype = root.type.dtype
    pointers = {leaf: inputs[leaf.name] for leaf in inputs_of(root)}
    shapes = {pointer: leaf.type.shape for leaf, pointer in pointers.items()} | {output: root.type.shape}
    sizes = dict.fromkeys(shapes, dtype.size)
    *outer, inner = coalesce(broadcast_axes(shapes, sizes)) or [Axis(1, sizes)]
    width = UNROLL * full_lanes(dtype) if neon else 1
    widest = chunks(dtype, min(width, inner.extent))[0]
    with nest(code, outer, "slices"):
        # An input that is broadcast along the inner loop is loaded once, before it.
        held = {leaf: widest.load_repeated(pointer) for leaf, pointer in pointers.items() if not inner.strides[pointer]}
        for count in strips(code, inner, width, "elements"):
            strip = _Strip(code, chunks(dtype, count), inputs, held)
            for chunk, result in zip(strip.chunks, strip.evaluate(root), strict=True):
                chunk.store(result, output, streaming=True)


class _Strip:
    """The values of the graph's nodes over one strip: a register for each chunk, computed once."""

    def __init__(
        self, code: Builder, chunks: list[Chunk], inputs: Mapping[str, Pointer], held: Mapping[Input, Register]
    ) -> None:
        self.code = code
        self.chunks = chunks
        self.inputs = inputs
        self.values: dict[Node, list[Register]] = {leaf: [register] * len(chunks) for leaf, register in held.items()}

    def evaluate(self, node: Node) -> list[Register]:
        if node not in self.values:
            self.values[node] = self._load(node) if isinstance(node, Input) else self._compute(node)
        return self.values[node]

    def _load(self, node: Input) -> list[Register]:
        return [chunk.load(self.inputs[node.name], streaming=True) for chunk in self.chunks]

    def _compute(self, node: Node) -> list[Register]:
        assert isinstance(node, Elementwise)
        lowering = require_arithmetic(node.type.dtype).elementwise[node.op]
        operands = [self.evaluate(operand) for operand in node.operands]
        return [lowering(self.code, chunk, [each[i] for each in operands]) for i, chunk in enumerate(self.chunks)]
