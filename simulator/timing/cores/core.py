"""A core's figures, as checked values. `docs/core-files.md` describes each one."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

UNNAMED_PRODUCT = 0x000F_0000  # a MIDR_EL1 with implementer 0, which is kept for software
MAX_PIPES = 60  # a choice of pipes is a mask in one 64-bit word
MAX_QUEUES, QUEUE_BITS = 10, 6  # their counts share a word too
MAX_LIMITS, MAX_LIMIT = 10, 31  # and so do the dispatch limits, each with a bit to spare


class Cost(NamedTuple):
    """What one instruction costs."""

    latency: int
    uses: Mapping[str, int]  # pipe or group of pipes -> cycles for which one of them is busy
    reads: Mapping[str, int]  # operand role -> the cycle it is needed in, counted from issue
    accumulate: int | None = None
    writeback: int = 1
    writeback_value: int | None = None  # the same for any use but as an address, if that is later
    chase: int = 0  # cycles by which a base register can have a load's result sooner than `reads` says
    bytes_per_cycle: int | None = None  # 0 too means one beat
    slot: str = "any"
    early: bool = False
    chain: str = ""  # if set, `accumulate` holds only after an instruction with the same name here
    reenters: int = 0  # cycles after issue at which it enters a second pipe, or 0
    yields: bool = False  # whether it cannot issue in such a cycle
    yields_every_beat: bool = False  # whether that goes for an access's later beats too
    dispatch: int = 1
    starts_pair: str = ""  # it fuses with a next instruction that needs its result and has this as `ends_pair`
    ends_pair: str = ""
    region: str = ""  # a vector value takes a cycle more from one forwarding region to another
    renames: int = 1  # rename registers for each result


class TimingClass(NamedTuple):
    cost: Cost
    overrides: tuple[tuple[frozenset[str], Mapping[str, Any]], ...]  # (traits, fields of Cost); later ones win

    def variants(self) -> list[Cost]:
        """Between them, these have every value that any field can take."""
        return [self.cost, *(self.cost._replace(**fields) for _, fields in self.overrides)]


class Cache(NamedTuple):
    sets: int
    ways: int
    miss: int
    bandwidth: int = 0  # bytes a cycle with which its misses are filled; 0 for no limit


class Tlb(NamedTuple):
    entries: int
    ways: int
    miss: int


class Branches(NamedTuple):
    mispredict: int
    taken_interval: int
    history: int
    counters: int
    targets: int
    returns: int
    indirect_interval: int = 0  # in place of `taken_interval`, if longer, before a branch to a register but `ret`
    near_targets: int = 0  # taken branches that the quickest target buffer holds; 0 for all
    far_interval: int = 0  # in place of `taken_interval`, if longer, before any other
    run_ahead: int = 0  # cycles by which fetch can get ahead of dispatch, and so hide those intervals
    ends_group: bool = True  # whether a taken branch is the last instruction to be dispatched in its cycle


class MemoryFigures(NamedTuple):
    misses: int = 1  # lines that can be on their way at once
    streams: int = 0
    distance: int = 0  # lines that the prefetcher keeps ahead of a stream
    stride: int = 1  # the longest that it detects, in lines
    forward: int = 0  # cycles from a store's issue until a load of its bytes can issue
    forward_failed: int = 0  # the same, if longer, for a load that takes only a part of its bytes from the store
    load_boundary: int = 4096
    store_boundary: int = 4096
    unaligned: int = 0  # latency that a load gains by crossing a boundary
    split_beats: int = 1  # in order, how many beats of a split access each take a cycle more


class Queue(NamedTuple):
    pipes: tuple[int, ...]
    size: int  # micro-ops


class InFlight(NamedTuple):
    """The most of each that can lie between dispatch and retirement; 0 for no limit but the window."""

    general: int = 0  # results in general registers
    vector: int = 0
    loads: int = 0
    stores: int = 0


class OutOfOrder(NamedTuple):
    window: int
    micro_ops: int  # that share a dispatch slot
    writeback: str  # the pipes that update a base register
    queues: Mapping[str, int]  # group -> micro-ops that can wait for each of its pipes
    shared_queues: Mapping[str, int]  # group -> micro-ops that can wait for its pipes together
    dispatch_limits: Mapping[str, int]  # group -> micro-ops that its pipes can be sent in one cycle
    in_flight: InFlight
    queue_hold: int = 0  # cycles after a micro-op starts until its place in the queue is free
    window_hold: int = 0  # the same, after an instruction retires, for its place in the window and all `in_flight`
    pair_slots: int = 2  # of the width, that a fused pair takes
    address_pipes: Sequence[str] = ()  # groups; an access's micro-ops there wait only for its address
    load_lag: int = 0  # cycles from those of a load until its others can start
    wide_pairs: Sequence[str] = ()  # groups of two pipes, which a micro-op with the trait `wide` takes together

    def partners(self, pipes: Mapping[str, tuple[int, ...]]) -> dict[int, int]:
        """The other pipe of each pair. A group of another size makes none, as a file may change its base's groups."""
        pairs = [pair for group in self.wide_pairs if len(pair := sorted({*pipes[group]})) == 2]
        return {pipe: partner for pair in pairs for pipe, partner in (pair, pair[::-1])}

    def every_queue(self, pipes: Mapping[str, tuple[int, ...]]) -> list[Queue]:
        """A pipe that shares a queue has none of its own. Of two sizes for one pipe, the later holds."""
        shared = [Queue(pipes[group], size) for group, size in self.shared_queues.items()]
        own = {pipe: size for group, size in self.queues.items() for pipe in pipes[group]}
        sharing = {pipe for queue in shared for pipe in queue.pipes}
        return [Queue((pipe,), size) for pipe, size in own.items() if pipe not in sharing] + shared


class Validation(NamedTuple):
    """How a core compares with measurements of whole routines. Errors are in percent."""

    routines: int
    mean_error: float
    worst_error: float


class Core(NamedTuple):
    name: str
    description: str
    source: str
    validation: Validation | None
    midr: int
    features: frozenset[str]
    width: int
    pipes: Mapping[str, tuple[int, ...]]  # pipe or group of pipes -> their numbers
    classes: Mapping[str, TimingClass]
    branches: Branches
    line: int
    caches: Mapping[str, Cache]  # a subset of l1i, l1d, l2, l3
    page: int
    tlbs: Mapping[str, Tlb]  # a subset of l1, l2
    memory: MemoryFigures
    counter_waits: bool  # whether a read of the cycle counter includes the results that are still under way
    out_of_order: OutOfOrder | None
    vector_bits: int

    def cost(self, timing: str, traits: frozenset[str]) -> Cost:
        """The cost of an instruction of this timing class that has these traits."""
        cost, overrides = self.classes[timing]
        for wanted, fields in overrides:
            if wanted <= traits:
                cost = cost._replace(**fields)
        return cost
