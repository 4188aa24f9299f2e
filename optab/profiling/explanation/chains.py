"""Which register an instruction waits for and who writes it, from watching it in its steady state."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from simulator.timing.observe.observer import Observed
from simulator.timing.observe.timeline import Timeline

_WATCHED = 200  # instructions


class Dependence(NamedTuple):
    """Where what is waited for is no register but a store's data, `register` and `producer` are None."""

    register: int | None
    producer: int | None
    always: bool  # whether every wait that was seen was for this
    carried: bool  # whether the producer needs, in turn, an earlier result of the instruction that waits


def awaited_link(timeline: Timeline, pc: int) -> Dependence | None:
    """None if the instruction was not seen to wait for an operand."""
    observed = timeline.around(pc, _WATCHED)
    waits = [(each, cycles) for each in observed if each.pc == pc and (cycles := _operand_cycles(each))]
    cycles_by_input: Counter[tuple[int, int] | None] = Counter()
    for each, cycles in waits:
        cycles_by_input[(each.awaited.register, each.awaited.pc) if each.awaited else None] += cycles
    if not waits:
        return None
    commonest, always = cycles_by_input.most_common(1)[0][0], len(cycles_by_input) == 1
    if commonest is None:
        return Dependence(None, None, always, False) if any(each.awaits_store for each, _ in waits) else None
    last = [each.awaited for each, _ in waits if each.awaited and each.awaited.pc == commonest[1]][-1]
    return Dependence(*commonest, always, _depends_on(observed, last.index, last.pc, pc))


def _operand_cycles(observed: Observed) -> int:
    return sum(stall.cycles for stall in observed.stalls if stall.cause == "operand")


def _depends_on(observed: Sequence[Observed], index: int, producer: int, pc: int) -> bool:
    """Whether the execution of `producer` with this index is one of `pc`, or needs the result of one."""
    needed, addresses = {index}, {producer}
    for each in reversed(observed):
        if each.index in needed:
            needed.update(source.index for source in each.inputs)
            addresses.update(source.pc for source in each.inputs)
    return pc in addresses
