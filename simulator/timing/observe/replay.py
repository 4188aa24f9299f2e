"""Times one sample of a run again: quickly up to the wanted place, and from there on with an observer listening."""

from collections.abc import Container, Iterator
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from simulator.native.routines import CompiledMethod
from simulator.native.structs import copy, lay_out, view
from simulator.timing.accounts import Accounts
from simulator.timing.cores import Core
from simulator.timing.memo.memo import Memo
from simulator.timing.memory.system import MemorySystem
from simulator.timing.model import CoreParts, Model, empty_pipeline
from simulator.timing.observe.history import Piece, SampleRange
from simulator.timing.observe.observer import InOrderObserver, Observed, OutOfOrderObserver
from simulator.timing.ops import Op
from simulator.timing.pipeline.base import Pipeline
from simulator.timing.walk import Walk
from simulator.trace import Trace, address_in, addresses_in, count_in

_LEAD_IN = 128  # instructions observed before the wanted ones, to find the writers of their inputs


class TraceSegment(NamedTuple):
    piece: int
    position: int  # of its header
    end: int
    addresses: range


class Executed(NamedTuple):
    op: Op
    trace: Trace
    position: int  # of its first data address, if it has any

    @property
    def addresses(self) -> tuple[int, ...]:
        """Of its data. A gather or a scatter has one for each active lane."""
        entries = (self.trace.entries[self.position + lane] for lane in range(self.op.addresses))
        return tuple(filter(None, map(address_in, entries)))


class Replay:
    def __init__(self, core: Core, excerpt: SampleRange, accounts: int, routine: CompiledMethod | None) -> None:
        self._core = core
        self._sample, self._start, self._end = excerpt
        self._accounts = accounts
        self._routine = routine

    @property
    def first_cycle(self) -> int:
        return 0 if self._sample.pieces[self._start].restarts else self._sample.pipeline.clock.cycle

    @cached_property
    def segments(self) -> list[TraceSegment]:
        pieces = self._sample.pieces
        return [segment for number in range(self._start, self._end) for segment in _segments(pieces[number], number)]

    def may_have(self, pc: int) -> bool:
        return any(pc in addresses for addresses in self._headers)

    def may_enter(self, targets: Container[int]) -> bool:
        return any(addresses.start in targets for addresses in self._headers)

    @cached_property
    def _headers(self) -> list[range]:
        """Far quicker than finding the segments. It takes a data address with a tag in its top bits for a header."""
        pieces = self._sample.pieces[self._start : self._end]
        entries = set[int]().union(*(piece.trace.entries.cells() for piece in pieces))
        return [addresses_in(entry) for entry in entries if count_in(entry)]

    def observe(self, first: int, skipped: int, count: int) -> list[Observed]:
        """Watches `count` instructions, from one that is `skipped` instructions into a segment."""
        while first and skipped < _LEAD_IN:
            first -= 1
            skipped += len(self.segments[first].addresses)
        observer = (OutOfOrderObserver if self._core.out_of_order else InOrderObserver)(self._core)
        model = Model(self._parts_before(self.segments[first]), observer)
        # One more shows a branch's outcome.
        for op, trace, position in islice(self.instructions(first), skipped + count + 1):
            model.pipeline.enter_segment(op.pc)
            model.pipeline.enter(op, op.addresses and model.walk.questions.data_address(op, trace, position))
        return observer.seen[skipped : skipped + count]

    def segment_at(self, cycle: int) -> int | None:
        """The segment that takes the clock past a cycle."""
        if not self.segments:
            return None
        model = Model(self._parts_before(self.segments[0]))
        for number, segment in enumerate(self.segments):
            model = self._time(model, self._sample.pieces[segment.piece], segment.position, segment.end)
            if model.pipeline.clock.cycle > cycle:
                return number
        return None

    def _parts_before(self, segment: TraceSegment) -> CoreParts:
        sample = self._sample
        kept = copy(sample.pipeline), view(MemorySystem, sample.memory.thawed()), copy(sample.predictor)
        new = lay_out(Accounts(self._accounts)), lay_out(Memo()), lay_out(Walk())
        model = Model(CoreParts(*kept, sample.pieces[0].code, *new))
        for number, piece in enumerate(sample.pieces[: segment.piece + 1]):
            if piece.restarts:
                model.restart(self._empty_pipeline)
            end = segment.position if number == segment.piece else len(piece.trace.entries)
            model = self._time(model, piece, 0, end)
        return model.parts

    def _time(self, model: Model, piece: Piece, start: int, end: int) -> Model:
        """Returns a model that has the piece's code."""
        if model.parts.code is not piece.code:
            model = Model(model.parts._replace(code=piece.code))
        model.start_at(start)
        model.run(piece.trace, end, self._routine)
        return model

    def instructions(self, first: int) -> Iterator[Executed]:
        """From a segment on."""
        for piece, position, _, addresses in islice(self.segments, first, None):
            trace, code, _ = self._sample.pieces[piece]
            for pc in addresses:
                op = code.ops[code.find(pc)]
                yield Executed(op, trace, position + 1)
                position += op.addresses

    @cached_property
    def _empty_pipeline(self) -> Pipeline:
        return empty_pipeline(self._core)


def _segments(piece: Piece, number: int) -> Iterator[TraceSegment]:
    entries, position = piece.trace.entries.cells(), 0
    known: dict[int, tuple[range, int]] = {}  # by header: the addresses, and the entries up to the next header
    while position < len(entries):
        header = entries[position]
        if header not in known:
            addresses = addresses_in(header)
            known[header] = addresses, 1 + sum(piece.code.ops[piece.code.find(pc)].addresses for pc in addresses)
        addresses, length = known[header]
        yield TraceSegment(number, position, position + length, addresses)
        position += length
