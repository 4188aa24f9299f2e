"""What the addresses of some iterations show: which loads wait for which stores, and which accesses are split."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from simulator.native.structs import lay_out
from simulator.timing.bounds.chain import Forwarding
from simulator.timing.bounds.probe import probe_of
from simulator.timing.cores.core import Core
from simulator.timing.memory.store_queue import NO_STORE, StoreQueue
from simulator.timing.memory.system import MemorySystem
from simulator.timing.ops import LOADS, STORES

_APART = 1 << 16  # Each store is queued as if it were this many cycles after the last, so a wait tells which it is for.


class Step(NamedTuple):
    """One execution of an instruction."""

    pc: int
    word: int
    addresses: Sequence[int] = ()  # of its data


def forwardings(
    core: Core, earlier: Sequence[Step], body: Sequence[Step], foreign: Collection[int]
) -> list[Forwarding]:
    """Within a body that ran after some `earlier` steps. Those stand for the body's own last lap."""
    steps, start = [*earlier, *body], len(earlier)
    before: dict[int, list[int]] = defaultdict(list)
    within: dict[int, list[int]] = defaultdict(list)
    for position, step in enumerate(steps):
        (before if position < start else within)[step.pc].append(position - start)
    stand_ins = {
        old: new for pc, olds in before.items() for old, new in zip(olds[::-1], within[pc][::-1], strict=False)
    }
    found = []
    for store, load, delay in _waits(core, steps):
        source = store - start if store >= start else stand_ins.get(store - start)
        if load >= start and source is not None and source not in foreign and load - start not in foreign:
            found.append(Forwarding(source, load - start, delay, laps=int(store < start)))
    return found


def split_accesses(core: Core, steps: Sequence[Step]) -> list[Step]:
    """Those that cross a boundary because they are not aligned."""
    memory, probe = MemorySystem(core), probe_of(core)
    return [
        step
        for step in steps
        if (op := probe.op(step.word)).access in (LOADS, STORES) and op.addresses == 1
        if any(memory.is_split(address, op.access_size, op.access == LOADS) for address in step.addresses)
    ]


def _waits(core: Core, steps: Sequence[Step]) -> Iterator[tuple[int, int, int]]:
    """A store's position, that of a load of its bytes, and the cycles from the one to the other."""
    memory, probe = MemorySystem(core), probe_of(core)
    queue = lay_out(memory.stores)
    for position, step in enumerate(steps if memory.forward else ()):
        op = probe.op(step.word)
        for address in step.addresses:
            if op.access == STORES:
                queue.add(address, op.access_size, position * _APART + memory.forward)
            elif op.access == LOADS:
                for ready in _each_wait(queue, address, op.access_size):
                    yield ready // _APART, position, ready % _APART


def _each_wait(queue: StoreQueue, address: int, size: int) -> list[int]:
    """The queue answers with the latest store, so that is hidden to get the one before."""
    waits, hidden = [], []
    words = range(address >> 3, (address + size + 7) >> 3)
    while (ready := queue.ready(address, size, -1)) >= 0:
        waits.append(ready)
        for entry in (entry for word in words for entry in queue.stores_to(word)):
            if entry.ready // _APART == ready // _APART:
                hidden.append((entry, entry.ready))
                entry.ready = NO_STORE
    for entry, ready in hidden:
        entry.ready = ready
    return waits
