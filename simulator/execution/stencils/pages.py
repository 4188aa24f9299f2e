"""One guest's translated pages: their code, and the tables through which it is found and counted."""

import struct
from array import array
from collections.abc import Collection
from math import inf
from typing import NamedTuple

from common.errors import Error
from isa.features import FEATURES
from simulator.execution.arena import reserve
from simulator.execution.stencils import protocol
from simulator.execution.stencils.census import Census
from simulator.execution.stencils.library import LARGEST_SUPPORT, Library
from simulator.execution.stencils.protocol import COUNTERS_AT, TABLE_SIZE, WORDS
from simulator.execution.stencils.translator import Translator
from simulator.native import loader, routines
from simulator.native.catalog import Catalog
from simulator.native.machine_words import address_of
from simulator.native.routines import Signature
from simulator.native.structs import Board, lay_out

_HOT_SIZE, _COLD_SIZE = 40 << 10, 16 << 10  # Bytes for an average page.
_SPARE = 8 << 20  # More than any one page can take of either, for each 128 bits of a vector.
_LARGEST_HOST_PAGE = 1 << 16
_SPOILED = 8  # Bytes that filling a template may write past its end.
_COUNTER = struct.Struct("<II")

TRANSLATE = Signature((Translator, Catalog), Translator, "translate", (int, int, int))
_TAKE_CENSUS = Signature((Census,), Census, "take", (int, int, int))


class Heat(NamedTuple):
    """The branches that have run often, and the words that control has often come to by a way that no word shows."""

    branches: tuple[int, ...]
    landings: tuple[int, ...]


class Pages:
    """`region_jumps` is the host address of the jump table of the regions that the code may leave for."""

    def __init__(self, library: Library, features: Collection[str], region_jumps: int, room: int) -> None:
        self._library, self._room = library, room
        self._first_table = protocol.first_table(library.options.layout)
        support_at = self._first_table + room * TABLE_SIZE + _LARGEST_HOST_PAGE & -_LARGEST_HOST_PAGE
        spare = _SPARE * library.options.vector_bits // 128
        hot, cold = (room * each + spare & -_LARGEST_HOST_PAGE for each in (_HOT_SIZE, _COLD_SIZE))
        self.mapping = reserve(support_at + LARGEST_SUPPORT + hot + cold)
        self.tables = address_of(self.mapping)
        self._support, self._support_size = self.tables + support_at, 0
        self._hot_end = self._support + LARGEST_SUPPORT + hot
        self._cold_end = self._hot_end + cold
        self._table_of: dict[int, int] = {}  # By a page's address.
        self._census: Board | None = None
        self._routine = routines.compiled(TRANSLATE)
        self._translator = self._start(features, region_jumps)
        self._board = Board([self._translator, library.catalog])
        self.dispatcher = library.dispatcher(self._support)

    def is_full(self) -> bool:
        hot, cold = self._most_for_a_page()
        translator, is_crowded = self._translator, len(self._table_of) == self._room or self._library.is_full
        return is_crowded or translator.hot + hot > self._hot_end or translator.cold + cold > self._cold_end

    def translate(self, address: int, words: "array[int]") -> None:
        """Any code that the page had is abandoned. There must be room."""
        if address not in self._table_of:
            table = self._table_of[address] = self._first_table + len(self._table_of) * TABLE_SIZE
            struct.pack_into("<Q", self.mapping, protocol.directory_entry(address), table)
        with self._library.lock:
            self._copy_support()
            spans = list(zip((self._translator.hot, self._translator.cold), self._most_for_a_page(), strict=True))
            try:
                self._protect(spans, executable=False)
                self._routine(self._board, address_of(words), address, self._table_of[address])
            finally:
                self._protect(spans, executable=True)

    def take_heat(self, warm: int, hot: int, most: float = inf) -> Heat | None:
        """The warm counters, which start again from zero; or None if none is hot or more than `most` are warm."""
        self._census = self._census or Board([lay_out(Census())])
        first = self._first_table
        highest = routines.compiled(_TAKE_CENSUS)(self._census, self.tables + first, len(self._table_of), warm)
        census = self._census[Census]
        if highest < hot or census.count > most:
            return None
        pages, heat = list(self._table_of), (list[int](), list[int]())
        for offset in census.found.cells()[: census.count]:
            page, within = divmod(offset, TABLE_SIZE)
            for addresses, count in zip(heat, _COUNTER.unpack_from(self.mapping, first + offset), strict=True):
                if count >= warm:
                    addresses.append(pages[page] + (within - COUNTERS_AT) // 2)
            _COUNTER.pack_into(self.mapping, first + offset, 0, 0)
        return Heat(*(tuple(sorted(addresses)) for addresses in heat))

    def _start(self, features: Collection[str], region_jumps: int) -> Translator:
        """Places the `exit` glue, to which the table of the pages without code leads."""
        library, exit = self._library, self._hot_end
        with library.lock:
            template = library.catalog.templates[library.glue.exit]
            library.catalog.values[protocol.SUPPORT] = self._support
            cold = library.catalog.fill(template, exit)
            self._copy_support()
        self._protect([(exit, cold - exit)], executable=True)
        self.mapping[:COUNTERS_AT] = struct.pack("<Q", exit) * WORDS
        places = {"tables": self.tables, "region_jumps": region_jumps, "support": self._support, "exit": exit}
        translator = lay_out(
            Translator(hot=self._support + LARGEST_SUPPORT, cold=cold, **library.glue._asdict() | places)
        )
        for number, name in enumerate(FEATURES, start=1):
            translator.has_feature[number] = name in features
        return translator

    def _most_for_a_page(self) -> tuple[int, int]:
        """Bytes of hot and of cold code. No word has more than two stencils in either."""
        return (most := 2 * (WORDS + 1) * self._library.largest + _SPOILED), most

    def _copy_support(self) -> None:
        support = self._library.support
        if len(support) > self._support_size:
            assert len(support) <= LARGEST_SUPPORT
            span, offset = [(self._support, len(support))], self._support - self.tables
            self._protect(span, executable=False)
            self.mapping[offset + self._support_size : offset + len(support)] = support[self._support_size :]
            self._protect(span, executable=True)
            self._support_size = len(support)

    def _protect(self, spans: list[tuple[int, int]], executable: bool) -> None:
        """Threaded code is only data."""
        if not self._library.threaded and not all(loader.protect(*span, executable) for span in spans):
            raise Error("error: this host does not let a program make memory executable")
