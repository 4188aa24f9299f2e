"""The address checks of one basic block.

Accesses at constant offsets from one value share a check of their whole range, made at the first of them. If it fails,
the interpreter takes over there, and finds the access that is really at fault. A predicated access shares none.

A check also covers accesses in the blocks that it dominates. It is widened for those only if they are on the stack:
the guest may branch around any other access just because its address is invalid, and the wider check would then fail.
"""

from collections.abc import Callable, Sequence

from common.image import PAGE
from isa import registers
from isa.effects import Effects
from isa.operands.base import sign_extend
from isa.primitives import Primitive
from isa.recorder import Access
from isa.semantics.memory import UNTAGGED
from isa.values import Node
from simulator.execution.arena import NOWHERE, READ_ENDS_AT, Layout
from simulator.execution.jit.masks import joined
from simulator.execution.jit.primitives import Lowering
from simulator.native.ir import I1, I64, Function, Term, number

Origin = tuple[Term, int]  # A value, and a constant added to it.


class _Range:
    """A checked range of offsets, which grows by rewriting the two lines that compute its ends."""

    def __init__(self, code: Function, root: Term, low: int, high: int) -> None:
        self.code, self.root, self.low, self.high = code, root, low, high
        self.first, self.last = code.binary("add", root, low), code.binary("add", root, high - 1)
        self._line = len(code.lines) - 2

    def has(self, low: int, high: int) -> bool:
        return self.low <= low and high <= self.high

    def cover(self, low: int, high: int) -> bool:
        low, high = min(low, self.low), max(high, self.high)
        if high - low > PAGE:  # The page tables look only one page ahead.
            return False
        self.low, self.high = low, high
        self.code.lines[self._line] = f"{self.first.name} = add {self.root}, {low}"
        self.code.lines[self._line + 1] = f"{self.last.name} = add {self.root}, {high - 1}"
        return True


def _is_on_stack(address: Node) -> bool:
    if address.op in (Primitive.ADD, Primitive.SUB):
        return _is_on_stack(address.inputs[0])
    return address.op == Primitive.READ and address.detail == registers.STACK


class Guards:
    """`before` are the guards of this block's predecessors. A check that all of them have made is inherited."""

    def __init__(
        self, code: Function, layout: Layout, tagged: bool, bail_if: Callable[[Term], None], before: Sequence["Guards"]
    ) -> None:
        self.code = code
        self.layout = layout
        self.tagged = tagged
        self.bail_if = bail_if
        self._origins: dict[Term, Origin] = {}
        self._ranges: dict[tuple[Term, bool], _Range] = {}
        self._aligned: set[tuple[Term, int, int]] = set()
        if before:
            self._origins = before[0]._origins  # Terms are in SSA form, so an origin holds on every path.
            self._ranges = dict(set.intersection(*(set(each._ranges.items()) for each in before)))
            self._aligned = set.intersection(*(each._aligned for each in before))
        self._inherited = set(self._ranges.values())

    def origin(self, lowering: Lowering, node: Node) -> Origin:
        if node.op in (Primitive.ADD, Primitive.SUB) and node.inputs[1].op == Primitive.CONST:
            root, offset = self.origin(lowering, node.inputs[0])
            step = node.inputs[1].detail
            return root, sign_extend(offset + step if node.op == Primitive.ADD else offset - step, 64)
        term = lowering.integers(node)
        return self._origins.get(term, (term, 0))

    def note(self, lowering: Lowering, node: Node) -> None:
        """Remembers where a value that is written to a register came from."""
        if (node.bits, node.lanes) == (64, 1) and node.op in (Primitive.ADD, Primitive.SUB):
            self._origins[lowering.term(node)] = self.origin(lowering, node)

    def check(self, lowering: Lowering, does: Effects) -> None:
        code = self.code
        for node, size in does.alignments:
            root, offset = self.origin(lowering, node)
            if (root, offset % size, size) not in self._aligned:
                self._aligned.add((root, offset % size, size))
                self.bail_if(code.compare("ne", code.binary("and", lowering.integers(node), size - 1), 0))
        if does.authentication:
            self.bail_if(lowering.integers(does.authentication.fails))
        if not (access := does.access) or not (access.loads or access.stores):
            return
        if access.address.lanes > 1:
            check_lanes(lowering, self.layout, self.tagged, access)
        elif access.governor and not access.speculative:
            check_alone(lowering, self.layout, self.tagged, access)
        else:
            root, offset = self.origin(lowering, access.address)
            untagged = code.binary("and", root, UNTAGGED) if self.tagged else root
            if not self._covers(root, offset, offset + access.size, access):
                span = self._ranges[root, access.stores] = _Range(code, untagged, offset, offset + access.size)
                self.bail_if(is_forbidden(code, self.layout, span.first, span.last, access.stores))
            start = code.pointer("%base", untagged)
            lowering.pointer = code.pointer(start, sign_extend(self.layout.guest_at + offset, 64))

    def _covers(self, root: Term, low: int, high: int, access: Access) -> bool:
        # A write check also covers reads. But a read must not widen it, since the bytes read may be read-only.
        writable, alike = self._ranges.get((root, True)), self._ranges.get((root, access.stores))
        if any(known and known.has(low, high) for known in (writable, alike)):
            return True
        if alike is None or (alike in self._inherited and not _is_on_stack(access.address)):
            return False
        return alike.cover(low, high)


