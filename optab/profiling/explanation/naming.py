"""What a finding calls an instruction, a register or a pipe."""

from collections import Counter
from collections.abc import Iterable, Mapping

from common.errors import plural
from optab.profiling.profile import Line
from optab.profiling.text.names import brief
from optab.profiling.text.places import Places
from optab.profiling.text.spelling import register_in

_MOST_MNEMONICS = 3


class Naming:
    def __init__(self, lines: Mapping[int, Line], places: Places) -> None:
        self._lines, self._places = lines, places

    def subject(self, pc: int) -> str:
        """Such as "line 14"."""
        line = self._lines[pc]
        if pc in self._places.compiled:  # Such a line has many instructions.
            return self.instruction(pc)
        return self._places.of(pc) if line.file else f"{self.instruction(pc)} in {brief(line.function)}"

    def instruction(self, pc: int) -> str:
        """Such as "the ldr on line 14"."""
        line = self._lines[pc]
        if self._places.is_built_in(pc):
            return f"the built-in {line.function}"
        return f"the {self._text(pc).split()[0]} {'on' if line.file else 'at'} {self._places.of(pc)}"

    def input(self, pc: int, register: int | None, producer: int | None) -> str:
        """Such as "x3 from the ldr on line 14". With no register, it is loaded."""
        if register is None or producer is None:
            return "the data of an earlier store" + ("" if producer is None else f", {self.instruction(producer)}")
        source = "its own last execution" if producer == pc else self.instruction(producer)
        return f"{register_in(self._text(pc), register)} from {source}"

    def kinds(self, addresses: Iterable[int]) -> str:
        """Such as "8 ldr and 2 str"."""
        counts = Counter(self._text(pc).split()[0] for pc in addresses)
        if len(counts) > _MOST_MNEMONICS:
            return f"{counts.total()} instructions"
        *others, last = (f"{count} {mnemonic}" for mnemonic, count in counts.most_common())
        return f"{', '.join(others)} and {last}" if others else last

    def _text(self, pc: int) -> str:
        return self._places.instruction(pc, self._lines[pc].word)


def pipes_named(name: str, count: int) -> str:
    return f"the {name} {plural('pipe', count)}"
