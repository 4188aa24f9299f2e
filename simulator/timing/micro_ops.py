"""How an out-of-order core splits an instruction."""

from collections.abc import Iterable

from simulator.cores.core import Core, Cost


def micro_ops(core: Core, cost: Cost, beats: int, writes_back: bool) -> list[tuple[int, int, int]]:
    """Each one's mask of pipes that would do, busy cycles, and count by issue queue. A base's update comes first."""
    assert core.out_of_order
    uses = [(core.out_of_order.writeback, 1)] * writes_back + list(cost.uses.items()) * beats
    return [(_mask(core.pipes[group]), busy, _queue(core, group)) for group, busy in uses]


def dispatch_slots(core: Core, cost: Cost, operations: int) -> int:
    assert core.out_of_order
    return max(cost.dispatch, -(-operations // core.out_of_order.micro_ops))


def _mask(pipes: Iterable[int]) -> int:
    return sum(1 << pipe for pipe in set(pipes))


def _queue(core: Core, group: str) -> int:
    """A one in the byte of the first queue that feeds all these pipes, or 0 if none does."""
    assert core.out_of_order
    for queue, fed in enumerate(core.out_of_order.queues):
        if set(core.pipes[group]) <= set(core.pipes[fed]):
            return 1 << 8 * queue
    return 0
