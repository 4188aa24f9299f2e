"""`sum` and `max`: a few lines at a time are folded in registers, taken through the epilogue, and stored."""

from collections import defaultdict
from collections.abc import Mapping
from functools import partial

from codegen.graph.inference import cast
from codegen.graph.nodes import Elementwise, Input, Node, Reduction, nodes_of, substituted
from codegen.graph.sizes import evaluate
from codegen.graph.tensors import TensorType
from codegen.loops.elementwise import sources_of
from codegen.loops.nests import Axis, axes_of, coalesce, row_major_strides, strides_of
from codegen.loops.reductions.folds import Fold, total_dtype
from codegen.loops.reductions.lines import Piece, groups
from codegen.loops.strip import Strip
from codegen.machine.builder import Builder
from codegen.machine.pointers import Pointer
from codegen.machine.vectors import full_lanes

_LIGHT_OPERATIONS = 2  # With no more before it, a fold waits on its own latency unless it has many totals.
_LIGHT_REGISTERS, _REGISTERS = 8, 4  # of terms, in a trip
_TALLEST = 4  # rows
_LONG_ROW = 256  # vectors, beside which the fold across lanes costs nothing


def lower_totals(
    code: Builder, root: Node, reduction: Reduction, pointers: Mapping[Node, Pointer], output: Pointer
) -> None:
    """`root` is a stage with this one reduction."""
    fold = Fold(code, reduction.op, total_dtype(code, reduction.op, reduction.type.dtype))
    terms = cast(reduction.operand, fold.dtype)
    total = Input("a total", TensorType(reduction.type.shape, fold.dtype))
    root = substituted(root, reduction, cast(total, reduction.type.dtype))
    sources = sources_of(terms, pointers)
    others = sources_of(root, {leaf: pointer.fork() for leaf, pointer in pointers.items()})
    after = {each: strides_of(leaf) for leaf, each in others.items()} | {output: row_major_strides(root)}
    kept, reduced = _axes(reduction, sources, axes_of(root.type.shape, after), [*sources.values(), *after])

    along = min(kept[-1], reduced[-1], key=partial(_awkwardness, sources)) if code.opt else kept[-1]
    nodes = list(nodes_of(terms))
    lanes = [full_lanes(node.type.dtype) for node in nodes]
    ops = [node.op for node in nodes if isinstance(node, Elementwise)]
    light = len(ops) <= _LIGHT_OPERATIONS and "exp" not in ops
    width = max((_LIGHT_REGISTERS if light else _REGISTERS) * min(lanes), *lanes) if code.opt else 1
    strip = Strip(code, sources, along, min(max(lanes), width), scalar=False, post_indexed=along is not kept[-1])
    strip.hold(terms, [*kept, *reduced])
    long = isinstance(along.extent, int) and along.extent >= _LONG_ROW * fold.lanes
    most = width if along is kept[-1] else min(_TALLEST, fold.lanes) if light and not long else 1
    for lines in groups(strip, kept, reduced, most):
        totals = lines.reduce(fold, terms, width, partial(Piece.values, node=terms))
        epilogue = Strip(code, others, kept[-1], most, scalar=False)
        epilogue.hold(root, kept[-1:])
        for (start, count), registers in totals.items():
            epilogue.store(output, root, start, count, epilogue.evaluate(root, start, count, {total: registers}))


def _axes(
    reduction: Reduction, sources: Mapping[Node, Pointer], results: list[Axis], pointers: list[Pointer]
) -> tuple[list[Axis], list[Axis]]:
    """The axes that are kept, and those that are reduced, which may go in any order and so follow memory."""
    axes = axes_of(reduction.operand.type.shape, {each: strides_of(leaf) for leaf, each in sources.items()})
    if len(results) == len(axes):
        results = [axis for number, axis in enumerate(results) if number not in reduction.axes]
    staying = (axis for number, axis in enumerate(axes) if number not in reduction.axes)
    kept = [
        Axis(axis.extent, {**axis.strides, **result.strides}) for axis, result in zip(staying, results, strict=True)
    ]
    reduced = sorted((axes[number] for number in reduction.axes), key=_reach, reverse=True)
    single = Axis(1, dict.fromkeys(pointers, 0))
    return coalesce(kept) or [single], coalesce(reduced) or [Axis(1, single.strides)]


def _reach(axis: Axis) -> int:
    """How far a step moves the pointers, if every run-time size is large."""
    return sum(evaluate(stride, defaultdict(lambda: 1 << 10)) for stride in axis.strides.values())


def _awkwardness(sources: Mapping[Node, Pointer], axis: Axis) -> tuple[bool, int]:
    """Of laying vectors along an axis: it is worst if it has one element, and bad if arrays must be gathered."""
    return axis.extent == 1, sum(axis.strides[each] not in (0, leaf.type.dtype.size) for leaf, each in sources.items())
