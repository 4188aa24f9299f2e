"""What the model knows of each instruction that has run, packed into one array.

The array starts with the buckets of a hash table on the address. A record is the fields below and three lists:
reads (register, cycle it is needed in), writes (register, latency) and uses (first pipe, mask of the pipes
from that one on that would do, busy cycles). Cycles are counted from the instruction's issue.
On an out-of-order core the uses are micro-ops: the update of a base, and then the class's uses for each beat.
"""

from zlib import crc32

from isa.effects import Effects
from isa.registers import NZCV, is_vector
from simulator.timing.cells import Cells, filled
from simulator.timing.cores.core import Core, Cost
from simulator.timing.predictor import branch_kind

(
    PC,
    _NEXT_IN_BUCKET,
    ACCOUNT,  # where its cycles are kept
    LEADS,  # whether it must be first in its cycle
    HOLD,  # whether it keeps every other instruction from issuing
    EARLY,  # whether it runs a stage early when its operands allow
    BEATS,
    ACCUMULATOR,  # the register that it adds to or writes a part of, or NO_REGISTER
    CHAIN,  # the core's name for those that pass accumulators to each other, as a number; 0 takes one from any
    REENTERS,
    YIELDS,
    ACCESS,
    ACCESS_SIZE,
    BRANCH,  # the predictor's kind, or 0
    LATENCY,  # this and the next are for out-of-order cores
    SLOTS,  # of the dispatch width
    WRITES_BACK,  # whether the last write is of a base register
    DATA_READS,  # where the reads start that are not for the address
    WRITES,  # where that list starts
    USES,
    END,
    READS,  # the first list starts here
) = range(22)
NO_ACCESS, WAITS_FOR_DATA, STORES, FILLS_ONLY = range(4)
NO_RECORD = 0
NO_REGISTER = -1
REGISTERS = NZCV + 1  # what follows the flags is system state, which delays nothing

_BUCKETS = 1 << 13


def new_records() -> Cells:
    return filled(_BUCKETS, NO_RECORD)


def find_record(records: Cells, pc: int) -> int:
    record = records[_bucket(pc)]
    while record != NO_RECORD and records[record + PC] != pc:
        record = records[record + _NEXT_IN_BUCKET]
    return record


def _bucket(pc: int) -> int:
    return pc >> 2 & _BUCKETS - 1


def add_record(records: Cells, description: bytes, pc: int, account: int) -> None:
    record = len(records)
    records.frombytes(description)
    records[record + PC] = pc
    records[record + ACCOUNT] = account
    for place in (DATA_READS, WRITES, USES, END):
        records[record + place] += record
    records[record + _NEXT_IN_BUCKET], records[_bucket(pc)] = records[_bucket(pc)], record


def describe(core: Core, effects: Effects) -> Cells:
    """A record that has no address or account yet, and counts its lists' places from its own start."""
    cost = core.cost(effects.timing, effects.traits)
    beats = _beats(effects, cost)
    record = filled(READS)
    record[LEADS] = cost.slot != "any"
    record[HOLD] = cost.slot == "alone"
    record[EARLY] = cost.early and cost.latency > 0
    record[BEATS] = beats
    record[ACCUMULATOR] = _accumulator(effects)
    record[CHAIN] = crc32(cost.chain.encode())
    record[REENTERS] = cost.reenters
    record[YIELDS] = cost.yields
    record[WRITES_BACK] = any(write.role == "base" for write in effects.writes)
    if effects.access:
        record[ACCESS] = WAITS_FOR_DATA if effects.access.loads else STORES if effects.access.stores else FILLS_ONLY
        record[ACCESS_SIZE] = effects.access.size
    if effects.branch:
        record[BRANCH] = branch_kind(effects.branch)
    record.extend(_reads(effects, cost, beats))
    record[DATA_READS] = READS + 2 * sum(role == "address" for _, role in effects.reads)
    record[WRITES] = len(record)
    record.extend(_writes(effects, cost, beats))
    record[USES] = len(record)
    if core.out_of_order:
        _add_micro_ops(record, core, cost)
    else:
        record.extend(_uses(core, cost, beats))
    record[END] = len(record)
    return record


def longest_lead(core: Core) -> int:
    """At least the most cycles by which any instruction needs a register before it issues."""
    lead = 0
    for cost, overrides in core.classes.values():
        costs = [cost, *(cost._replace(**fields) for _, fields in overrides)]
        late_sum = max(each.accumulate or 0 for each in costs) - min(each.latency for each in costs)
        lead = max(lead, late_sum, *(-needed for each in costs for needed in each.reads.values()))
    return lead


def _add_micro_ops(record: Cells, core: Core, cost: Cost) -> None:
    assert core.out_of_order
    writes_back, beats = record[WRITES_BACK], record[BEATS]
    uses = [(core.out_of_order.writeback, 1)] * writes_back + list(cost.uses.items()) * beats
    record[LATENCY] = cost.latency
    record[SLOTS] = max(cost.dispatch, -(-len(uses) // core.out_of_order.micro_ops))
    for group, busy in uses:
        record.extend((*_choice(core, group), busy))


def _accumulator(effects: Effects) -> int:
    return next((register for register, role in effects.reads if role in ("accumulator", "merged")), NO_REGISTER)


def _beats(effects: Effects, cost: Cost) -> int:
    """The cycles that a load or store takes to move its data, at no more than one vector register in each."""
    if effects.access is None or cost.bytes_per_cycle is None:
        return 1
    moved = [write.register for write in effects.writes]
    moved += [register for register, role in effects.reads if role == "stored"]
    vectors = sum(map(is_vector, moved))
    return max(1, vectors, -(-effects.access.size // cost.bytes_per_cycle))


def _reads(effects: Effects, cost: Cost, beats: int) -> list[int]:
    needed = dict(cost.reads)
    needed["accumulator"] = needed.get("value", 0) if cost.accumulate is None else cost.latency - cost.accumulate
    address_first = sorted(effects.reads, key=lambda read: read[1] != "address")
    stored = [register for register, role in effects.reads if role == "stored"]
    cells = []
    for register, role in address_first:
        beat = beats * stored.index(register) // len(stored) if role == "stored" else 0  # one after the other
        if register < REGISTERS:
            cells += [register, needed.get(role, 0) + beat]
    return cells


def _writes(effects: Effects, cost: Cost, beats: int) -> list[int]:
    writes = [write for write in effects.writes if write.register < REGISTERS]
    results = [write.register for write in writes if write.role == "result"]
    cells = []
    for arrived, register in enumerate(results, 1):
        beat = -(-beats * arrived // len(results))  # a load fills its registers one after the other
        cells += [register, cost.latency + beat - 1]
    for write in writes:
        if write.role == "base":
            cells += [write.register, cost.writeback + cost.reads.get("address", 0)]
    return cells


def _uses(core: Core, cost: Cost, beats: int) -> list[int]:
    cells = []
    for group, busy in cost.uses.items():
        cells += [*_choice(core, group), busy + beats - 1]
    return cells


def _choice(core: Core, group: str) -> tuple[int, int]:
    """A group's first pipe, and the mask of its pipes from that one on."""
    pipes = set(core.pipes[group])
    first = min(pipes)
    return first, sum(1 << pipe - first for pipe in pipes)
