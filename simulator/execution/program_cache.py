"""What a run leaves in the disk cache for the next run of its program: the interpreter's steps, and compiled regions.

The key only finds the entry. Steps depend on nothing but their words, and a library is used only if the guest's
memory holds the very words that it was compiled from.
"""

from collections.abc import Collection
from itertools import islice
from typing import NamedTuple

from simulator.execution import steps
from simulator.execution.memory import Memory
from simulator.native import disk_cache

_WORTH_KEEPING = 200  # New words. Fewer are prepared about as fast as an entry is written.
_MOST_LIBRARIES = 256


class Library(NamedTuple):
    """Regions that were compiled together."""

    host: str
    mode: tuple[int, bool]
    code: bytes
    entries: tuple[int, ...]
    blocks: tuple[tuple[int, tuple[int, ...]], ...]  # Each one's address and words.


class ProgramCache:
    def __init__(self, key: object) -> None:
        self._key = key
        kept_steps, libraries = disk_cache.load(key) or ({}, [])
        steps.adopt(kept_steps)
        self.libraries = [Library(*library) for library in libraries]
        self._kept_words = set(kept_steps)
        self._new_words: set[int] = set()
        self._words_read = 0
        self.changed = False
        # Once an entry exists, even one new word is worth saving: decoding it would make each run load the table.
        self._worth_saving = 1 if kept_steps else _WORTH_KEEPING

    def check(self, memory: Memory, stops: Collection[int]) -> None:
        """Drops the libraries that are not for the code now in memory."""
        self.libraries = [library for library in self.libraries if _is_loaded(library, memory, stops)]

    def add(self, library: Library) -> None:
        if len(self.libraries) < _MOST_LIBRARIES:
            self.libraries.append(library)
            self.changed = True

    def save(self, code: dict[int, int]) -> None:
        """`code` has the words that the interpreter has met, by address and in the order that it met them."""
        words = code.values()
        # Reading them all again would make calls to many different functions take quadratic time.
        unread = len(words) - self._words_read if len(words) >= self._words_read else len(words)
        self._new_words |= set(islice(reversed(words), unread)) - self._kept_words
        self._words_read = len(words)
        if self.changed or len(self._new_words) >= self._worth_saving:
            # Saving rewrites the whole entry, so the threshold grows with it. Repeated calls then stay cheap.
            self._worth_saving = max(_WORTH_KEEPING, len(words) // 2)
            self._kept_words, self._new_words, self.changed = set(words), set(), False
            disk_cache.store(self._key, (steps.export(self._kept_words), list(map(tuple, self.libraries))))


def _is_loaded(library: Library, memory: Memory, stops: Collection[int]) -> bool:
    # Fetching also tells the memory to watch these words for writes.
    return all(
        not any(address <= stop < address + 4 * len(words) for stop in stops) and memory.fetch_expected(address, words)
        for address, words in library.blocks
    )
