"""Samples of a run, from which the model can time parts of it again.

A sample is a copy of the model and the trace that followed it. At first each follows the last without a gap. Whenever
there are too many, every other one is dropped and later ones are spaced twice as widely, so memory stays bounded.
Short calls share a sample, and so copy nothing.

Where a trace is cut into pieces depends on the tiers that wrote it. So a sample starts and ends only at a mark, which
is at the same instruction in every run.
"""

from array import array
from dataclasses import dataclass, field
from typing import NamedTuple

from simulator.native.structs import Cells, cells_of, copy
from simulator.timing.model import CoreParts
from simulator.timing.ops import Code
from simulator.timing.pipeline.base import Pipeline
from simulator.timing.predictor import Predictor
from simulator.trace import Trace

_MOST_SAMPLES = 16
_SAMPLE_LENGTH = 1 << 16  # instructions, after which a sample takes no more
_MARK_OVERHEAD = 32  # what keeping and replaying one more piece costs, in instructions
_CODE_OVERHEAD = _SAMPLE_LENGTH // 4  # so that a sample keeps at most four tables of ops
_PAGE = 1 << 12  # cells


class Frozen:
    """A copy of an array, which shares with an earlier copy the pages that are the same. An L3 changes little."""

    def __init__(self, cells: Cells, earlier: "Frozen | None") -> None:
        self._pages: list[bytes] = []
        with memoryview(cells) as view:
            for number, start in enumerate(range(0, len(cells), _PAGE)):
                page = view[start : start + _PAGE].tobytes()
                like = earlier._pages[number] if earlier else self._pages[-1] if number else page
                self._pages.append(like if like == page else page)

    def thawed(self) -> Cells:
        cells = array("q")
        for page in self._pages:
            cells.frombytes(page)
        return cells


class Piece(NamedTuple):
    trace: Trace
    code: Code  # which only grows
    restarts: bool  # whether the clock started again just before it


@dataclass(eq=False)
class Sample:
    pipeline: Pipeline
    memory: Frozen
    predictor: Predictor
    pieces: list[Piece] = field(default_factory=list)
    length: int = 0


class SampleRange(NamedTuple):
    """The pieces of a sample that belong to one run."""

    sample: Sample
    start: int
    end: int


class History:
    """`wanted` is a cycle whose sample is kept, however long the run."""

    def __init__(self, parts: CoreParts, wanted: int | None) -> None:
        self._wanted = wanted
        self._latest = _sample(parts, None)
        self.restart()

    def restart(self) -> None:
        """Let go of the last run, and note that the model's clock is at zero."""
        self._restarts = True
        self._samples: list[Sample] = []
        self._pinned: Sample | None = None
        self._first_piece = 0  # of the first sample, which may have begun in an earlier run
        self._spacing = _SAMPLE_LENGTH
        self._since_kept = 0  # instructions
        self._marked = 0  # the same, at the last mark
        self.mark_interval = _SAMPLE_LENGTH  # the same, from there until the next is wanted
        self._is_at_mark, self._is_recording, self._is_seeking = True, False, False

    def add(self, trace: Trace, parts: CoreParts) -> None:
        """Offer the trace that the model is about to time."""
        if self._is_at_mark:
            self._choose_sample(parts)
        if self._is_recording:
            self._latest.pieces.append(Piece(trace, parts.code, self._restarts))
        self._restarts = self._is_at_mark = False

    def mark(self, instructions: int) -> None:
        """So many have run since the restart."""
        if not self._is_at_mark:
            length = instructions - self._marked + _MARK_OVERHEAD
            self._latest.length += length * self._is_recording
            self._since_kept += length
            self._marked, self._is_at_mark = instructions, True
            left = self._spacing - self._since_kept
            is_waiting = left > 0 and not (self._is_seeking or self._has_room(seeking=False))
            self.mark_interval = left if is_waiting else _SAMPLE_LENGTH

    def _choose_sample(self, parts: CoreParts) -> None:
        seeking = self._is_seeking = self._wanted is not None and parts.pipeline.clock.cycle <= self._wanted
        due = self._restarts or self._since_kept >= self._spacing
        if (due or seeking) and not self._has_room(seeking):
            self._latest = _sample(parts, self._latest.memory)
        if due and (self._restarts or not self._latest.pieces):
            self._keep_latest()
        if seeking:
            self._pinned = self._latest
        self._is_recording = self._has_room(seeking)

    def weigh(self, code: Code) -> None:
        """Notes that the model has dropped these ops, so that only samples keep them in memory."""
        weight = len(code.ops) + _CODE_OVERHEAD
        self._since_kept += weight
        self._latest.length += weight

    def excerpts(self) -> list[SampleRange]:
        """What is kept of the run so far, in order."""
        samples = self._samples
        if self._pinned and self._pinned not in samples:
            samples = [samples[0], *sorted([*samples[1:], self._pinned], key=lambda each: each.pipeline.clock.cycle)]
        return [SampleRange(each, 0 if at else self._first_piece, len(each.pieces)) for at, each in enumerate(samples)]

    def _has_room(self, seeking: bool) -> bool:
        """The wanted cycle may lie at its sample's very end, so that one goes on for longer."""
        if self._latest is self._pinned and not seeking:
            return self._latest.length < 3 * _SAMPLE_LENGTH
        return self._latest.length < _SAMPLE_LENGTH

    def _keep_latest(self) -> None:
        if self._restarts:
            self._first_piece = len(self._latest.pieces)
        if len(self._samples) == _MOST_SAMPLES:
            del self._samples[1::2]
            self._spacing *= 2
        self._samples.append(self._latest)
        self._since_kept = self._latest.length


def _sample(parts: CoreParts, earlier: Frozen | None) -> Sample:
    return Sample(copy(parts.pipeline), Frozen(cells_of(parts.memory), earlier), copy(parts.predictor))
