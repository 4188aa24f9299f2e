"""A profile: all that a renderer reads. Under `--core none` every breakdown is empty and every count of cycles is 0."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from os.path import basename
from typing import NamedTuple

from common.image import SourceLine
from isa.codec import text_or_inst
from optab.profiling.text.places import Places
from optab.profiling.text.wording import rounded
from simulator.timing.bounds.loop import Bounds
from simulator.timing.bounds.throughput import Work
from simulator.timing.observe.timeline import Timeline

_MOST_BOUNDED = 10  # loops
_LEAST_SHARES = 0.02, 0.1  # of the cycles, for a loop's bounds to be shown; and if it makes calls, which they leave out


@dataclass(frozen=True)
class Spent:
    breakdown: Mapping[str, int]  # Cycles by cause.

    @property
    def cycles(self) -> int:
        return sum(self.breakdown.values())

    @property
    def stall(self) -> str | None:
        """The cause other than `issue` that has the most cycles, if it has a tenth of them."""
        stalls = {cause: cycles for cause, cycles in self.breakdown.items() if cause != "issue"}
        worst = max(stalls, key=stalls.__getitem__, default=None)
        return worst if worst and 0 < self.cycles <= 10 * stalls[worst] else None


def total(parts: Iterable[Spent]) -> dict[str, int]:
    """The sum of the breakdowns."""
    breakdowns = [part.breakdown for part in parts]
    return {cause: sum([each[cause] for each in breakdowns]) for cause in (breakdowns[0] if breakdowns else ())}


@dataclass(frozen=True)
class Line(Spent):
    """One instruction that ran. `file` and `line` are those of its debug information, or else of its assembly."""

    address: int
    word: int
    file: str | None
    line: int | None
    assembly: str | None
    source: str | None  # The text of the line that a compiler made it from, if that could be read.
    function: str
    count: int

    @property
    def text(self) -> str:
        return text_or_inst(self.word) if self.assembly is None else self.assembly


@dataclass(frozen=True)
class ListingLine(Spent):
    """A row of the listing: a source line with the instructions that it made, or a word without a source."""

    addresses: tuple[int, ...]
    file: str | None
    function: str
    place: str  # The line's number, or else the address in hex.
    label: str  # Or "", also if it is the function's name.
    text: str  # Printable, and without labels or tabs.
    count: int
    expansion: str = ""  # Where a macro's expansion starts, the line that called it.
    depth: int = 0  # How many loops it is in.
    compiled_from: SourceLine | None = None  # With printable text.


@dataclass(frozen=True)
class CompiledLine(Spent):
    """A line of C or another compiled language, with all the instructions that were made from it."""

    file: str
    line: int
    text: str  # Printable, and empty if the file could not be read.
    addresses: tuple[int, ...]
    instructions: int

    @property
    def place(self) -> str:
        return f"{basename(self.file)}:{self.line}"


@dataclass(frozen=True)
class Function(Spent):
    """Its own instructions, without those of the functions that it calls."""

    name: str
    instructions: int
    calls: int  # How often its first instruction was reached other than by a loop.
    addresses: tuple[int, ...]
    inclusive_cycles: int  # With its share of its callees'.
    inclusive_instructions: int


@dataclass(frozen=True)
class Call:
    """A row of the call tree: a function as it was called by the nearest row above that is less deep."""

    name: str
    depth: int
    calls: int
    cycles: int  # With its callees'.
    instructions: int
    own: int  # The part of its cycles, or without a core of its instructions, that is not its callees'.
    recursive: bool


class ChainLink(NamedTuple):
    """An instruction of a loop's longest chain. It needs the link before it, and the first needs the last."""

    address: int
    register: int | None  # None if it loads what that link stored.
    times: float  # How often an iteration takes this link, which is under 1 if the chain spans several.
    cycles: float  # That those take together.


class Limits(NamedTuple):
    """What holds a loop back. All figures are an iteration's."""

    bounds: Bounds
    limit: str  # One of the bounds, or "memory", "branches" or "schedule".
    steady: Bounds  # Those of a run of the loop that is too long to overlap the code around it.
    chain: tuple[ChainLink, ...]  # Empty if it has none, or those of its inner loops are longer.
    busiest: str  # The name of the pipes, or "" if it uses none.
    trips: float  # The iterations from entering the loop to leaving it.
    data_chain: float  # The longest that is not just a counter's or a pointer's, and so survives unrolling.
    counting: frozenset[int]  # The instructions that step and test the counters and pointers, and repeat the loop.
    work: tuple[tuple[int, Work], ...]  # With each instruction's address, in their order.
    splits: Mapping[int, float]  # How often each unaligned access crosses a boundary, if that may matter.


