"""The instructions of a loop's iterations, in the order in which they run."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from typing import NamedTuple

from isa.effects import effects
from optab.profiling.analysis.flow import Flow
from optab.profiling.analysis.graphs import search
from optab.profiling.analysis.loops import Nest, times_entered
from simulator.timing.bounds.accesses import Step
from simulator.timing.observe.replay import Executed
from simulator.timing.observe.timeline import Timeline
from simulator.timing.ops import STORES

_MOST_ITERATIONS, _LEAST_ITERATIONS = 48, 6
_WANTED_STEPS = 600
_ELSEWHERE = 4  # A sample is read for this many times the loop's own instructions, since others come between.


class Stretch(NamedTuple):
    """Whole iterations, which are taken to repeat."""

    steps: list[Step]
    foreign: set[int]  # The positions of those that are in no chain: a callee's, or ones that may not run.
    earlier: list[Step]  # What ran before them, if their addresses are known.


def usual_iteration(flow: Flow, nest: Nest, words: Mapping[int, int]) -> Stretch:
    """From the flow alone. A chain can be trusted only through what runs every time, and not past a call."""
    order = search(nest.head, flow.successors, set(nest.addresses))[::-1]
    inner = {pc for each in nest.inner for pc in each.addresses}
    # The last iteration of a run may leave early.
    least = nest.iterations - min(times_entered(flow, nest), nest.iterations // 2)
    foreign = {at for at, pc in enumerate(order) if nest.makes_calls or pc in inner or flow.counts[pc] < least}
    return Stretch([Step(pc, words[pc]) for pc in order], foreign, [])


def sampled_iterations(timeline: Timeline, nest: Nest, length: float, words: Mapping[int, int]) -> Stretch | None:
    """Of an innermost loop with about `length` instructions in an iteration. None if no sample has two."""
    wanted = max(min(int(_WANTED_STEPS / length), _MOST_ITERATIONS), _LEAST_ITERATIONS)
    path = timeline.path(nest.head, wanted + 1, _ELSEWHERE * max(int(wanted * length), _WANTED_STEPS))
    iterations = list(_iterations(path, nest, words))
    if len(iterations) < 2:
        return None
    kept = len(iterations) - max(len(iterations) // 3, 1)
    lead = len(iterations) - kept + kept % _period(iterations, kept)
    steps = list(chain.from_iterable(iterations[lead:]))
    foreign = {at for at, step in enumerate(steps) if step.pc not in nest.addresses}
    return Stretch(steps, foreign, list(chain.from_iterable(iterations[:lead])))


def _period(iterations: Sequence[Sequence[Step]], longest: int) -> int:
    """After how many iterations their paths repeat; 1 if they do not."""
    paths = [[step.pc for step in steps] for steps in iterations]
    return next((period for period in range(1, longest + 1) if paths[period:] == paths[:-period]), 1)


def _iterations(path: Iterator[Executed], nest: Nest, words: Mapping[int, int]) -> Iterator[list[Step]]:
    """With their callees. Of what runs between two runs of the loop, only the stores are kept."""
    steps: list[Step] = []
    depth = 0
    for executed in path:
        pc = executed.op.pc
        if pc == nest.head and steps:
            yield steps
            steps, depth = [], 0
        is_inside = depth > 0 or pc in nest.addresses
        if not (is_inside or executed.op.access == STORES):
            continue
        if (does := effects(words.get(pc, 0))) is None:  # The guest has since rewritten it.
            return
        steps.append(Step(pc, words[pc], executed.addresses))
        if does.branch:
            depth += does.branch.call - does.branch.returns
