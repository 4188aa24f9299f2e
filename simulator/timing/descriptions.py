"""The cells of each word's op on a core, made once. Working out what a word does takes as long as timing thousands."""

import json
import weakref

from isa.effects import effects_of
from simulator.native import disk_cache
from simulator.native.structs import cells_of
from simulator.timing.cores import Core
from simulator.timing.decode import decode

_MOST_KEPT = 1 << 14  # words; every long run reads them all


class Descriptions:
    def __init__(self, core: Core) -> None:
        self._core = core
        self._known: dict[int, bytes] = {}  # the latest used come last
        self._shared = False

    def use_disk_cache(self) -> None:
        """Take over what earlier runs described on an equal core, and leave what is new for later ones."""
        if self._shared:
            return
        self._shared = True
        key = __name__, json.dumps(self._core, default=sorted)  # a set's own order differs between processes
        kept: dict[int, bytes] = disk_cache.load(key) or {}
        self._known = kept | self._known
        weakref.finalize(self, _keep, key, self._known, set(kept))

    def of(self, word: int) -> bytes:
        self._known[word] = self._known.pop(word, b"") or self._describe(word)
        return self._known[word]

    def _describe(self, word: int) -> bytes:
        if len(self._known) >= _MOST_KEPT:
            del self._known[next(iter(self._known))]
        return cells_of(decode(self._core, effects_of(word))).tobytes()


def _keep(key: object, known: dict[int, bytes], kept: set[int]) -> None:
    if known.keys() != kept:
        disk_cache.store(key, known)
