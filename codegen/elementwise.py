"""One fused loop nest for a graph of elementwise operations."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from codegen.builder import Builder
from codegen.graph import Constant, Elementwise, Node, Transposed, leaves_of, storage_of
from codegen.instructions import Bank, Register
from codegen.nests import Axis, broadcast_axes, coalesce, nest, strips
from codegen.operations.evaluator import Evaluator
from codegen.operations.integers import wants_general_registers
from codegen.pointers import Pointer
from codegen.sizes import Size, product
from codegen.transfers import gather, load_run, store_run
from codegen.vectors import Chunk, chunks, full_lanes

# Independent registers a trip, so that an in-order core has work while a load or a result is on its way.
UNROLL = 4
SCALAR_UNROLL = 8


def lower_elementwise(code: Builder, root: Node, pointers: Mapping[Node, Pointer], output: Pointer) -> None:
    if 0 in root.type.shape:
        return
    sources = _sources(root, pointers)
    *outer, inner = _axes(root, sources, output)
    nodes = list(_nodes_of(root))
    scalar = code.opt == 0 or any(
        isinstance(node, Elementwise) and node.operands[0].type.dtype.is_integer and wants_general_registers(code, node)
        for node in nodes
    )
    loop = _InnerLoop(code, sources, inner, scalar)
    loop.hold(root, [*outer, inner])
    with nest(code, outer, "slices"):
        loop.hold(root, [inner])
        for count in strips(code, inner, _width(nodes, scalar) if code.opt else 1, "elements"):
            start = 0
            for bit in reversed(range(count.bit_length())):
                if run := count & 1 << bit:
                    loop.compute(root, output, start, run)
                    start += run


def _sources(root: Node, pointers: Mapping[Node, Pointer]) -> dict[Node, Pointer]:
    """A pointer for each leaf in memory. An array that is also read transposed is walked in two ways."""
    sources: dict[Node, Pointer] = {}
    for leaf in leaves_of(root):
        if not (isinstance(leaf, Constant) and leaf.uniform):
            pointer = pointers[storage_of(leaf)]
            sources[leaf] = pointer.fork() if pointer in sources.values() else pointer
    return sources


def _axes(root: Node, sources: Mapping[Node, Pointer], output: Pointer) -> list[Axis]:
    types = {pointer: leaf.type for leaf, pointer in sources.items()} | {output: root.type}
    sizes = {pointer: type_.dtype.size for pointer, type_ in types.items()}
    axes = broadcast_axes({pointer: type_.shape for pointer, type_ in types.items()}, sizes)
    for leaf, pointer in sources.items():
        if isinstance(leaf, Transposed):
            shape = leaf.type.shape
            for index, extent in enumerate(shape):
                stride: Size = 0 if extent == 1 else product(shape[:index]) * sizes[pointer]
                axis = axes[index - len(shape)]
                axes[index - len(shape)] = Axis(axis.extent, {**axis.strides, pointer: stride})
    return coalesce(axes) or [Axis(1, sizes)]


def _nodes_of(root: Node) -> Iterator[Node]:
    seen, waiting = {root}, [root]
    while waiting:
        yield (node := waiting.pop())
        if isinstance(node, Elementwise):
            waiting += [operand for operand in dict.fromkeys(node.operands) if operand not in seen]
            seen.update(node.operands)


def _width(nodes: list[Node], scalar: bool) -> int:
    """The elements in a trip: enough to fill a register of the narrowest dtype."""
    if scalar:
        return SCALAR_UNROLL if len(nodes) <= 3 else UNROLL
    lanes = [full_lanes(node.type.dtype) for node in nodes]
    return max(UNROLL * min(lanes), *lanes)


@dataclass(frozen=True)
class _InnerLoop:
    code: Builder
    sources: Mapping[Node, Pointer]
    axis: Axis
    scalar: bool
    held: dict[Node, Register] = field(default_factory=dict)

    def hold(self, node: Node, axes: list[Axis]) -> None:
        """Computes now, and repeats in every lane, the largest parts of the graph that do not vary along `axes`."""
        if node in self.held or (isinstance(node, Constant) and node.uniform):
            return
        pointers = [self.sources[leaf] for leaf in leaves_of(node) if leaf in self.sources]
        if all(axis.strides[pointer] == 0 for axis in axes for pointer in pointers):
            (value,) = self._evaluator(0, 1).evaluate(node)
            self.held[node] = self._repeated(Chunk(node.type.dtype, 0, full_lanes(node.type.dtype)), value)
        elif isinstance(node, Elementwise):
            for operand in node.operands:
                self.hold(operand, axes)

    def compute(self, root: Node, output: Pointer, start: int, count: int) -> None:
        """Adds the code for `count` elements of a strip, from `start`."""
        evaluator = self._evaluator(start, count)
        store_run(output, start, evaluator.chunks(root.type.dtype), evaluator.evaluate(root))

    def _evaluator(self, start: int, count: int) -> Evaluator:
        runs: dict[Node, dict[Chunk, Register]] = {}

        def load(leaf: Node, chunk: Chunk) -> Register:
            pointer = self.sources[leaf]
            stride = self.axis.strides[pointer]
            if stride != chunk.dtype.size:
                return gather(pointer, stride, Chunk(chunk.dtype, start + chunk.start, chunk.lanes), self.scalar)
            if leaf not in runs:
                run = evaluator.chunks(chunk.dtype)
                runs[leaf] = dict(zip(run, load_run(pointer, start, run, self.scalar), strict=True))
            return runs[leaf][chunk]

        known = {
            node: [register] * len(chunks(node.type.dtype, count, scalar=self.scalar))
            for node, register in self.held.items()
        }
        evaluator = Evaluator(self.code, count, load, known, scalar=self.scalar)
        return evaluator

    def _repeated(self, full: Chunk, value: Register) -> Register:
        if self.scalar or full.lanes == 1:
            return value
        return self.code.define("dup", full.vector(Register(Bank.VECTOR)), full.lane(value, 0))
