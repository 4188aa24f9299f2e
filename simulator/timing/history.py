"""Samples of a run, from which the model can time parts of it again.

A sample is a copy of the model and the trace that followed it. At first each follows the last without a gap. Whenever
there are too many, every other one is dropped and later ones are spaced twice as widely, so memory stays bounded.
Short calls share a sample, and so copy nothing.
"""

from dataclasses import dataclass, field
from typing import NamedTuple

from simulator.timing.cells import Cells, filled
from simulator.timing.model import CLOCK, Model

_MOST_SAMPLES = 16
_SAMPLE_ENTRIES = 1 << 15  # of trace, after which a sample takes no more
_PIECE_OVERHEAD = 32  # what keeping and replaying one more piece costs, in entries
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
        cells = filled(0)
        for page in self._pages:
            cells.frombytes(page)
        return cells


@dataclass
class Code:
    """The model's own records, which only grow, or a copy from just before the guest rewrote its code."""

    records: Cells


class Piece(NamedTuple):
    trace: Cells
    code: Code
    restarts: bool  # whether the clock started again just before it


@dataclass(eq=False)
class Sample:
    pipeline: Cells
    caches: Frozen
    predictor: Cells
    pieces: list[Piece] = field(default_factory=list)
    entries: int = 0


class Excerpt(NamedTuple):
    """The pieces of a sample that belong to one run."""

    sample: Sample
    start: int
    end: int


class History:
    """`wanted` is a cycle whose sample is kept, however long the run."""

    def __init__(self, model: Model, wanted: int | None) -> None:
        self._model = model
        self._wanted = wanted
        self.code = Code(model.records)
        self._latest = self._copy(None)
        self.restart()

    def restart(self) -> None:
        """Let go of the last run, and note that the model's clock is at zero."""
        self._restarts = True
        self._samples: list[Sample] = []
        self._pinned: Sample | None = None
        self._first_piece = 0  # of the first sample, which may have begun in an earlier run
        self._spacing = _SAMPLE_ENTRIES
        self._since_kept = 0  # entries

    def add(self, trace: Cells) -> None:
        """Offer the trace that the model is about to time."""
        seeking = self._wanted is not None and self._model.pipeline[CLOCK] <= self._wanted
        due = self._restarts or self._since_kept >= self._spacing
        if (due or seeking) and not self._has_room(seeking):
            self._latest = self._copy(self._latest.caches)
        if due and (self._restarts or not self._latest.pieces):
            self._keep_latest()
        if seeking:
            self._pinned = self._latest
        size = len(trace) + _PIECE_OVERHEAD
        if self._has_room(seeking):
            self._latest.pieces.append(Piece(trace, self.code, self._restarts))
            self._latest.entries += size
        self._since_kept += size
        self._restarts = False

    def forget_code(self) -> None:
        """Note that the model's records are about to be emptied."""
        self.code.records = self._model.records[:]
        self._since_kept += len(self.code.records)
        self._latest.entries += len(self.code.records)
        self.code = Code(self._model.records)

    def excerpts(self) -> list[Excerpt]:
        """What is kept of the run so far, in order."""
        samples = self._samples
        if self._pinned and self._pinned not in samples:
            samples = sorted([*samples, self._pinned], key=lambda each: (each is not samples[0], each.pipeline[CLOCK]))
        return [Excerpt(each, 0 if at else self._first_piece, len(each.pieces)) for at, each in enumerate(samples)]

    def _has_room(self, seeking: bool) -> bool:
        """The wanted cycle may lie at its sample's very end, so that one goes on for longer."""
        if self._latest is self._pinned and not seeking:
            return self._latest.entries < 3 * _SAMPLE_ENTRIES
        return self._latest.entries < _SAMPLE_ENTRIES

    def _keep_latest(self) -> None:
        if self._restarts:
            self._first_piece = len(self._latest.pieces)
        if len(self._samples) == _MOST_SAMPLES:
            del self._samples[1::2]
            self._spacing *= 2
        self._samples.append(self._latest)
        self._since_kept = self._latest.entries

    def _copy(self, earlier: Frozen | None) -> Sample:
        return Sample(self._model.pipeline[:], Frozen(self._model.caches, earlier), self._model.predictor[:])
