"""How many elements an elementwise loop handles at once, and in which bank of registers."""

from collections.abc import Set
from dataclasses import dataclass

from codegen.graph.nodes import Elementwise, Node, nodes_of
from codegen.graph.signatures import BY_CONSTANTS
from codegen.loops.operations import complexes, integers
from codegen.loops.transfers import runs_ahead
from codegen.machine.builder import Builder
from codegen.machine.vectors import full_lanes

# Independent registers a run, so that an in-order core has work while a load or a result is on its way.
UNROLL = 4
LIGHT_UNROLL = 8  # for one or two of LIGHT_OPS, where the loop itself is much of the work
LIGHT_OPS = {"add", "sub", "mul", "div", "neg", "eq", "relu", "relu6", "abs", "round", "maximum", "minimum"}
_MOST_CASTS = 3  # in a light loop


@dataclass(frozen=True)
class Unrolling:
    """A run is computed from its loads to its stores before the next. A trip of the loop is one or more runs."""

    code: Builder
    root: Node
    operations: list[Elementwise]
    scalar: bool  # whether each element has a register of its own
    lanes: list[int]  # of each node's registers

    def elements(self, registers: int) -> int:
        """Those in that many registers of the widest dtype, and enough to fill one of the narrowest."""
        return max(registers * min(self.lanes), *self.lanes) if self.code.opt else 1

    @property
    def run(self) -> int:
        if self._is_light and runs_ahead(self.code) and not self.scalar:
            # A pair of registers for each array, and early stores: the core overlaps the runs itself.
            return min(2 * max(self.lanes), self.elements(LIGHT_UNROLL), UNROLL * full_lanes(self.root.type.dtype))
        if self._divides_by_constant:  # Each step is for one pipe, whose queue a long run of it would fill.
            return self.elements(LIGHT_UNROLL if self.scalar else 1)
        return self.elements(LIGHT_UNROLL if self._is_light else UNROLL)

    @property
    def trip(self) -> int:
        if not self._is_light:
            return self.elements(LIGHT_UNROLL) if self._divides_by_constant else self.run
        # The start and the end of a trip matter most where there are few instructions between them.
        brief = len(set(self.lanes)) > 1 or (self.scalar and not runs_ahead(self.code))
        return max(self.run, self.elements(LIGHT_UNROLL * (2 if brief else 1)))

    @property
    def _is_light(self) -> bool:
        return self._has_only(LIGHT_OPS)

    @property
    def _divides_by_constant(self) -> bool:
        """And does little else, on a core that runs ahead."""
        return runs_ahead(self.code) and not self._is_light and self._has_only(BY_CONSTANTS | LIGHT_OPS)

    def _has_only(self, kinds: Set[str]) -> bool:
        ops = [node.op for node in self.operations if node.op != "cast"]
        return len(ops) <= 2 and kinds >= set(ops) and len(self.operations) - len(ops) <= _MOST_CASTS


def unrolling_of(code: Builder, root: Node) -> Unrolling:
    nodes = list(nodes_of(root))
    operations = [node for node in nodes if isinstance(node, Elementwise)]
    scalar = code.opt == 0 or _is_better_scalar(code, operations)
    return Unrolling(code, root, operations, scalar, [1 if scalar else full_lanes(node.type.dtype) for node in nodes])


def _is_better_scalar(code: Builder, operations: list[Elementwise]) -> bool:
    """Arithmetic on floats keeps a loop in SIMD, even if some integers must then leave it a lane at a time."""
    if any(node.type.dtype.is_float and node.op != "cast" for node in operations):
        return False
    return any(
        integers.wants_general_registers(code, node)
        if node.operands[0].type.dtype.is_integer
        else complexes.wants_one_at_a_time(code, node)
        for node in operations
    )
