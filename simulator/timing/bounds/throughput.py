"""The cycles that some instructions need of a core's pipes and of its width, in whatever order they run."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from simulator.timing.bounds.probe import probe_of
from simulator.timing.cores.core import Core
from simulator.timing.ops import Op

_MOST_UNIONS = 1 << 10  # of groups. A core file could make them countless, and any of them gives a true bound.


class Work(NamedTuple):
    word: int
    times: float = 1  # in an iteration
    fused: bool = False  # as the second of a pair, which needs no pipe


class PipeLoad(NamedTuple):
    name: str  # of a pipe or a group, or of several with "+" between
    pipes: int  # a mask
    cycles: float  # for which each is busy with what no other pipe can do


def pipe_loads(core: Core, work: Sequence[Work]) -> list[PipeLoad]:
    """Each group that is asked for, the busiest first. Overlapping groups come together too, if that is busier."""
    probe = probe_of(core)
    asked: dict[int, float] = defaultdict(float)
    for word, times, fused in work:
        for pipes, busy in () if fused or not times else demands(probe.op(word)):
            asked[pipes] += busy * times

    def load(group: int) -> float:
        return sum(cycles for pipes, cycles in asked.items() if not pipes & ~group) / group.bit_count()

    groups = sorted(asked, key=lambda group: (-load(group), -group.bit_count()))
    union = max(sorted(_unions(asked), key=int.bit_count), key=load, default=0)
    if union and load(union) > load(groups[0]):
        groups.insert(0, union)
    return [PipeLoad(_name(core, group, asked), group, load(group)) for group in groups]


def demands(op: Op) -> Iterator[tuple[int, int]]:
    """For each micro-op, a mask of the pipes that would do and the cycles for which it keeps one busy."""
    for micro_op in (op.base_update, *op.micro_ops):
        if micro_op.busy:
            yield micro_op.choices << micro_op.first_pipe, micro_op.busy


def width_cycles(core: Core, work: Sequence[Work]) -> float:
    """In order, an op that must lead its cycle shares it with no other such op, and has its earlier beats to itself."""
    probe = probe_of(core)
    slots = led = 0.0
    for word, times, fused in work:
        op = probe.op(word)
        if core.out_of_order:
            slots += times * (core.out_of_order.pair_slots - 1 if fused else op.slots)
        elif op.leads and not fused:
            slots += times * (core.width * (op.beats - 1) + (core.width if op.alone else op.slots))
            led += times * op.beats
        else:
            slots += times * op.slots
    return max(slots / core.width, led)


def _unions(groups: Collection[int]) -> set[int]:
    """Groups that share no pipe are never busier together than the busier is alone."""
    unions = set(groups)
    waiting = list(unions)
    while waiting and len(unions) < _MOST_UNIONS:
        union = waiting.pop()
        wider = {union | group for group in groups if union & group} - unions
        unions |= wider
        waiting += wider
    return unions


def _name(core: Core, group: int, asked: Collection[int]) -> str:
    names = {sum(1 << pipe for pipe in set(pipes)): name for name, pipes in reversed(list(core.pipes.items()))}
    parts = [pipes for pipes in asked if not pipes & ~group]
    widest = [part for part in parts if not any(part != other and not part & ~other for other in parts)]
    return names.get(group) or "+".join(names[part] for part in sorted(widest))
