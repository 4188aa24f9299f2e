"""`softmax`, in three passes over a few lines: their maxima; the exponentials, which are stored; and the scaling."""

from collections.abc import Mapping, Sequence

from codegen.graph.inference import cast, elementwise
from codegen.graph.nodes import Input, Node, Reduction, substituted
from codegen.graph.tensors import TensorType
from codegen.loops.elementwise import sources_of
from codegen.loops.nests import Axis, axes_of, coalesce, strides_of
from codegen.loops.operations.exponential import scaled_exp
from codegen.loops.operations.lanes import Lanes
from codegen.loops.reductions.folds import Fold, total_dtype
from codegen.loops.reductions.lines import Lines, Piece, groups, in_step
from codegen.loops.strip import Strip
from codegen.machine.builder import Builder
from codegen.machine.instructions import Register
from codegen.machine.pointers import Pointer
from codegen.machine.vectors import chunks, full_lanes

_LIGHT_REGISTERS, _EXP_REGISTERS = 8, 4  # in a trip
_SHORT_ROW = 64  # vectors. Rows up to this long go side by side, to hide the wait for each one's maximum and sum.


def lower_softmax(
    code: Builder, root: Node, softmax: Reduction, pointers: Mapping[Node, Pointer], output: Pointer
) -> None:
    """`root` is a stage with this one softmax, whose type it has. No leaf of the softmax is transposed."""
    dtype = softmax.type.dtype
    wide = total_dtype(code, "sum", dtype)
    # Storing through a pointer that also loads would send it to and fro.
    target, powers = Input("the output", softmax.type), Input("the exponentials", softmax.type)
    sources = {**sources_of(root, pointers), target: output, powers: output.fork()}
    axes = axes_of(softmax.type.shape, {each: strides_of(leaf) for leaf, each in sources.items()})
    kept, reduced = (
        coalesce([axis for number, axis in enumerate(axes) if (number in softmax.axes) == wanted])
        or [Axis(1, dict.fromkeys(sources.values(), 0))]
        for wanted in (False, True)
    )
    by_rows = bool(code.opt) and reduced[-1].strides[output] == dtype.size
    lanes = full_lanes(wide) if code.opt else 1
    most = _height(reduced[-1], lanes) if by_rows else _EXP_REGISTERS * lanes if code.opt else 1
    along = reduced[-1] if by_rows else kept[-1]
    strip = Strip(code, sources, along, lanes, scalar=False, post_indexed=by_rows)
    strip.hold(softmax.operand, [*kept, *reduced])
    for lines in groups(strip, kept, reduced, most):
        _lower_lines(lines, root, softmax, target, powers)


def _height(row: Axis, lanes: int) -> int:
    if not isinstance(row.extent, int):
        return 2
    return lanes if row.extent <= _SHORT_ROW * lanes else 1


def _lower_lines(lines: Lines, root: Node, softmax: Reduction, target: Input, powers: Input) -> None:
    code, dtype = lines.code, softmax.type.dtype
    wide = total_dtype(code, "sum", dtype)
    light, heavy = (each * full_lanes(wide) if code.opt else 1 for each in (_LIGHT_REGISTERS, _EXP_REGISTERS))
    x = cast(softmax.operand, wide)
    given = Input("a value in registers", TensorType(softmax.type.shape, wide))

    def store(piece: Piece, node: Node, registers: Sequence[Register]) -> None:
        values = piece.values(node, {given: registers})
        piece.strip.store(piece.strip.sources[target], node, piece.start, piece.count, values)

    def lanes_of(count: int) -> Lanes:
        return Lanes(code, wide, chunks(wide, count)[0].lanes)

    maxima = lines.spread(lines.reduce(Fold(code, "max", wide), x, light, lambda piece: piece.values(x)), wide)

    def exponentials(piece: Piece) -> Sequence[Register]:
        lanes = lanes_of(piece.count)
        pairs = zip(piece.values(x), maxima(piece), strict=True)
        values = [scaled_exp(lanes, lanes.apply("fsub", *pair), dtype) for pair in in_step(code, pairs)]
        store(piece, cast(given, dtype), values)
        return values

    sums = lines.reduce(Fold(code, "sum", wide), x, heavy, exponentials)
    inverses = {run: [lanes_of(run[1]).apply("fdiv", 1.0, each) for each in sums[run]] for run in sums}
    factors = lines.spread(inverses, wide)
    result = substituted(root, softmax, cast(elementwise("mul", (cast(powers, wide), given)), dtype))
    for piece in lines.pieces(result, light):
        store(piece, result, factors(piece))
