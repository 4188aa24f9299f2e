"""Recent stores, so that a load of their bytes can wait for them."""

from typing import Annotated

from simulator.native.structs import Array, Constant, Struct

NO_STORE = -(1 << 32)  # a cycle that delays nothing
_ENTRIES = 128
_NO_OLDER = -_ENTRIES - 1
_MOST_IN_A_WORD = 8  # stores that a load looks back through


class StoredWord(Struct):
    """A store to eight aligned bytes."""

    word: int
    mask: int  # of the bytes that it wrote
    ready: int
    older: int = _NO_OLDER  # the number of the displaced store that wrote others of them


class StoreQueue(Struct):
    failure: Constant  # cycles that a load loses when a store has only some of its bytes, and so cannot forward
    latest: int = NO_STORE  # cycle until which any store can delay a load
    entries: Annotated[Array[StoredWord], _ENTRIES]  # the newest for each word
    displacements: int
    displaced: Annotated[Array[StoredWord], _ENTRIES]  # a ring

    def add(self, address: int, size: int, ready: int) -> None:
        self.latest = max(self.latest, ready + self.failure)
        word, start, end = address >> 3, address & 7, (address & 7) + size
        while end > 0:
            entry, mask = self.entries[word & _ENTRIES - 1], _bytes(start, end)
            if entry.word != word or mask == 0xFF:
                entry.older = _NO_OLDER
            elif entry.mask & ~mask:
                self._displace(entry)
            entry.word, entry.mask, entry.ready = word, mask, ready
            word, start, end = word + 1, 0, end - 8

    def _displace(self, entry: StoredWord) -> None:
        kept = self.displaced[self.displacements & _ENTRIES - 1]
        kept.mask, kept.ready, kept.older = entry.mask, entry.ready, entry.older
        entry.older = self.displacements
        self.displacements += 1

    def ready(self, address: int, size: int, ready: int) -> int:
        """The latest of `ready`, and that of each store that wrote any of these bytes."""
        word, start, end = address >> 3, address & 7, (address & 7) + size
        while end > 0:
            entry = self.entries[word & _ENTRIES - 1]
            if entry.word == word:
                ready = self._word_ready(entry, _bytes(start, end), (address & 7) + size > 8, ready)
            word, start, end = word + 1, 0, end - 8
        return ready

    def _word_ready(self, entry: StoredWord, wanted: int, spans_words: bool, ready: int) -> int:
        lacking = wanted
        for _ in range(_MOST_IN_A_WORD):
            if entry.mask & lacking and entry.ready + self.failure > ready:
                forwards = _forwards(entry.mask, wanted, spans_words)
                ready = max(ready, entry.ready if forwards else entry.ready + self.failure)
            lacking &= ~entry.mask
            if not lacking or not self._has_older(entry):
                break
            entry = self.displaced[entry.older & _ENTRIES - 1]
        return ready

    def _has_older(self, entry: StoredWord) -> bool:
        return self.displacements - entry.older <= _ENTRIES

    def stores_to(self, word: int) -> list[StoredWord]:
        """Those that a load may find, the newest first. Compiled code cannot call this."""
        found = [self.entries[word & _ENTRIES - 1]]
        while len(found) < _MOST_IN_A_WORD and self._has_older(found[-1]):
            found.append(self.displaced[found[-1].older & _ENTRIES - 1])
        return found


def _forwards(stored: int, wanted: int, spans_words: bool) -> bool:
    """For masks of one word's bytes. A load may be put together from aligned halves, or lie within one store."""
    if wanted == 0xFF:
        return stored == 0xFF or stored == 0x0F or stored == 0xF0
    return stored == wanted if spans_words else stored & wanted == wanted


def _bytes(start: int, end: int) -> int:
    """A mask of a word's bytes. The end may lie in a later word."""
    return (1 << min(end, 8)) - (1 << start)
