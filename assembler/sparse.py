"""A section's bytes while its long pieces are not yet made, so that a program that is refused never pays for them."""

from bisect import bisect
from collections.abc import Callable
from typing import TYPE_CHECKING, Self

Piece = Callable[[], bytes]


class SparseBytes:
    """Stored runs, with a deferred piece between each two. A slice must lie within one run."""

    def __init__(self, first: bytearray) -> None:
        self._starts = [0]
        self._runs = [first]
        self._pieces: list[Piece] = []

    def __len__(self) -> int:
        return self._starts[-1] + len(self._runs[-1])

    def __iadd__(self, data: bytes | bytearray) -> Self:
        self._runs[-1] += data
        return self

    if TYPE_CHECKING:  # For += on a union, mypy looks only at this.
        __add__ = __iadd__

    def __getitem__(self, field: slice) -> bytearray:
        run, within = self._find(field)
        return run[within]

    def __setitem__(self, field: slice, data: bytes) -> None:
        run, within = self._find(field)
        run[within] = data

    def _find(self, field: slice) -> tuple[bytearray, slice]:
        index = bisect(self._starts, field.start) - 1
        start = self._starts[index]
        return self._runs[index], slice(field.start - start, field.stop - start)

    def defer(self, size: int, piece: Piece) -> None:
        self._starts.append(len(self) + size)
        self._runs.append(bytearray())
        self._pieces.append(piece)

    def followed_by(self, other: "SparseBytes") -> Self:
        size = len(self)
        self._starts += [size + start for start in other._starts]
        self._runs += other._runs
        self._pieces += bytes, *other._pieces
        return self

    def whole(self) -> bytearray:
        data = self._runs[0]
        for piece, run in zip(self._pieces, self._runs[1:], strict=True):
            data += piece()
            data += run
        return data
