"""Gives the model an op for each instruction that is new to it, and an account for each address."""

from array import array
from collections.abc import Callable
from functools import lru_cache

from common.image import PAGE
from isa.effects import effects_of
from simulator.native import routines
from simulator.native.catalog import Catalog
from simulator.native.machine_words import address_of
from simulator.native.routines import Signature
from simulator.native.structs import Board, cells_of, lay_out
from simulator.timing.accounts import Accounts, Tally
from simulator.timing.cores import Core
from simulator.timing.decode import decode
from simulator.timing.describer import AHEAD, NO_ACCOUNT, Describer
from simulator.timing.op_templates import OpTemplates, op_templates
from simulator.timing.ops import NO_OP, Code

DESCRIBE = Signature((Describer, Catalog, Code), Describer, "describe", (int,) * 6)
_BUFFER_CELLS = 1 << 13


class Descriptions:
    """`word_at` gives the word that ran at an address. `page_at` gives those of a whole page, or zeros."""

    def __init__(
        self, core: Core, word_at: Callable[[int], int], page_at: "Callable[[int], array[int]] | None"
    ) -> None:
        self.addresses = array("q")  # Of the accounts. It only grows.
        self._core, self._word_at, self._page_at = core, word_at, page_at
        self._numbers: dict[int, array[int]] = {}  # For each page, its words' accounts.
        self._cells = lru_cache(1 << 14)(
            lambda word: cells_of(decode(core, effects_of(word, core.vector_bits))).tobytes()
        )
        self._templates: OpTemplates | None = None

    def use_templates(self) -> None:
        """From now on no Python runs for each word. That takes a little compiling, once."""
        if self._page_at and not self._templates:
            self._routine = routines.compiled(DESCRIBE)
            self._describer, self._buffer = lay_out(Describer()), array("q", bytes(8 * _BUFFER_CELLS))
            self._templates = op_templates(self._core)

    def describe(self, pc: int, count: int, code: Code, accounts: Accounts) -> None:
        """At least the first of these instructions, which has no op."""
        if pc & -PAGE not in self._numbers:
            self._numbers[pc & -PAGE] = array("q", [NO_ACCOUNT]) * (PAGE // 4)
        numbers, first = self._numbers[pc & -PAGE], pc % PAGE // 4
        if self._templates:
            with self._templates.lock:
                self._from_templates(self._templates, pc, min(count + AHEAD, len(numbers) - first), numbers, code)
        else:
            self._one_by_one(pc, min(count, len(numbers) - first), numbers, code)
        accounts.tallies.append(Tally.BLANK.tobytes() * (len(self.addresses) - len(accounts.tallies)))

    def mend(self, accounts: Accounts) -> None:
        """After Ctrl-C has broken into `describe`. The ops that it was making must be dropped."""
        known = len(self.addresses)
        for numbers in self._numbers.values():
            numbers[:] = array("q", [number if number < known else NO_ACCOUNT for number in numbers])
        accounts.tallies.append(Tally.BLANK.tobytes() * (known - len(accounts.tallies)))

    def _one_by_one(self, pc: int, count: int, numbers: "array[int]", code: Code) -> None:
        for address in range(pc, pc + 4 * count, 4):
            if numbers[index := address % PAGE // 4] == NO_ACCOUNT:
                numbers[index] = len(self.addresses)
                self.addresses.append(address)
            if code.find(address) == NO_OP:
                code.add(self._cells(self._word_at(address)), address, numbers[index])

    def _from_templates(self, templates: OpTemplates, pc: int, count: int, numbers: "array[int]", code: Code) -> None:
        assert self._page_at
        describer, words, first, buffer = self._describer, self._page_at(pc & -PAGE), pc % PAGE // 4, self._buffer
        board = Board([describer, templates.catalog, code])
        describer.accounts = known = len(self.addresses)
        places = address_of(words) + 4 * first, address_of(numbers) + 8 * first, address_of(buffer), 8 * _BUFFER_CELLS
        if not self._routine(board, pc, count, *places):
            templates.learn(words[first])
            return
        code.ops.append(memoryview(buffer)[: describer.written // 8].cast("B"))
        self.addresses.extend(describer.opened.cells()[: describer.accounts - known])
