"""A run's hottest loop, for far less than its whole profile costs."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from optab.profiling.analysis.flow import Flow
from optab.profiling.analysis.limits import LoopLimits
from optab.profiling.analysis.loops import Nest, find_loops
from optab.profiling.recording import Recording


class HotLoop(NamedTuple):
    """Plain figures, which can be pickled."""

    head: int  # The address at which an iteration starts.
    iterations: int
    cycles: int  # Of all its iterations.
    cycles_per_iteration: float
    bounds: dict[str, float]
    limit: str


def hottest_loop(recording: Recording) -> HotLoop | None:
    """The one with the most cycles outside its inner loops. None if no loop ran, or there is no core."""
    if recording.core is None:
        return None
    image, accounts = recording.image, recording.accounts()
    words = recording.words_at(accounts)
    flow = Flow(image, recording.entry, {pc: account.executed for pc, account in accounts.items()}, words)

    def cycles(nest: Nest) -> int:
        return sum(sum(accounts[pc].breakdown.values()) for pc in nest.addresses)

    nests = _with_inner([nest for nest in find_loops(flow) if not image.is_runtime(nest.head)])
    nest = max(nests, key=lambda nest: cycles(nest) - sum(map(cycles, nest.inner)), default=None)
    if nest is None:
        return None
    limits, spent = LoopLimits(recording.core, flow, accounts, words, recording.timeline).of(nest), cycles(nest)
    return HotLoop(nest.head, nest.iterations, spent, spent / nest.iterations, limits.bounds._asdict(), limits.limit)


def _with_inner(nests: Sequence[Nest]) -> Iterator[Nest]:
    for nest in nests:
        yield nest
        yield from _with_inner(nest.inner)
