"""Recent stores, so that a load of their bytes can wait for them."""

from typing import Annotated

from simulator.native.structs import Array, Struct

NO_STORE = -(1 << 32)  # a cycle that delays nothing
_ENTRIES = 128


class StoredWord(Struct):
    """The newest store to eight aligned bytes."""

    word: int
    mask: int  # of the bytes that it wrote
    ready: int


class StoreQueue(Struct):
    latest: int = NO_STORE  # `ready` of any store
    entries: Annotated[Array[StoredWord], _ENTRIES]

    def add(self, address: int, size: int, ready: int) -> None:
        self.latest = max(self.latest, ready)
        for word in range(address >> 3, address + size + 7 >> 3):
            entry = self.entries[word & _ENTRIES - 1]
            entry.word, entry.mask, entry.ready = word, _bytes_in(word, address, size), ready

    def ready(self, address: int, size: int, ready: int) -> int:
        """The latest of `ready`, and that of each store that wrote any of these bytes."""
        for word in range(address >> 3, address + size + 7 >> 3):
            entry = self.entries[word & _ENTRIES - 1]
            if entry.word == word and entry.mask & _bytes_in(word, address, size):
                ready = max(ready, entry.ready)
        return ready


def _bytes_in(word: int, address: int, size: int) -> int:
    """A mask of the bytes of a word that an access covers."""
    start = address - (word << 3)
    return (1 << min(start + size, 8)) - (1 << max(start, 0))
