"""A section of an object that is not linked, as words with their lines and their branches' targets."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from assembler.objects import Object, Section, is_visible
from assembler.text.diagnostics import ExpandedLine, expanded_line
from assembler.words import NOP, words_of
from common.image import SourceLine
from isa.effects import effects
from optab.profiling.text.places import outermost

_CONTROL_MASK, _CONTROL = 0b111 << 26, 0b101 << 26  # The Arm ARM's class of branches, exceptions and system words.
_PADDING = (0, int.from_bytes(NOP, "little"))


class Jump(NamedTuple):
    """An instruction after which the next may not be the one to run. A call is none."""

    target: int | None  # A position, if it is known and in this section.
    conditional: bool = False
    stops: bool = False  # As a return does.


class Code:
    """A position counts words from the start of the section."""

    def __init__(self, unit: Object, section: Section, includes: Sequence[SourceLine]) -> None:
        self._unit, self._section = unit, section
        self.words = words_of(bytes(section.whole_data()[: section.code_end & -4]))
        self._data_starts = sorted(section.data_lines)
        self._references = {use.offset // 4: use for use in section.references}
        self._includers = dict(self._included(includes)) if includes else {}

    def line(self, position: int) -> SourceLine:
        """One of an included file counts as expanded by the line that includes it."""
        line, includer = self._own_line(position), self._includers.get(position)
        return _expanded_by(includer, line) if includer else line

    def trimmed(self, positions: range) -> range:
        """Without the padding at either end."""
        kept = (at for at in positions if not self._is_padding(at))
        first = next(kept, positions.stop)
        last = next((at for at in reversed(range(first, positions.stop)) if not self._is_padding(at)), first - 1)
        return range(first, last + 1)

    def jump(self, position: int) -> Jump | None:
        word = self.words[position]
        if word & _CONTROL_MASK != _CONTROL or not (does := effects(word)):
            return None
        if does.trap and does.trap.kind == "breakpoint":
            return Jump(None, stops=True)
        if not does.branch or does.branch.call:
            return None
        return Jump(self._target(position, does.branch.offset), does.branch.conditional, does.branch.returns)

    def function(self, position: int) -> str:
        """The nearest symbol from here back, but no local label if the source says which are functions."""
        at = bisect_right(self._functions, position, key=lambda function: function[0])
        return self._functions[at - 1][1] if at else ""

    def is_stack_check(self, position: int) -> bool:
        """Go adds one to a function, and it goes round again once the stack has grown."""
        name = self.function(position)
        return name in self._unit.go_functions and self._unit.symbols[name].line == self._own_line(position)

    def _own_line(self, position: int) -> SourceLine:
        """Data counts too, since it may be padding, or an instruction that is written as a number."""
        if line := self._section.lines.get(4 * position):
            return line
        return self._section.data_lines[self._data_starts[bisect_right(self._data_starts, 4 * position) - 1]]

    def _included(self, includes: Sequence[SourceLine]) -> Iterator[tuple[int, SourceLine]]:
        """An object does not record it, so a word is put down to the last include before the file's next own word."""
        includer = includes[-1]
        for position in reversed(range(len(self.words))):
            line = outermost(self._own_line(position))
            if line.file == includer.file:
                includer = includes[max(bisect_left(includes, line.line, key=lambda each: each.line) - 1, 0)]
            else:
                yield position, includer

    def _is_padding(self, position: int) -> bool:
        return self.words[position] in _PADDING and 4 * position not in self._section.lines

    def _target(self, position: int, offset: int | None) -> int | None:
        if use := self._references.get(position):
            symbol = self._unit.symbols.get(use.symbol or "")
            return (symbol.value + use.addend) // 4 if symbol and symbol.section is self._section else None
        return None if offset is None else position + offset // 4

    @cached_property
    def _functions(self) -> list[tuple[int, str]]:
        unit = self._unit
        declared = unit.exported | unit.weak | unit.types.keys() | unit.go_functions.keys()
        names = declared & unit.symbols.keys() or filter(is_visible, unit.symbols)
        return sorted(
            (unit.symbols[name].value // 4, name) for name in names if unit.symbols[name].section is self._section
        )


def _expanded_by(includer: SourceLine, line: SourceLine) -> SourceLine:
    caller = _expanded_by(includer, line.caller) if isinstance(line, ExpandedLine) else includer
    return expanded_line(line, line.text, caller)
