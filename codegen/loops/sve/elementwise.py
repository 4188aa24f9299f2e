"""One fused loop nest for a graph of elementwise operations, whose arrays run on in memory or are broadcast."""

from collections.abc import Mapping, Sequence
from functools import partial

from codegen.graph.nodes import Elementwise, Node, leaves_of
from codegen.loops.elementwise import axes_for, sources_of
from codegen.loops.nests import Axis, nest
from codegen.loops.sve.evaluator import Evaluator, lane_size
from codegen.loops.sve.strips import Strip, load_repeated, vector_strips
from codegen.loops.unrolling import UNROLL
from codegen.machine.builder import Builder
from codegen.machine.instructions import Register
from codegen.machine.pointers import Pointer


def lower_elementwise(code: Builder, root: Node, pointers: Mapping[Node, Pointer], output: Pointer) -> bool:
    sources = sources_of(root, pointers)
    *outer, inner = axes_for(root, sources, output)
    size = lane_size(root)
    if size is None or not loads_whole(sources, inner):
        return False
    held: dict[Node, Register] = {}

    def hold(node: Node, axes: Sequence[Axis]) -> None:
        """Computes now the largest parts of the graph that do not vary along `axes`."""
        leaves = [leaf for leaf in leaves_of(node) if leaf in sources]
        if node in held or not leaves:
            return
        if all(axis.strides[sources[leaf]] == 0 for axis in axes for leaf in leaves):
            evaluator = Evaluator(code, lambda leaf: load_repeated(sources[leaf], leaf.type.dtype, size), held)
            held[node] = evaluator.evaluate(node)
        elif isinstance(node, Elementwise):
            for operand in node.operands:
                hold(operand, axes)

    def load(strip: Strip, index: int, leaf: Node) -> Register:
        pointer, dtype = strip.cursors[sources[leaf]], leaf.type.dtype
        if inner.strides[sources[leaf]] == 0:  # An op that is fused with a held one reads that one's operands.
            return load_repeated(pointer, dtype, size)
        return strip.load(pointer, dtype, index)

    hold(root, [*outer, inner])
    with nest(code, outer, "slices"):
        hold(root, [inner])
        for strip in vector_strips(code, inner, size, UNROLL, "elements"):
            values = [Evaluator(code, partial(load, strip, at), held).evaluate(root) for at in range(strip.vectors)]
            for index, value in enumerate(values):
                strip.store(value, strip.cursors[output], root.type.dtype, index)
    return True


def loads_whole(sources: Mapping[Node, Pointer], axis: Axis) -> bool:
    """Whether no leaf needs a gather, which is slower than Advanced SIMD's way with a transposed array."""
    return all(axis.strides[pointer] in (0, leaf.type.dtype.size) for leaf, pointer in sources.items())
