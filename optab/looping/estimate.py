"""A body's cycles on one core, with its bounds and the profile of its steady state."""

from collections.abc import Mapping
from typing import NamedTuple

from common.image import BASE_ADDRESS, Image
from optab.looping.assumptions import assumptions
from optab.looping.bodies import Body
from optab.looping.pipe_use import pipe_use
from optab.looping.steady import Steady, steady_states
from optab.looping.survey import survey
from optab.profiling.analyse import analyse
from optab.profiling.profile import Profile
from optab.profiling.recording import Recording
from optab.profiling.text.places import Places
from simulator.timing.bounds.loop import Bounds, body_bounds
from simulator.timing.cores import Core

LONGEST_PROFILED = 8000  # A profile reads each word's effects many times, and not many more than these are kept.


class TimedInstruction(NamedTuple):
    """Its figures are an iteration's."""

    text: str
    cycles: float  # that were charged to it
    latency: int | None  # until its last result, if it has any
    chain: float | None  # its part of the longest chain's cycles, if it is in that
    pipes: Mapping[str, float]  # the cycles for which it keeps each busy


class Estimate(NamedTuple):
    core: Core
    body: Body
    cycles: float  # of an iteration
    bounds: Bounds
    limit: str
    instructions: list[TimedInstruction]
    notes: list[str]
    profile: Profile | None  # for the findings and the diagram


class _Limits(NamedTuple):
    bounds: Bounds
    limit: str
    links: list[tuple[int, float]]  # the chain's addresses, each with the cycles from the one before


def estimate(core: Core, body: Body) -> Estimate:
    """Where a loop has several steady states, of the median one."""
    traits = survey(core, body)
    states = sorted(steady_states(core, body, traits), key=lambda state: state.cycles)
    steady = states[len(states) // 2]
    words = {each.address: each.word for each in body.instructions}
    image = Image((), b"", BASE_ADDRESS, lines={each.address: each.source for each in body.instructions})
    path = list(words)
    places = Places(image, path, path[0])
    notes = list(assumptions(core, body, traits, states, places))
    if len(path) <= LONGEST_PROFILED:
        recording = Recording(image, core, path[0], lambda: steady.accounts, words, steady.timeline, path)
        profile = analyse(steady.totals, recording)
        bounds, limit, links = _profiled_limits(profile)
    else:
        profile, (bounds, limit, links) = None, _plain_limits(core, body, steady)
        notes.append(f"A body of over {LONGEST_PROFILED:,} instructions gets no findings and no diagram.")
    parts = {links[at - 1][0]: cycles for at, (_, cycles) in enumerate(links)}
    instructions = [
        TimedInstruction(
            text=places.instruction(address, word),
            cycles=sum(steady.accounts[address].breakdown.values()) / steady.iterations,
            latency=traits[word].latency,
            chain=parts.get(address),
            pipes=pipes,
        )
        for (address, word), pipes in zip(words.items(), pipe_use(core, body.words), strict=True)
    ]
    cycles = max(steady.cycles, *bounds)  # A rounded mean may fall just short.
    return Estimate(core, body, cycles, bounds, limit, instructions, notes, profile)


def _profiled_limits(profile: Profile) -> _Limits:
    """Of equal chains, this is the one that the findings name."""
    limits = profile.loops[0].limits
    assert limits
    return _Limits(limits.bounds, limits.limit, [(link.address, link.cycles) for link in limits.chain])


def _plain_limits(core: Core, body: Body, steady: Steady) -> _Limits:
    bounds, chain, _ = body_bounds(core, body.words)
    links = [(body.instructions[link.position].address, link.delay / chain.laps) for link in chain.links]
    bounds = Bounds(*(min(bound, steady.cycles) for bound in bounds))  # Its last instruction may fuse with its first.
    return _Limits(bounds, bounds.limit(steady.cycles, steady.totals.breakdown), links)
