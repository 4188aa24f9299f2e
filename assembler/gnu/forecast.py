"""How large an expansion will be, judged before it is carried out."""

import re
from collections import Counter, defaultdict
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
        own = max(code.count(":", 0, column), 1)  # Labels have the same limit as statements.
        size += times[-1] * (own + (macros[word].least_size if word in macros else 0))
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


class Reading(NamedTuple):
    """A reading of a macro or a file."""

    name: str  # A macro's in lower case. A file's in quotes.
    body: Sequence[Statement]
    start: int  # The size of the expansion before it.
    depth: int  # 1, unless it is inside another call of the same name.


class SizeForecast:
    """An estimate from the text, taking every branch, and from what has been seen so far."""

    def __init__(self) -> None:
        self.bodies: dict[str, Sequence[Statement]] = {}  # By the name of a call.
        self._counts: dict[object, int] = {}  # The largest count of a repeat, by its place and by its text.
        self._callees: dict[object, set[str]] = defaultdict(set)  # By the place of the call.
        self._depths: Counter[str] = Counter()  # The calls of each name that are under way.
        self._largest: dict[tuple[str, int], int] = {}  # Of the calls that have ended, by name and depth of recursion.
        self._totals: dict[str, tuple[int, int]] = {}  # The number and the whole size of the outermost ones.

    def note_repeat(self, line: SourceLine, count: int) -> None:
        for key in (line[:2], line.text):
            self._counts[key] = max(self._counts.get(key, 0), count)

    def start(self, name: str, body: Sequence[Statement], size: int, caller: SourceLine) -> Reading:
        if self._depths:  # Nothing calls the source itself.
            self._callees[caller[:2]].add(name)
        self.bodies[name] = body
        self._depths[name] += 1
        return Reading(name, body, size, self._depths[name])

    def end(self, call: Reading, size: int) -> None:
        name, _, start, depth = call
        self._depths[name] -= 1
        self._largest[name, depth] = max(self._largest.get((name, depth), 0), size - start)
        if depth == 1:
            count, total = self._totals.get(name, (0, 0))
            self._totals[name] = count + 1, total + size - start

    def will_fit(self, calls: Sequence[Reading], size: int) -> bool:
        """`calls` are under way. One that is far past its estimate might go on for ever."""
        sizes = {name: total // count for name, (count, total) in self._totals.items()}
        sizes |= {call.name: 0 for call in calls}
        for name, body, start, depth in reversed(calls):
            # In a recursion, each level's estimate is made from that of the level inside it.
            sizes[name] = max(self._size(body, sizes, 0), self._largest.get((name, depth), 0))
            if start + sizes[name] > STATEMENT_LIMIT or size - start > 2 * sizes[name] + STATEMENT_LIMIT // 100:
                return False
        return True

    def _size(self, body: Sequence[Statement], sizes: dict[str, int], depth: int) -> int:
        """`sizes` has those of the calls that have been estimated, and gains more."""
        size, times = 0, [1]  # For each open block, how often it is read.
        indirect: set[str] = set()
        definitions: list[tuple[str, int]] = []
        for index, (line, code) in enumerate(body):
            word, column = first_word(code)
            if word in (".endr", ".endm") and len(times) > 1:
                times.pop()
            if word == ".endm" and definitions:
                defined, start = definitions.pop()
                self.bodies.setdefault(defined, body[start:index])
            names = {code[column + len(word) :].strip() if word == ".include" else word}
            if "\\" in code[column : column + len(word) + 1]:
                # A parameter names it. Until this line is reached, it is taken to be like the last such line.
                names = indirect = self._callees.get(line[:2], indirect)
            size += sum(times) * size_of(1, bulk(code))
            if word in REPEATS:
                count = _least_count(code[column:]) or self._counts.get(line[:2]) or self._counts.get(line.text, 1)
                times.append(min(times[-1] * count, STATEMENT_LIMIT))
            elif word == ".macro":
                found = NAME.search(code, column + len(word))
                definitions.append((found[0].lower() if found else "", index + 1))
                times.append(0)
            elif times[-1]:
                size += times[-1] * max((self._call_size(name, sizes, depth) for name in names), default=0)
        return size

    def _call_size(self, name: str, sizes: dict[str, int], depth: int) -> int:
        if name in self.bodies and name not in sizes and depth < NESTING_LIMIT:
            sizes[name] = 0  # For a call of itself.
            sizes[name] = self._size(self.bodies[name], sizes, depth + 1)
        return sizes.get(name, 0)