@dataclass(frozen=True)
class Loop(Spent):
    """Its figures include its inner loops, but not the functions that it calls."""

    function: str
    place: str  # Such as "lines 12-16".
    head: int  # The address at which an iteration starts.
    addresses: frozenset[int]
    depth: int  # 1 for an outermost loop.
    iterations: int
    instructions: int
    makes_calls: bool
    is_innermost: bool
    measure_limits: Callable[[], Limits] | None = field(compare=False, repr=False)  # None without a core.

    @property
    def cycles_per_iteration(self) -> float:
        return self.cycles / self.iterations

    @property
    def limits(self) -> Limits | None:
        return self.measure_limits() if self.measure_limits else None

    @property
    def bounds(self) -> dict[str, float] | None:
        return self.limits.bounds._asdict() if self.limits else None

    @property
    def limit(self) -> str | None:
        return self.limits.limit if self.limits else None

    @property
    def headroom(self) -> str:
        """How far it is from its largest bound."""
        assert self.limits
        bounds, cycles = self.limits.bounds, self.cycles_per_iteration
        if bounds.binds(cycles):
            return "at the limit"
        times = cycles / max(bounds)
        return f"{times - 1:.0%} over {bounds.largest}" if times < 2 else f"{rounded(times)} times {bounds.largest}"

    @property
    def chain(self) -> tuple[int, ...]:
        """The addresses of the longest chain's instructions."""
        return tuple(link.address for link in self.limits.chain) if self.limits else ()


@dataclass(frozen=True)
class Finding:
    text: str  # One sentence, printable.
    hint: str  # What helps.
    cycles: int
    addresses: tuple[int, ...]  # The instructions that it is about.
    promise: float | None = None  # The cycles that the same work as an iteration's should take after the hint.


@dataclass(frozen=True)
class Totals:
    """The figures of a whole run."""

    instructions: int
    cycles: int | None
    breakdown: Mapping[str, int]
    caches: Mapping[str, Mapping[str, int]]
    mispredicts: int | None


@dataclass(frozen=True)
class Profile(Totals):
    core: str  # Printable.
    lines: tuple[Line, ...]  # In address order. Their cycles sum to `cycles`, unless only some functions are kept.
    all_lines: Mapping[int, Line]  # By address, whichever functions are kept.
    listing: tuple[ListingLine, ...]  # In address order; only the hot parts of a long one.
    functions: tuple[Function, ...]  # The most cycles first.
    loops: tuple[Loop, ...]  # The most cycles first, each followed by its inner loops.
    source_lines: tuple[CompiledLine, ...]  # The most cycles first.
    call_tree: tuple[Call, ...]  # Without calls that cost little, and empty if there is no call.
    findings: tuple[Finding, ...]
    notes: tuple[str, ...]
    places: Places = field(compare=False)
    timeline: Timeline | None = field(compare=False)
    measure_pipes: Callable[[], Mapping[str, float]] = field(compare=False)

    @cached_property
    def pipes(self) -> Mapping[str, float]:
        """For each pipe or group of pipes, the share of the run for which it was busy."""
        return self.measure_pipes()

    @cached_property
    def bounded_loops(self) -> tuple[Loop, ...]:
        """The innermost loops whose bounds a report shows, the most cycles first."""
        cycles = max(sum(line.cycles for line in self.lines), 1)
        loops = [
            each for each in self.loops if each.is_innermost and each.cycles / cycles >= _LEAST_SHARES[each.makes_calls]
        ]
        return tuple(sorted(loops, key=lambda loop: -loop.cycles)[:_MOST_BOUNDED])

    @cached_property
    def chained(self) -> frozenset[int]:
        """The addresses in those loops' longest chains."""
        return frozenset(pc for loop in self.bounded_loops for pc in loop.chain)

    def left_out(self, above: ListingLine | None, below: ListingLine | None) -> int:
        """How many of the user's instructions ran between two rows. None stands for an end of the listing."""
        start = bisect_right(self._own_addresses, above.addresses[-1]) if above else 0
        return (bisect_left(self._own_addresses, below.addresses[0]) if below else len(self._own_addresses)) - start

    @cached_property
    def _own_addresses(self) -> list[int]:
        return [line.address for line in self.lines if not self.places.is_built_in(line.address)]
