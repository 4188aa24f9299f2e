"""The values of an elementwise graph over one SVE vector."""

from collections.abc import Callable, Mapping

from codegen.graph.nodes import Constant, Elementwise, Node, nodes_of
from codegen.graph.tensors import DType
from codegen.loops.operations import casts, floats, integers
from codegen.loops.operations.exponential import exp
from codegen.loops.operations.lanes import Term
from codegen.loops.sve.casts import BF16, F32, F64, cast, round_to_bf16
from codegen.loops.sve.lanes import ScalableLanes
from codegen.loops.sve.unit import ScalableUnit
from codegen.machine.builder import Builder
from codegen.machine.instructions import Bank, Register

WIDEST_LANE = 8


def lane_size(root: Node) -> int | None:
    """The bytes that each lane needs, or None if the graph has no lowering for SVE."""
    nodes = list(nodes_of(root))
    size = max(map(_working_size, nodes))
    return None if size > WIDEST_LANE or any(node.type.dtype.is_complex for node in nodes) else size


def _working_size(node: Node) -> int:
    """That of the widest value on the way to the node's."""
    dtype = node.type.dtype
    if not isinstance(node, Elementwise):
        return dtype.size
    source = node.operands[0].type.dtype
    if BF16 in (source, dtype):
        if node.op == "fma":
            return F64.size
        return max(F32.size, dtype.size, 2 * source.size if source.is_integer else 0)
    if node.op == "exp" or (node.op in ("div", "rem") and dtype.is_integer):
        return dtype.size if dtype.size >= 4 else 2 * dtype.size
    return dtype.size


class Evaluator:
    """Computes each node once. `known` has the values that are there already, and `load` gives a leaf in memory."""

    def __init__(self, code: Builder, load: Callable[[Node], Register], known: Mapping[Node, Register]) -> None:
        self._code = code
        self._load = load
        self._values: dict[Node, Term] = dict(known)

    def evaluate(self, node: Node) -> Register:
        """The register may be shared, so the caller must not overwrite it."""
        return self._lanes(node.type.dtype).register(self._term(node))

    def _term(self, node: Node) -> Term:
        if node not in self._values:
            if isinstance(node, Elementwise):
                self._values[node] = self._compute(node)
            else:
                self._values[node] = node.value if isinstance(node, Constant) and node.uniform else self._load(node)
        return self._values[node]

    def _compute(self, node: Elementwise) -> Term:
        dtype, source = node.type.dtype, node.operands[0].type.dtype
        if node.op == "cast":
            operand, nearest = casts.fused(node)
            return self._cast(self._term(operand), operand.type.dtype, dtype, nearest)
        if dtype.is_float:
            node = floats.fused(node)
            return self._on_floats(dtype, node.op, *(self._cast(self._term(x), source, dtype) for x in node.operands))
        node = integers.fused(node)
        result = integers.OPERATIONS[node.op](ScalableUnit(self._code, source), *map(self._term, node.operands))
        if isinstance(result, Register) and result.bank is Bank.PREDICATE:
            return self._lanes(dtype).where(result, 1)
        return result

    def _on_floats(self, dtype: DType, op: str, *terms: Term) -> Term:
        if dtype.size > 2 or op in ("neg", "abs") or (dtype != BF16 and op != "exp"):
            return floats.lower(self._lanes(dtype), op, *terms)
        if op == "rsqrt":
            return self._on_floats(dtype, "reciprocal", self._on_floats(dtype, "sqrt", *terms))
        wide = self._lanes(F64 if op == "fma" else F32)
        operands = [self._cast(term, dtype, wide.dtype) for term in terms]
        if op == "exp":
            result = exp(wide, operands[0], dtype)
        elif op == "fma":
            result = floats.wide_fma(wide, dtype, *map(wide.register, operands))
        else:
            result = floats.lower(wide, op, *operands)
        if (wide.dtype, dtype) == (F32, BF16):
            return round_to_bf16(wide, wide.register(result))
        return self._cast(wide.register(result), wide.dtype, dtype)

    def _cast(self, term: Term, source: DType, target: DType, nearest: bool = False) -> Term:
        if source == target or (not isinstance(term, Register) and target.is_float and target.size > source.size):
            return term
        lanes = self._lanes(source)
        return cast(lanes, lanes.register(term), target, nearest=nearest)

    def _lanes(self, dtype: DType) -> ScalableLanes:
        return ScalableLanes(self._code, dtype)
