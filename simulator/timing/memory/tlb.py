"""The data side's TLBs: set-associative, and each set replaces its oldest entry."""

from simulator.native.structs import Array, Constant, Struct, filled
from simulator.native.subset import out_of_line
from simulator.timing.cores.core import Core, Tlb

_HINTS = 256
_EMPTY = -1


class TlbLevel(Struct):
    """A level that the core lacks has no ways."""

    ways: Constant
    miss: Constant  # cycles
    pages: Array[int]  # set after set
    oldest: Array[int]  # each set's way
    hints: Array[int]  # where a page with these low bits was last found; they only spare the host a search

    def __init__(self, figures: Tlb) -> None:
        self.ways, self.miss = figures.ways, figures.miss
        self.pages, self.hints = filled(figures.entries or 1, _EMPTY), filled(_HINTS)
        self.oldest = filled(figures.ways and figures.entries // figures.ways)

    def hit(self, page: int) -> bool:
        """Tells whether a page was here. Either way, it now is."""
        return self.pages[self.hints[page & _HINTS - 1]] == page or (self.ways != 0 and self._search(page))

    @out_of_line
    def _search(self, page: int) -> bool:
        number = page & len(self.oldest) - 1
        for entry in range(number * self.ways, (number + 1) * self.ways):
            if self.pages[entry] == page:
                self.hints[page & _HINTS - 1] = entry
                return True
        entry = self.hints[page & _HINTS - 1] = number * self.ways + self.oldest[number]
        self.pages[entry] = page
        self.oldest[number] = (self.oldest[number] + 1) % self.ways
        return False


class Tlbs(Struct):
    page_shift: Constant
    l1: TlbLevel
    l2: TlbLevel

    def __init__(self, core: Core) -> None:
        self.page_shift = core.page.bit_length() - 1
        self.l1, self.l2 = (TlbLevel(core.tlbs.get(name, Tlb(0, 0, 0))) for name in ("l1", "l2"))

    def translate(self, address: int) -> int:
        """The cycles that misses add to an access."""
        page = address >> self.page_shift
        if self.l1.hit(page):
            return 0
        return self.l1.miss if self.l2.hit(page) else self.l1.miss + self.l2.miss
