"""How large an expansion will be, judged before it is carried out."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from assembler.gnu.conditionals import TESTS
from assembler.gnu.growth import bulk, size_of
from assembler.gnu.macros import NAME, Macro
from assembler.gnu.statements import REPEATS, Statement, first_word
from assembler.limits import NESTING_LIMIT, STATEMENT_LIMIT
from common.image import SourceLine

_PLAIN_COUNT = re.compile(r"\.rept\s+([1-9][0-9]{0,19})\s*")
_PLAIN_CHARACTERS = re.compile(r"\.irpc\s+\w+\s*,\s*(\w+)\s*")
_PLAIN_LIST = re.compile(r"\.irp\s[\w\s,]*")


def least_size(body: Sequence[Statement], macros: Mapping[str, Macro]) -> int:
    """The statements that `body` expands to whatever its arguments, so that a runaway is refused at its start."""
    size, times = 0, [1]
    for _, code in body:
        word, column = first_word(code)
        if word in (".exitm", ".purgem", ".end"):
            break
        size += times[-1] * (1 + (macros[word].least_size if word in macros else 0))
        if word in TESTS or word in (*REPEATS, ".macro"):
            times.append(min(times[-1] * _least_count(code[column:]), STATEMENT_LIMIT))
        elif word in (".endif", ".endr", ".endm") and len(times) > 1:
            times.pop()
    return size


def _least_count(opening: str) -> int:
    """How often a block is sure to be read, judging by the text of its first statement alone."""
    if count := _PLAIN_COUNT.fullmatch(opening):
        return int(count[1])
    if characters := _PLAIN_CHARACTERS.fullmatch(opening):
        return len(characters[1])
    return opening.count(",") if _PLAIN_LIST.fullmatch(opening) else 0


class Call(NamedTuple):
    """A reading of a macro or a file."""

    name: str  # A macro's in lower case. A file's in quotes.
    body: Sequence[Statement]
    start: int  # The size of the expansion before it.


class Forecast:
    """An estimate from the text, taking every branch, and from what has been seen so far."""

    def __init__(self) -> None:
        self.bodies: dict[str, Sequence[Statement]] = {}  # By the name of a call.
        self._counts: dict[object, int] = {}  # The largest count of a repeat, by its place and by its text.
        self._finished: Counter[str] = Counter()
        self._finished_size: Counter[str] = Counter()

    def note_repeat(self, line: SourceLine, count: int) -> None:
        for key in (line[:2], line.text):
            self._counts[key] = max(self._counts.get(key, 0), count)

    def note_end(self, call: Call, size: int) -> None:
        self._finished[call.name] += 1
        self._finished_size[call.name] += size - call.start

    def will_fit(self, calls: Sequence[Call], size: int) -> bool:
        """`calls` are under way. One that is far past its estimate, as a recursion gets, might go on for ever."""
        sizes = {name: total // self._finished[name] for name, total in self._finished_size.items()}
        for call in reversed(calls):
            expected = sizes[call.name] = max(self._size(call.body, sizes, 0), sizes.get(call.name, 0))
            is_recursive = sum(other.name == call.name for other in calls) > 1
            if call.start + expected > STATEMENT_LIMIT:
                return False
            if size - call.start > (0 if is_recursive else 2 * expected) + STATEMENT_LIMIT // 100:
                return False
        return True

    def _size(self, body: Sequence[Statement], sizes: dict[str, int], depth: int) -> int:
        """`sizes` has those of the calls that have been estimated, and gains more."""
        size, times = 0, [1]  # For each open block, how often it is read.
        definitions: list[tuple[str, int]] = []
        for index, (line, code) in enumerate(body):
            word, column = first_word(code)
            if word in (".endr", ".endm") and len(times) > 1:
                times.pop()
            if word == ".endm" and definitions:
                defined, start = definitions.pop()
                self.bodies.setdefault(defined, body[start:index])
            name = code[column + len(word) :].strip() if word == ".include" else word
            size += sum(times) * size_of(1, bulk(code))
            if word in REPEATS:
                count = _least_count(code[column:]) or self._counts.get(line[:2]) or self._counts.get(line.text, 1)
                times.append(min(times[-1] * count, STATEMENT_LIMIT))
            elif word == ".macro":
                found = NAME.search(code, column + len(word))
                definitions.append((found[0].lower() if found else "", index + 1))
                times.append(0)
            elif times[-1] and name in self.bodies:
                if name not in sizes and depth < NESTING_LIMIT:
                    sizes[name] = 0  # For a call of itself.
                    sizes[name] = self._size(self.bodies[name], sizes, depth + 1)
                size += times[-1] * sizes.get(name, 0)
        return size
