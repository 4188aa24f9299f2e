"""Stretches of a finished run, instruction by instruction: the model times its samples again while it is watched.

Call `Timing.keep_history()` before the run, and `Timing.timeline()` after it.
"""

from collections.abc import Iterator
from functools import cached_property
from itertools import dropwhile, islice
from typing import NamedTuple

from simulator.timing import in_order, out_of_order
from simulator.timing import records as cell
from simulator.timing.cells import Cells, filled
from simulator.timing.cores import Core
from simulator.timing.history import Code, Excerpt, Piece
from simulator.timing.model import ADDRESS_MASK, CLOCK, COUNT_MASK, COUNT_SHIFT, Model, Run, restart_clock
from simulator.timing.observer import InOrderObserver, Input, Observed, OutOfOrderObserver, Stall
from simulator.timing.records import NO_ACCESS, NO_RECORD, find_record

__all__ = ["Input", "Observed", "PipeUse", "Stall", "Timeline"]

_LEAD_IN = 128  # instructions observed before the wanted ones, to find the writers of their inputs
_STEADY = 16  # executions in one sample that show a loop to be under way


class PipeUse(NamedTuple):
    name: str  # of the pipe, or of the group from which any one would do
    pipes: int  # how many there are of those
    cycles: int


class _Span(NamedTuple):
    """One of a trace's runs of consecutive instructions."""

    piece: int
    position: int  # of its header
    end: int
    addresses: range


