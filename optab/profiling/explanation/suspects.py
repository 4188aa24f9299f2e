"""Picks the parts of a run that deserve a finding. No cycle is in two of them."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from optab.profiling.profile import Line, Loop

MOST_FINDINGS = 4
_ALONE = 0.08  # The share of the run at which one instruction's stalls are a finding.
LEAST_SHARE = 0.05  # And at which those of a loop's or a function's other instructions are.
_ISSUE_BOUND = 0.5  # of its own cycles
_LIMITS = {
    "cache": "memory",
    "mispredict": "branches",
    "frontend": "branches",
    "operand": "schedule",
    "unit": "schedule",
}

Scope = Loop | str | None  # An innermost loop, a function's code outside its loops, or the whole run.


class Suspect(NamedTuple):
    cause: str
    lines: list[Line]  # The worst first.
    scope: Scope

    @property
    def cycles(self) -> int:
        return sum(line.breakdown[self.cause] for line in self.lines)


def scopes_of(lines: Sequence[Line], loops: Sequence[Loop]) -> dict[int, Loop | str]:
    scopes: dict[int, Loop | str] = {line.address: line.function for line in lines}
    for loop in loops:  # An inner one comes after its outer one.
        scopes |= dict.fromkeys(loop.addresses, loop)
    return scopes


def suspects(lines: Sequence[Line], scopes: Mapping[int, Loop | str], cycles: int) -> list[Suspect]:
    """The most cycles first."""
    members = defaultdict(list)
    for line in lines:
        scope = scopes[line.address]
        members[(scope.head, scope.depth) if isinstance(scope, Loop) else scope].append(line)
    parts = [(scopes[own[0].address], own) for own in members.values()]
    found = list(_issue_bound(parts, lines, cycles))
    for cause in lines[0].breakdown if lines else ():
        found += _stalled(cause, parts, cycles) if cause != "issue" else ()
    found = [each for each in found if each.cycles >= LEAST_SHARE * cycles]
    return sorted(found, key=lambda each: -each.cycles)[:MOST_FINDINGS]


def loop_suspects(
    loop: Loop, lines: Mapping[int, Line], scopes: Mapping[int, Loop | str], losses: Mapping[str, float], cycles: int
) -> dict[str, list[Suspect]]:
    """Of a loop that is not at a bound, by what they show: its limit, and other losses that no bound hides."""
    own = [lines[pc] for pc in sorted(loop.addresses)]
    assert loop.limit
    found: dict[str, list[Suspect]] = {loop.limit: []}
    for each in suspects(own, scopes, cycles):
        limit = _LIMITS.get(each.cause)
        if limit and (limit == loop.limit or losses[limit] * loop.iterations >= LEAST_SHARE * cycles):
            found.setdefault(limit, []).append(each._replace(scope=loop))
    if not found[loop.limit]:
        causes = [cause for cause, limit in _LIMITS.items() if limit == loop.limit and loop.breakdown[cause]]
        cause = max(causes, key=loop.breakdown.__getitem__, default="issue")
        if loop.limit == "schedule" and 3 * loop.breakdown[cause] < losses["schedule"] * loop.iterations:
            cause = "issue"  # Nothing stalls, but cycles go half empty.
        found[loop.limit] = [Suspect(cause, own if cause == "issue" else _worst_first(own, cause), loop)]
    return found


def _issue_bound(parts: Sequence[tuple[Scope, list[Line]]], lines: Sequence[Line], cycles: int) -> Iterator[Suspect]:
    def bound(scope: Scope, own: Sequence[Line]) -> Iterator[Suspect]:
        suspect = Suspect("issue", list(own), scope)
        if suspect.cycles >= LEAST_SHARE * cycles and suspect.cycles >= _ISSUE_BOUND * sum(line.cycles for line in own):
            yield suspect

    yield from [suspect for part in parts for suspect in bound(*part)] or bound(None, lines)


def _stalled(cause: str, parts: Sequence[tuple[Scope, list[Line]]], cycles: int) -> Iterator[Suspect]:
    scattered = []
    for scope, own in parts:
        ranked = _worst_first(own, cause)
        alone = [line for line in ranked if line.breakdown[cause] >= _ALONE * cycles]
        if len(alone) > MOST_FINDINGS // 2:  # As in an unrolled loop, where one finding tells of them all.
            alone = [line for line in alone if line.breakdown[cause] >= cycles / MOST_FINDINGS]
        yield from (Suspect(cause, [line], scope) for line in alone)
        others = Suspect(cause, ranked[len(alone) :], scope)
        if others.cycles >= LEAST_SHARE * cycles:
            yield others
        else:
            scattered += others.lines
    yield Suspect(cause, _worst_first(scattered, cause), None)


def _worst_first(lines: Sequence[Line], cause: str) -> list[Line]:
    return sorted((line for line in lines if line.breakdown[cause]), key=lambda line: -line.breakdown[cause])
