"""How busy some instructions kept a core's pipes."""

from collections import Counter
from collections.abc import Iterable

from optab.profiling.profile import Line
from simulator.timing.cores import Core
from simulator.timing.observe.timeline import Timeline


def busy_shares(core: Core, timeline: Timeline, lines: Iterable[Line], cycles: int) -> dict[str, float]:
    """The share of `cycles` for each pipe or group that was asked for. A group includes the uses of its parts."""
    asked: Counter[str] = Counter()
    for line in lines:
        for use in timeline.pipe_uses(line.address):
            asked[use.name] += use.cycles * line.count
    shares = {}
    for name in asked if cycles else ():
        group = set(core.pipes[name])
        busy = sum(taken for part, taken in asked.items() if group.issuperset(core.pipes[part]))
        shares[name] = min(1.0, busy / (len(group) * cycles))  # The last use may outlast the run.
    return dict(sorted(shares.items(), key=lambda item: -item[1]))
