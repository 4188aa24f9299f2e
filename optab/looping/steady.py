"""Times a body again and again on a made-up trace, until the pipeline comes back to a state that it has been in."""

from array import array
from collections.abc import Iterator, Mapping
from itertools import chain, repeat
from typing import NamedTuple

from assembler.words import NOP, words_of
from common.image import BASE_ADDRESS, PAGE
from optab.looping.bodies import Body
from optab.looping.survey import WordTraits
from optab.profiling.profile import Totals
from simulator.timing.cores import Core
from simulator.timing.observe.timeline import Timeline
from simulator.timing.ops import STORES
from simulator.timing.timing import Account, Timing
from simulator.trace import header

# Every load reads one place and every store writes another, so all hit, none is split, and none waits for another.
_LOADED, _STORED = 0x1000_0000, 0x1000_0800
_LONGEST_SEGMENT = 256
_WORTH_COMPILING = 30_000  # instructions
_TRAINING = 4  # iterations, in which the caches fill and the predictor's counters settle
_COUNTERS = 1 << 17
_FIRST_STEP = 48  # instructions between two looks at the state, at least
_LOOKS = 2  # before the step grows
_GROWTH = (2, 3, 2, 5, 2, 7, 2, 3, 2, 2)  # so that a step is soon a multiple of any short period
_MOST_INSTRUCTIONS, _LEAST_ITERATIONS = 200_000, 8  # After both, an average must do.
_LEAST_MEASURED = 1000  # instructions, which are enough for a diagram and the findings
_PIECE = 1000  # entries. For more the model would keep a memo, which here costs more than it saves.
_ENTRIES = 4  # into a warm loop, each after one nop more
_LONGEST_REENTERED = 1000  # instructions
_NOPS = BASE_ADDRESS - 4 * _ENTRIES


class Steady(NamedTuple):
    """Some iterations in a steady state."""

    iterations: int
    is_exact: bool  # whether they are whole periods
    totals: Totals
    accounts: Mapping[int, Account]
    timeline: Timeline

    @property
    def cycles(self) -> float:
        """Of an iteration."""
        cycles = (self.totals.cycles or 0) / self.iterations
        return cycles if self.is_exact else round(cycles, 3)


def steady_states(core: Core, body: Body, traits: Mapping[int, WordTraits]) -> list[Steady]:
    """With cold caches, and then with warm ones after 0, 1, 2... other instructions.

    Micro-ops are steered by how full the queues are, so the way into a loop may decide which rhythm it falls into.
    """
    run = _Run(core, body, traits)
    states = [run.settle()]
    for nops in range(_ENTRIES) if len(body.instructions) <= _LONGEST_REENTERED else ():
        run.restart(nops)
        states.append(run.settle())
    return states


def _without_shared_counters(core: Core) -> Core:
    """Two branches may spoil one counter of the predictor, but only at some addresses, and a body has none yet."""
    return core._replace(branches=core.branches._replace(history=0, counters=core.branches.counters and _COUNTERS))


def _since(before: Mapping[str, int], after: Mapping[str, int]) -> dict[str, int]:
    return {name: count - before[name] for name, count in after.items()}


class _Run:
    def __init__(self, core: Core, body: Body, traits: Mapping[int, WordTraits]) -> None:
        self._addresses = [each.address for each in body.instructions]
        words = dict.fromkeys(range(_NOPS, BASE_ADDRESS, 4), *words_of(NOP))
        words.update(zip(self._addresses, body.words, strict=True))
        pages = {page: array("I", bytes(PAGE)) for page in {address & -PAGE for address in words}}
        for address, word in words.items():
            pages[address & -PAGE][address % PAGE // 4] = word
        self._timing = Timing(_without_shared_counters(core), words.__getitem__, page_at=pages.__getitem__)
        self._timing.keep_history()
        self._trace = array("Q", _entries(body, traits))
        self._iterations = self._instructions = 0

    def restart(self, nops: int) -> None:
        self._timing.restart()
        self._iterations = 0
        if nops:
            self._timing.consume(memoryview(array("Q", [header(_NOPS, nops)])))

    def settle(self) -> Steady:
        size = len(self._addresses)
        self._iterate(_TRAINING)
        period = self._find_period(-(-_FIRST_STEP // size), max(_MOST_INSTRUCTIONS // size, _LEAST_ITERATIONS))
        # A timeline looks past the middle of a run, so as much again follows.
        wanted = max(self._iterations, _LEAST_MEASURED // size)
        return self._measure(wanted + -wanted % (period or 1), is_exact=period is not None)

    def _iterate(self, count: int) -> None:
        self._iterations += count
        self._instructions += count * len(self._addresses)
        if self._instructions > _WORTH_COMPILING:
            self._timing.use_compiled_model()
        at_once = max(_PIECE // len(self._trace), 1)
        for part in filter(None, chain(repeat(at_once, count // at_once), [count % at_once])):
            self._timing.consume(memoryview(self._trace * part))

    def _find_period(self, step: int, most: int) -> int | None:
        """A number of iterations after which the state repeats, if it does within about `most`."""
        seen: dict[tuple[int, ...], int] = {}
        growth = iter(_GROWTH)
        while (state := self._timing.pipeline_state()) not in seen:
            if self._iterations > most:
                return None
            seen[state] = self._iterations
            step *= next(growth, 1) if len(seen) % _LOOKS == 0 else 1
            self._iterate(step)
        return self._iterations - seen[state]

    def _measure(self, iterations: int, is_exact: bool) -> Steady:
        timing = self._timing
        breakdown, accounts, caches, mispredicts = (
            timing.breakdown,
            timing.accounts(),
            timing.caches,
            timing.mispredicts,
        )
        self._iterate(iterations)
        breakdown, later = _since(breakdown, timing.breakdown), timing.accounts()
        totals = Totals(
            instructions=iterations * len(self._addresses),
            cycles=sum(breakdown.values()),
            breakdown=breakdown,
            caches={level: _since(caches[level], counts) for level, counts in timing.caches.items()},
            mispredicts=timing.mispredicts - mispredicts,
        )
        spent = {
            pc: Account(iterations, _since(accounts[pc].breakdown, later[pc].breakdown))
            for pc in sorted(self._addresses)
        }
        return Steady(iterations, is_exact, totals, spent, timing.timeline())


def _entries(body: Body, traits: Mapping[int, WordTraits]) -> Iterator[int]:
    """One iteration's. The header after a branch shows where it went."""
    count, data = 0, list[int]()
    for position, (address, word, _) in enumerate(body.instructions, 1):
        count += 1
        data += [_STORED if traits[word].access == STORES else _LOADED] * traits[word].addresses
        if traits[word].branches or count == _LONGEST_SEGMENT or position == len(body.instructions):
            yield header(address - 4 * (count - 1), count)
            yield from data
            count, data = 0, []
