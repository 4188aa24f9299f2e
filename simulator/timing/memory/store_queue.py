"""Recent stores, so that a load of their bytes can wait for them."""

from typing import Annotated

from simulator.native.structs import Array, Constant, Struct

NO_STORE = -(1 << 32)  # a cycle that delays nothing
_ENTRIES = 128


class StoredWord(Struct):
    """The newest store to eight aligned bytes."""

    word: int
    mask: int  # of the bytes that it wrote
    ready: int


class StoreQueue(Struct):
    failure: Constant  # cycles that a load loses when a store has only some of its bytes, and so cannot forward
    latest: int = NO_STORE  # cycle until which any store can delay a load
    entries: Annotated[Array[StoredWord], _ENTRIES]

    def add(self, address: int, size: int, ready: int) -> None:
        self.latest = max(self.latest, ready + self.failure)
        for word in range(address >> 3, address + size + 7 >> 3):
            entry = self.entries[word & _ENTRIES - 1]
            entry.word, entry.mask, entry.ready = word, _bytes_in(word, address, size), ready

    def ready(self, address: int, size: int, ready: int) -> int:
        """The latest of `ready`, and that of each store that wrote any of these bytes."""
        for word in range(address >> 3, address + size + 7 >> 3):
            entry, wanted = self.entries[word & _ENTRIES - 1], _bytes_in(word, address, size)
            if entry.word == word and entry.mask & wanted:
                forwards = _forwards(entry.mask, wanted, (address & 7) + size > 8)
                ready = max(ready, entry.ready if forwards else entry.ready + self.failure)
        return ready


def _forwards(stored: int, wanted: int, spans_words: bool) -> bool:
    """For masks of one word's bytes. A load may be put together from aligned halves, or lie within one store."""
    if wanted == 0xFF:
        return stored == 0xFF or stored == 0x0F or stored == 0xF0
    return stored == wanted if spans_words else stored & wanted == wanted


def _bytes_in(word: int, address: int, size: int) -> int:
    """A mask of the bytes of a word that an access covers."""
    start = address - (word << 3)
    return (1 << min(start + size, 8)) - (1 << max(start, 0))
