"""The fast path through a source: runs of labels and correct one-word instructions, with at most a bare target.

It reports nothing. A statement that it cannot finish goes to the full path, which has the diagnostics.
"""

import re
from collections.abc import Iterator, Mapping
from functools import lru_cache, partial
from typing import NamedTuple

from assembler.gnu.instructions import reassemble
from assembler.gnu.plain import plain_code
from assembler.gnu.statements import Statement, first_word
from assembler.gnu.unit import Unit
from assembler.objects import Reference, Section, Symbol
from assembler.relocations import DISTANCES, Relocation, field_kind, relocation
from common.errors import EncodingError
from common.image import PAGE, SourceLine
from isa.forms import SVE_SPACE
from isa.prefixes import is_prefix

_NAME = r"\.?[A-Za-z_][\w.$]*+"
_LABEL = re.compile(rf"\s*+({_NAME}):\s*+")
_TARGET = rf"\.([-+][1-9][0-9]{{0,11}})|(?![wx][0-9]++\b)({_NAME})"  # The full path has a symbol named like x0.
_JUMP = re.compile(rf"(\s*+[a-z][a-z.]*+\s++(?:[^,]*+,\s*+){{0,2}})(?:{_TARGET})\s*+")
_RANKED_OTHERWISE = re.compile(r"[<>|&^]")  # Operators, in Apple's syntax.
_SVE_TOP_BYTES = {top for top in range(256) if SVE_SPACE.matches(top << 24)}


class _Opening(NamedTuple):
    """What is shared by jumps that differ only in their target. A jump is any instruction that ends in one."""

    text: str
    word: int  # With a distance of zero.
    code: bytes
    aim: Relocation | None  # None if the distance depends on where the section is placed, as that of adrp does.


# A jump to a symbol: its section, offset, opening, target, line, and the column where the opening starts.
_Jump = tuple[Section, int, _Opening, str, SourceLine, int]


@lru_cache(maxsize=1 << 14)
def _opening(text: str) -> _Opening | None:
    code = plain_code(text + ".+0")
    if not code or len(code) != 4:
        return None
    word = int.from_bytes(code, "little")
    return _Opening(text, word, code, relocation(word, "") if field_kind(word) in DISTANCES else None)


def _aimed(opening: _Opening, distance: int) -> bytes | None:
    try:
        return opening.aim(opening.word, 0, distance).to_bytes(4, "little") if opening.aim else None
    except EncodingError:
        return None


class Runs:
    def __init__(self, unit: Unit, macros: Mapping[str, object]) -> None:
        self.unit = unit
        self.macros = macros
        self._known: dict[str, bytes] = {}  # The code of each text that means the same wherever it stands.
        self._jumps: list[_Jump] = []
        unit.later(self._finish_jumps)

    def read(self, statements: Iterator[Statement]) -> tuple[SourceLine, str, int] | None:
        """Returns the statement that ends the run, and the column from which it is still to be read."""
        section, macros, known = self.unit.section, self.macros, self._known
        data, lines = section.data, section.lines
        usable = section.executable and not section.zeroed and not section.reserved and self.unit.offset % 4 == 0
        for line, text in statements:
            if not usable or (macros and first_word(text)[0] in macros):
                return line, text, 0
            if not (code := known.get(text)):
                start = self._label(line, text) if ":" in text else 0
                if not (rest := text[start:]):
                    continue
                if rest.startswith("\t."):  # A compiler's directive.
                    return line, text, start
                if not (code := known.get(rest) or self._instruction(line, rest, start)):
                    return line, text, start
            lines[len(data)] = line
            data += code
        return None

    def _label(self, line: SourceLine, text: str) -> int:
        """Defines the label that `text` starts with, if it does with a new one. Returns the column after it."""
        unit, label = self.unit, _LABEL.match(text)
        if not label or label[1] in unit.symbols:
            return 0
        unit.symbols.labels[label[1]] = Symbol(unit.section, len(unit.section.data), line)
        return label.end()

    def _instruction(self, line: SourceLine, text: str, start: int) -> bytes | None:
        """`text` is at column `start` of the line."""
        if self.unit.object.is_apple and _RANKED_OTHERWISE.search(text):
            return None
        jump = _JUMP.fullmatch(text)
        opening = jump and _opening(jump[1])
        if not (jump and opening):
            code = plain_code(text)
        elif jump[3]:
            return self._jump_to_symbol(line, jump[3], opening, start)
        elif opening.aim:
            code = _aimed(opening, int(jump[2]))
        elif int(jump[2]) % PAGE:
            return self._jump_into_page(line, int(jump[2]), opening, start)
        else:
            code = plain_code(text)
        if not code or len(code) != 4:
            return None
        if code[3] in _SVE_TOP_BYTES and is_prefix(int.from_bytes(code, "little")):
            return None  # The full path looks at what follows it.
        self._known[text] = code
        return code

    def _jump_into_page(self, line: SourceLine, distance: int, opening: _Opening, start: int) -> bytes:
        """Only the linker knows which page `.+N` is in."""
        section = self.unit.section
        offset = len(section.data)
        here = self.unit.symbols.anonymous_label(Symbol(section, offset, line))
        section.references.append(Reference(offset, here, distance, line, start + len(opening.text)))
        return opening.code

    def _jump_to_symbol(self, line: SourceLine, target: str, opening: _Opening, start: int) -> bytes | None:
        unit = self.unit
        label = unit.symbols.labels.get(target)
        if target in unit.symbols.latest or (label and not label.section):
            return None
        self._jumps.append((unit.section, len(unit.section.data), opening, target, line, start))
        return opening.code

    def _finish_jumps(self) -> None:
        """For when every symbol is known. A target had no value at its jump, but a later line may have set one."""
        unit, labels, values = self.unit, self.unit.symbols.labels, self.unit.symbols.latest
        shared = unit.object.exported | unit.object.weak  # The linker may choose another definition of these.
        for section, offset, opening, target, line, start in self._jumps:
            label = labels.get(target)
            if target in values or (not label.section if label else target in unit.object.sections):
                unit.line = line
                unit.attempt(partial(reassemble, unit, section, offset, " " * start + opening.text + target))
                continue
            is_near = label and label.section is section and target not in shared
            if label and is_near and (code := _aimed(opening, label.value - offset)):
                section.data[offset : offset + 4] = code
            else:
                section.references.append(Reference(offset, target, 0, line, start + len(opening.text)))
