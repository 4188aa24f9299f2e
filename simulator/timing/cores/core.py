"""A core's figures, as checked values. `docs/core-files.md` describes each one."""

from collections.abc import Mapping
from typing import Any, NamedTuple

UNNAMED_PRODUCT = 0x000F_0000  # a MIDR_EL1 with implementer 0, which is kept for software
MAX_PIPES = 60  # a choice of pipes is a mask in one 64-bit word
MAX_QUEUES, QUEUE_BITS = 10, 6  # their counts share a word too


class Cost(NamedTuple):
    """What one instruction costs."""

    latency: int
    uses: Mapping[str, int]  # pipe or group of pipes -> cycles for which one of them is busy
    reads: Mapping[str, int]  # operand role -> the cycle it is needed in, counted from issue
    accumulate: int | None = None
    writeback: int = 1
    bytes_per_cycle: int | None = None
    slot: str = "any"
    early: bool = False
    chain: str = ""  # if set, `accumulate` holds only after an instruction with the same name here
    reenters: int = 0  # cycles after issue at which it enters a second pipe, or 0
    yields: bool = False  # whether it cannot issue in such a cycle
    dispatch: int = 1


class TimingClass(NamedTuple):
    cost: Cost
    overrides: tuple[tuple[frozenset[str], Mapping[str, Any]], ...]  # (traits, fields of Cost); later ones win


class Cache(NamedTuple):
    sets: int
    ways: int
    miss: int


class Branches(NamedTuple):
    mispredict: int
    taken_interval: int
    history: int
    counters: int
    targets: int
    returns: int


class MemoryFigures(NamedTuple):
    misses: int = 1  # lines that can be on their way at once
    streams: int = 0
    distance: int = 0  # lines that the prefetcher keeps ahead of a stream
    stride: int = 1  # the longest that it detects, in lines
    forward: int = 0  # cycles from a store's issue until a load of its bytes can issue
    load_boundary: int = 4096
    store_boundary: int = 4096
    unaligned: int = 0  # latency that a load gains by crossing a boundary


class OutOfOrder(NamedTuple):
    window: int
    micro_ops: int  # that share a dispatch slot
    writeback: str  # the pipes that update a base register
    queues: Mapping[int, int]  # a pipe's number -> micro-ops that can wait for it


class Core(NamedTuple):
    name: str
    description: str
    source: str
    midr: int
    features: frozenset[str]
    width: int
    pipes: Mapping[str, tuple[int, ...]]  # pipe or group of pipes -> their numbers
    classes: Mapping[str, TimingClass]
    branches: Branches
    line: int
    caches: Mapping[str, Cache]  # a subset of l1i, l1d, l2, l3
    memory: MemoryFigures
    out_of_order: OutOfOrder | None

    def cost(self, timing: str, traits: frozenset[str]) -> Cost:
        """The cost of an instruction of this timing class that has these traits."""
        cost, overrides = self.classes[timing]
        for wanted, fields in overrides:
            if wanted <= traits:
                cost = cost._replace(**fields)
        return cost