class Timeline:
    """The part of a run that was kept: all of a short one. `native` lets compiled code skip to the wanted place."""

    def __init__(self, core: Core, excerpts: list[Excerpt], code: Code, accounts: int, native: bool) -> None:
        self._core = core
        self._code = code
        self._watched: dict[tuple[int, int], list[Observed]] = {}
        self._replays = [_Replay(core, excerpt, accounts, native) for excerpt in excerpts]

    def around(self, pc: int, count: int = 400) -> list[Observed]:
        """Up to `count` instructions from an execution of `pc` in its steady state; none if no sample has it."""
        if (pc, count) not in self._watched:
            self._watched[pc, count] = self._watch(pc, count)
        return self._watched[pc, count]

    def _watch(self, pc: int, count: int) -> list[Observed]:
        middle = len(self._replays) // 2
        best: tuple[_Replay, list[int]] | None = None
        for replay in self._replays[middle:] + self._replays[:middle][::-1]:
            if not replay.may_have(pc):
                continue
            spans = [at for at, span in enumerate(replay.spans) if pc in span.addresses]
            if len(spans) > (len(best[1]) if best else 0):
                best = replay, spans
            if len(spans) >= _STEADY:
                break
        if best is None:
            return []
        replay, spans = best
        first = spans[(len(spans) - 1) * 4 // 7]  # The very middle is often where an outer loop starts again.
        return replay.observe(first, replay.spans[first].addresses.index(pc), count)

    def from_cycle(self, cycle: int, count: int) -> list[Observed]:
        """Up to `count` instructions, from the first to issue or retire in this cycle or later, if that is kept."""
        earlier = [replay for replay in self._replays if replay.first_cycle <= cycle]
        span = earlier[-1].span_at(cycle) if earlier else None
        if span is None:
            return []
        span = max(span - 1, 0)
        leading = sum(len(each.addresses) for each in earlier[-1].spans[span : span + 2])
        seen = earlier[-1].observe(span, 0, leading + count)
        return list(dropwhile(lambda each: (each.retire or each.issue) < cycle, seen))[:count]

    def pipe_uses(self, pc: int) -> list[PipeUse]:
        """What each execution of the instruction at this address takes."""
        records = self._code.records
        record = find_record(records, pc)
        if record == NO_RECORD:
            return []
        uses = []
        for use in range(records[record + cell.USES], records[record + cell.END], 3):
            first, mask, cycles = records[use : use + 3]
            pipes = {first + bit for bit in range(mask.bit_length()) if mask >> bit & 1}
            name = next(name for name, group in self._core.pipes.items() if set(group) == pipes)
            uses.append(PipeUse(name, len(pipes), cycles))
        return uses


class _Replay:
    def __init__(self, core: Core, excerpt: Excerpt, accounts: int, native: bool) -> None:
        self._core = core
        self._sample, self._start, self._end = excerpt
        self._accounts = accounts
        self._native = native
        self._kind = out_of_order if core.out_of_order else in_order

    @property
    def first_cycle(self) -> int:
        return 0 if self._sample.pieces[self._start].restarts else self._sample.pipeline[CLOCK]

    @cached_property
    def spans(self) -> list[_Span]:
        pieces = self._sample.pieces
        return [span for number in range(self._start, self._end) for span in _spans(pieces[number], number)]

    def may_have(self, pc: int) -> bool:
        """Far quicker than finding the spans. It takes a data address with a tag in its top bits for a header."""
        entries = set[int]().union(*(piece.trace for piece in self._sample.pieces[self._start : self._end]))
        return any(pc in _addresses(entry) for entry in entries if entry >> COUNT_SHIFT)

    def observe(self, span: int, skipped: int, count: int) -> list[Observed]:
        """Watch `count` instructions, from one that is `skipped` instructions into a span."""
        while span and skipped < _LEAD_IN:
            span -= 1
            skipped += len(self.spans[span].addresses)
        kind = OutOfOrderObserver if self._core.out_of_order else InOrderObserver
        observer = kind(self._core, self._model_before(self.spans[span]))
        for instruction in islice(self._instructions(span), skipped + count + 1):  # one more shows a branch's outcome
            observer.step(*instruction)
        return observer.seen[skipped : skipped + count]

    def span_at(self, cycle: int) -> int | None:
        """The span that takes the clock past a cycle."""
        if not self.spans:
            return None
        model = self._model_before(self.spans[0])
        for number, span in enumerate(self.spans):
            trace, code, _ = self._sample.pieces[span.piece]
            self._run(model._replace(records=code.records), trace, span.end, (span.position, 0, 0))
            if model.pipeline[CLOCK] > cycle:
                return number
        return None

    def _model_before(self, span: _Span) -> Model:
        sample = self._sample
        model = Model(
            sample.pipeline[:], filled(0), filled(self._accounts), sample.caches.thawed(), sample.predictor[:]
        )
        for number, piece in enumerate(sample.pieces[: span.piece + 1]):
            if piece.restarts:
                restart_clock(model, self._empty_pipeline)
            length = span.position if number == span.piece else len(piece.trace)
            self._run(model._replace(records=piece.code.records), piece.trace, length, (0, 0, 0))
        return model

    def _instructions(self, first: int) -> Iterator[tuple[Cells, int, int | None]]:
        """For each instruction from a span on: the records that describe it, its address and its data's."""
        for piece, position, _, addresses in islice(self.spans, first, None):
            trace, code, _ = self._sample.pieces[piece]
            for pc in addresses:
                accesses = _accesses(code.records, pc)
                position += accesses
                yield code.records, pc, trace[position] & ADDRESS_MASK if accesses else None

    @cached_property
    def _empty_pipeline(self) -> Cells:
        pipeline: Cells = self._kind.new_pipeline(self._core)
        return pipeline

    @cached_property
    def _run(self) -> Run:
        run: Run = self._kind.run
        if not self._native:
            return run
        from simulator.timing.compiled import compiled_run

        return compiled_run(run)


def _spans(piece: Piece, number: int) -> Iterator[_Span]:
    trace, position = piece.trace, 0
    known: dict[int, tuple[range, int]] = {}  # by header: the addresses, and the entries up to the next header
    while position < len(trace):
        header = trace[position]
        if header not in known:
            addresses = _addresses(header)
            known[header] = addresses, 1 + sum(_accesses(piece.code.records, pc) for pc in addresses)
        addresses, entries = known[header]
        yield _Span(number, position, position + entries, addresses)
        position += entries


def _addresses(header: int) -> range:
    pc, count = header & ADDRESS_MASK, header >> COUNT_SHIFT & COUNT_MASK
    return range(pc, pc + 4 * count, 4)


def _accesses(records: Cells, pc: int) -> bool:
    return records[find_record(records, pc) + cell.ACCESS] != NO_ACCESS
