"""The values of an elementwise graph over a run of elements."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from codegen.graph.nodes import Constant, Elementwise, Node
from codegen.graph.tensors import DType, integer_type
from codegen.loops.operations import casts, complexes, floats, integers
from codegen.loops.operations.lanes import Lanes, Term
from codegen.loops.operations.scalar_unit import ScalarUnit
from codegen.loops.operations.units import IntegerUnit
from codegen.loops.operations.vector_unit import VectorUnit, truths_as_bools
from codegen.machine.builder import Builder
from codegen.machine.instructions import Bank, Register
from codegen.machine.vectors import Chunk, chunks


class Evaluator:
    """Computes each node once, over `count` elements, which is a power of two.

    A value is a register for each of `chunks(its dtype, count)`, laid out as in memory: so f16 and bf16 are narrow.
    `known` has the values that are there already. Uniform constants are made here, and `load(leaf, chunk)` gives a
    chunk of any other leaf. If `scalar`, each element has a register, and that of an integer or bool is a general one.
    `elements` has, in lane 0, known values that are the same in every lane.
    """

    def __init__(
        self,
        code: Builder,
        count: int,
        load: Callable[[Node, Chunk], Register],
        known: Mapping[Node, Sequence[Register]],
        *,
        scalar: bool = False,
        elements: Mapping[Node, Register] | None = None,
    ) -> None:
        self.code = code
        self.count = count
        self.load = load
        self.scalar = scalar
        self.elements = elements or {}
        # Registers, or for a uniform constant its number: an int, a float or a complex.
        self.values: dict[Node, Sequence[Any]] = dict(known)

    def evaluate(self, node: Node) -> Sequence[Register]:
        """The registers may be shared, so the caller must not overwrite them."""
        dtype = node.type.dtype
        if dtype.is_complex:
            return [complexes.register(self.code, dtype, term) for term in self._terms(node)]
        holder = self._lanes(dtype) if dtype.is_float else self._unit(dtype)
        return [holder.register(term) for term in self._terms(node)]

    def _terms(self, node: Node) -> Sequence[Any]:
        if node not in self.values:
            parts = self._chunks(node.type.dtype)
            if isinstance(node, Elementwise):
                self.values[node] = self._compute(node)
            elif isinstance(node, Constant) and node.uniform:
                self.values[node] = [node.value] * len(parts)
            else:
                self.values[node] = [self.load(node, chunk) for chunk in parts]
        return self.values[node]

    def _compute(self, node: Elementwise) -> Sequence[Term]:
        if node.op == "cast":
            source, nearest = casts.fused(node)
            return self._cast(source, node.type.dtype, nearest)
        dtype = node.operands[0].type.dtype
        if dtype.is_complex:
            return self._complex(node)
        if node.op == "mul" and dtype.is_float and dtype.size >= 4 and self.elements.keys() & node.operands:
            return self._scaled(*sorted(node.operands, key=self.elements.__contains__))
        if node.type.dtype.is_float:
            node, lanes = floats.fused(node), self._lanes(node.type.dtype)
            operands = [self._terms(x) if dtype.is_float else self._cast(x, lanes.dtype) for x in node.operands]
            return [floats.lower(lanes, node.op, *terms) for terms in zip(*operands, strict=True)]
        if not self.scalar and (form := integers.long_form(node)):
            return self._long(node, *form)
        node, unit = integers.fused(node), self._unit(dtype)
        by_lane = not self.scalar and integers.needs_general_registers(node)
        results = [
            self._lane_by_lane(node, terms) if by_lane else integers.OPERATIONS[node.op](unit, *terms)
            for terms in zip(*map(self._terms, node.operands), strict=True)
        ]
        if node.op not in ("eq", "divisible") or self.scalar:
            return results
        return truths_as_bools(self._lanes(dtype), [unit.register(mask) for mask in results])

    def _cast(self, node: Node, target: DType, nearest: bool = False) -> Sequence[Register]:
        source, registers = node.type.dtype, self.evaluate(node)
        if self.scalar:
            return [casts.one_element(self.code, source, target, x, nearest=nearest) for x in registers]
        return casts.in_lanes(self.code, self.count, source, target, registers, nearest=nearest)

    def _scaled(self, node: Node, factor: Node) -> Sequence[Register]:
        """A product by element, which needs no instruction to repeat the factor."""
        lanes = self._lanes(node.type.dtype)
        element = lanes.chunk.lane(self.elements[factor], 0)
        results = ((lanes.named(Register(Bank.VECTOR)), lanes.named(term)) for term in self._terms(node))
        return [self.code.define("fmul", *operands, element) for operands in results]

    def _complex(self, node: Elementwise) -> Sequence[Register]:
        chunk, operands = self._chunks(node.type.dtype)[0], list(map(self._terms, node.operands))
        runs = [[[term] for term in terms] for terms in zip(*operands, strict=True)] if self.scalar else [operands]
        return [result for run in runs for result in complexes.lower(self.code, chunk, node.op, *run)]

    def _long(self, node: Elementwise, mnemonic: str, operands: Sequence[Node]) -> Sequence[Register]:
        """Twice the operands' width holds every result. Only that of a difference may be negative if they are not."""
        lanes = self._lanes(operands[0].type.dtype)
        wide = integer_type(2 * lanes.dtype.size, signed=lanes.dtype.is_signed or node.op == "sub")
        pairs = zip(*map(self._terms, operands), strict=True)
        results = [part for pair in pairs for part in lanes.widen(mnemonic, wide, *pair)]
        return casts.in_lanes(self.code, self.count, wide, node.type.dtype, results)

    def _lane_by_lane(self, node: Elementwise, terms: Sequence[Term]) -> Register:
        """An integer op that SIMD lacks, among others that it has. A truth comes back as 1, not as all ones."""
        unit = ScalarUnit(self.code, node.operands[0].type.dtype)
        elements = [
            [unit.from_lane(term, lane) if isinstance(term, Register) else term for term in terms]
            for lane in range(self._lanes(unit.dtype).count)
        ]
        return unit.into_lanes([integers.OPERATIONS[node.op](unit, *each) for each in elements])

    def _chunks(self, dtype: DType) -> list[Chunk]:
        return chunks(dtype, self.count, scalar=self.scalar)

    def _lanes(self, dtype: DType) -> Lanes:
        return Lanes(self.code, dtype, self._chunks(dtype)[0].lanes)

    def _unit(self, dtype: DType) -> IntegerUnit:
        return ScalarUnit(self.code, dtype) if self.scalar else VectorUnit(self.code, dtype, self._lanes(dtype).count)
