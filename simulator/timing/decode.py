"""Makes an op from what an instruction does and what a core's file says that it costs."""

from collections.abc import Callable
from zlib import crc32

from isa.effects import Effects, effects_of
from isa.registers import FFR, V0, is_vector
from simulator.native.structs import lay_out, listed
from simulator.timing.cores.core import Core, Cost
from simulator.timing.ops import (
    LOADS,
    NO_ACCESS,
    NO_REGISTER,
    PREFETCHES,
    REGISTERS,
    STORES,
    MicroOp,
    Op,
    RegisterWrite,
)
from simulator.timing.predictor import branch_kind

_NOP = 0xD503201F
_SIGNING = ("pac", "pac_strip")  # Only their hints run on a core without the feature.


def decode(core: Core, effects: Effects, place: Callable[[int], int] = int) -> Op:
    """It has no address or account yet. `place` gives what the op is to hold for a register."""
    if "pauth" not in core.features and effects.timing in _SIGNING:
        effects = effects_of(_NOP)
    cost, access = core.cost(effects.timing, effects.traits), effects.access
    beats = _beats(effects, cost)
    base = next((write.register for write in effects.writes if write.role == "base"), None)
    written = [write.register for write in effects.writes if write.register < REGISTERS]
    vectors = sum(map(is_vector, written))
    if core.out_of_order:
        uses = list(cost.uses.items()) * beats
        slots = max(cost.dispatch, -(-(len(uses) + (base is not None)) // core.out_of_order.micro_ops))
    else:
        uses, slots = [(group, busy + beats - 1) for group, busy in cost.uses.items()], 1
    accumulators = [each for each, role in effects.reads if role in ("accumulator", "merged")]
    op = Op(
        slots=slots,
        leads=cost.slot != "any",
        alone=cost.slot in ("alone", "serial"),
        serial=cost.slot == "serial",
        starts_pair=_number(cost.starts_pair) if written else 0,
        ends_pair=0 if access else _number(cost.ends_pair),
        early=cost.early and cost.latency > 0,
        beats=beats,
        reenters=cost.reenters,
        yields=cost.yields * (beats if cost.yields_every_beat else 1),
        latency=cost.latency,
        accumulator=next((place(each) for each in accumulators), NO_REGISTER),
        chain=_number(cost.chain),
        region=_number(cost.region) if vectors else 0,
        general_renames=cost.renames * sum(register < V0 for register in written),
        vector_renames=cost.renames * vectors,
        access=NO_ACCESS if not access else LOADS if access.loads else STORES if access.stores else PREFETCHES,
        access_size=access.size if access else 0,
        addresses=effects.addresses,
        branch=branch_kind(effects.branch) if effects.branch else 0,
        reads=listed([(place(register), *rest) for register, *rest in _reads(effects, cost, beats)]),
        address_reads=sum(role == "address" for _, role in effects.reads),
        results=listed([(place(register), latency) for register, latency in _results(effects, cost, beats)]),
        micro_ops=listed([_micro_op(core, group, busy, "wide" in effects.traits) for group, busy in uses]),
        chase=cost.chase,
        writes_back=base is not None,
    )
    if base is not None:
        as_address = cost.writeback + cost.reads.get("address", 0)
        is_later = cost.writeback_value is not None and not core.out_of_order
        op.base_shortcut = max((cost.writeback_value or 0) - as_address, 0) if is_later else 0
        op.base = RegisterWrite(register=place(base), latency=as_address + op.base_shortcut)
        if core.out_of_order:
            op.base_update = _micro_op(core, core.out_of_order.writeback, 1)
    return lay_out(op)


def longest_lead(core: Core) -> int:
    """At least the most cycles by which any instruction needs a register before it issues."""
    lead, every = 0, []
    for timing_class in core.classes.values():
        costs = timing_class.variants()
        every += costs
        late_sum = max(each.accumulate or 0 for each in costs) - min(each.latency for each in costs)
        lead = max(lead, late_sum, *(-needed for each in costs for needed in each.reads.values()))
    return lead + any(cost.region for cost in every)


def _number(name: str) -> int:
    return crc32(name.encode())


def _beats(effects: Effects, cost: Cost) -> int:
    """The cycles that a load or store takes to move its data, at no more than one vector or address in each."""
    if effects.access is None or not cost.bytes_per_cycle:
        return 1
    moved = [write.register for write in effects.writes]
    moved += [register for register, role in effects.reads if role == "stored"]
    vectors = sum(map(is_vector, moved))
    return max(effects.addresses, vectors, -(-effects.access.size // cost.bytes_per_cycle))


def _reads(effects: Effects, cost: Cost, beats: int) -> list[tuple[int, int, int]]:
    needed = dict(cost.reads)
    needed["accumulator"] = needed.get("value", 0) if cost.accumulate is None else cost.latency - cost.accumulate
    address_first = sorted(effects.reads, key=lambda read: read[1] != "address")
    stored = [register for register, role in effects.reads if role == "stored"]
    reads = []
    for register, role in address_first:
        beat = beats * stored.index(register) // len(stored) if role == "stored" else 0  # one after the other
        # A first-faulting load only clears bits of the FFR, which it can do without waiting for the last one.
        if register < REGISTERS and not (effects.access and register == FFR):
            reads.append((register, needed.get(role, 0) + beat, 0 if role == "accumulator" else _number(cost.region)))
    return reads


def _results(effects: Effects, cost: Cost, beats: int) -> list[tuple[int, int]]:
    """A load fills its registers one after the other."""
    results = [write.register for write in effects.writes if write.role == "result" and write.register < REGISTERS]
    return [(each, cost.latency - (-beats * arrived // len(results)) - 1) for arrived, each in enumerate(results, 1)]


def _micro_op(core: Core, group: str, busy: int, is_wide: bool = False) -> MicroOp:
    pairs = _pairs(core, group) if is_wide else set()
    pipes = pairs or set(core.pipes[group])
    first, paired = min(pipes), bool(pairs)
    choices = sum(1 << pipe - first for pipe in pipes)
    return MicroOp(first_pipe=first, choices=choices, busy=busy << paired, paired=paired)


def _pairs(core: Core, group: str) -> set[int]:
    """A group's pipes with their partners, if each has one and they make a group too, which a profile can name."""
    partners = core.out_of_order.partners(core.pipes) if core.out_of_order else {}
    pipes = {each for pipe in core.pipes[group] for each in (pipe, partners.get(pipe, -1))}
    return pipes if pipes in map(set, core.pipes.values()) else set()
