"""Makes an op from what an instruction does and what a core's file says that it costs."""

from zlib import crc32

from isa.effects import Effects
from isa.registers import is_vector
from simulator.native.structs import lay_out, listed
from simulator.timing.cores.core import Core, Cost
from simulator.timing.ops import LOADS, NO_ACCESS, NO_REGISTER, PREFETCHES, REGISTERS, STORES, MicroOp, Op, Write
from simulator.timing.predictor import branch_kind


def decode(core: Core, effects: Effects) -> Op:
    """It has no address or account yet."""
    cost, access = core.cost(effects.timing, effects.traits), effects.access
    beats = _beats(effects, cost)
    base = next((write.register for write in effects.writes if write.role == "base"), None)
    if core.out_of_order:
        uses = list(cost.uses.items()) * beats
        slots = max(cost.dispatch, -(-(len(uses) + (base is not None)) // core.out_of_order.micro_ops))
    else:
        uses, slots = [(group, busy + beats - 1) for group, busy in cost.uses.items()], 1
    op = Op(
        slots=slots,
        leads=cost.slot != "any",
        alone=cost.slot == "alone",
        early=cost.early and cost.latency > 0,
        beats=beats,
        reenters=cost.reenters,
        yields=cost.yields,
        latency=cost.latency,
        accumulator=next((each for each, role in effects.reads if role in ("accumulator", "merged")), NO_REGISTER),
        chain=crc32(cost.chain.encode()),
        access=NO_ACCESS if not access else LOADS if access.loads else STORES if access.stores else PREFETCHES,
        access_size=access.size if access else 0,
        branch=branch_kind(effects.branch) if effects.branch else 0,
        reads=listed(_reads(effects, cost, beats)),
        address_reads=sum(role == "address" for _, role in effects.reads),
        results=listed(_results(effects, cost, beats)),
        micro_ops=listed([_micro_op(core, group, busy) for group, busy in uses]),
        writes_back=base is not None,
    )
    if base is not None:
        op.base = Write(register=base, latency=cost.writeback + cost.reads.get("address", 0))
        if core.out_of_order:
            op.base_update = _micro_op(core, core.out_of_order.writeback, 1)
    return lay_out(op)


def longest_lead(core: Core) -> int:
    """At least the most cycles by which any instruction needs a register before it issues."""
    lead = 0
    for cost, overrides in core.classes.values():
        costs = [cost, *(cost._replace(**fields) for _, fields in overrides)]
        late_sum = max(each.accumulate or 0 for each in costs) - min(each.latency for each in costs)
        lead = max(lead, late_sum, *(-needed for each in costs for needed in each.reads.values()))
    return lead


def _beats(effects: Effects, cost: Cost) -> int:
    """The cycles that a load or store takes to move its data, at no more than one vector register in each."""
    if effects.access is None or cost.bytes_per_cycle is None:
        return 1
    moved = [write.register for write in effects.writes]
    moved += [register for register, role in effects.reads if role == "stored"]
    vectors = sum(map(is_vector, moved))
    return max(1, vectors, -(-effects.access.size // cost.bytes_per_cycle))


def _reads(effects: Effects, cost: Cost, beats: int) -> list[tuple[int, int]]:
    needed = dict(cost.reads)
    needed["accumulator"] = needed.get("value", 0) if cost.accumulate is None else cost.latency - cost.accumulate
    address_first = sorted(effects.reads, key=lambda read: read[1] != "address")
    stored = [register for register, role in effects.reads if role == "stored"]
    reads = []
    for register, role in address_first:
        beat = beats * stored.index(register) // len(stored) if role == "stored" else 0  # one after the other
        if register < REGISTERS:
            reads.append((register, needed.get(role, 0) + beat))
    return reads


def _results(effects: Effects, cost: Cost, beats: int) -> list[tuple[int, int]]:
    """A load fills its registers one after the other."""
    results = [write.register for write in effects.writes if write.role == "result" and write.register < REGISTERS]
    return [(each, cost.latency - (-beats * arrived // len(results)) - 1) for arrived, each in enumerate(results, 1)]


def _micro_op(core: Core, group: str, busy: int) -> MicroOp:
    pipes = set(core.pipes[group])
    first = min(pipes)
    return MicroOp(first_pipe=first, choices=sum(1 << pipe - first for pipe in pipes), busy=busy)