def check_alone(lowering: Lowering, layout: Layout, tagged: bool, access: Access) -> None:
    """Checks one access, and finds its host pointer.

    A predicated one goes ahead if its active lanes pass, so a loop's last, partial vector needs no interpreter. The
    host has memory behind the other lanes, whether the guest does or not.
    """
    code, first = lowering.code, lowering.integers(access.address)
    first = code.binary("and", first, UNTAGGED) if tagged else first
    forbidden = is_forbidden(code, layout, first, code.binary("add", first, access.size - 1), access.stores)
    if access.governor and not access.speculative:
        active = lowering.integers(access.governor)
        with code.rarely(forbidden):
            lowering.bail_if(is_forbidden(code, layout, *_active_span(code, first, access.size, active), access.stores))
    else:
        lowering.bail_if(forbidden)
    lowering.pointer = code.pointer(code.pointer("%base", first), layout.guest_at)


def _active_span(code: Function, start: Term, size: int, active: Term) -> tuple[Term, Term]:
    """The first and the last byte of the active lanes. If there are none, the first of the page stands for both."""
    lanes = active.type.lanes
    mask = joined(code, active)
    before, after = (
        code.binary("mul", code.resize(code.intrinsic(count, mask, number(0, I1)), 64), size // lanes)
        for count in ("cttz", "ctlz")
    )
    first, last = code.binary("add", start, before), code.binary("sub", code.binary("add", start, size - 1), after)
    is_idle, page = code.compare("eq", mask, 0), code.binary("and", start, -PAGE)
    return code.select(is_idle, page, first), code.select(is_idle, page, last)


def check_lanes(lowering: Lowering, layout: Layout, tagged: bool, access: Access) -> None:
    """Checks the active lanes of a gather or a scatter, and finds each lane's host pointer."""
    assert access.active
    code, addresses, active = lowering.code, lowering.integers(access.address), lowering.integers(access.active)
    addresses = code.binary("and", addresses, UNTAGGED) if tagged else addresses
    offsets = code.select(active, code.binary("add", addresses, layout.guest_at), number(8 * NOWHERE, addresses.type))
    mask, faults = joined(code, active), []
    for lane in range(access.address.lanes):
        first = code.shuffle([addresses], [lane])
        forbidden = is_forbidden(code, layout, first, code.binary("add", first, access.size - 1), access.stores)
        faults.append(code.all_of(forbidden, code.resize(code.binary("lshr", mask, lane), 1)))
    lowering.bail_if(code.any_of(*faults))
    lowering.lane_pointers = [code.pointer("%base", code.shuffle([offsets], [lane])) for lane in range(len(faults))]


def is_forbidden(code: Function, layout: Layout, first: Term, last: Term, writes: bool) -> Term:
    """Whether an access to the bytes from `first` to `last` needs the slow path."""
    page = code.binary("lshr", code.binary("and", first, layout.span - 1), PAGE.bit_length() - 1)
    entry = code.pointer("%base", code.binary("shl", page, 3))
    # A range that wraps past 2^64 starts in the last page, which is never mapped.
    return code.compare("uge", last, code.load(I64, entry, layout.write_ends_at if writes else READ_ENDS_AT))
