"""Recent stores, so that a load of their bytes can wait for them.

Its cells start at `at` in the memory system's array: a table of 8-byte words, each with the newest store to it.
"""

from simulator.timing.cells import Cells

_WORD, _BYTES, _READY, _ENTRY_SIZE = range(4)
_ENTRIES = 128
STORE_QUEUE_SIZE = _ENTRIES * _ENTRY_SIZE
NO_STORE = -(1 << 32)  # a cycle that delays nothing


def add_store(cells: Cells, at: int, address: int, size: int, ready: int) -> None:
    word = address >> 3
    while word << 3 < address + size:
        entry = at + (word & _ENTRIES - 1) * _ENTRY_SIZE
        cells[entry + _WORD] = word
        cells[entry + _BYTES] = _bytes_in(word, address, size)
        cells[entry + _READY] = ready
        word += 1


def stores_ready(cells: Cells, at: int, address: int, size: int) -> int:
    """The latest `ready` among the stores that wrote any of these bytes."""
    ready = NO_STORE
    word = address >> 3
    while word << 3 < address + size:
        entry = at + (word & _ENTRIES - 1) * _ENTRY_SIZE
        if cells[entry + _WORD] == word and cells[entry + _BYTES] & _bytes_in(word, address, size):
            ready = max(ready, cells[entry + _READY])
        word += 1
    return ready


def _bytes_in(word: int, address: int, size: int) -> int:
    """A mask of the bytes of a word that an access covers."""
    start = address - (word << 3)
    return (1 << min(start + size, 8)) - (1 << max(start, 0))
