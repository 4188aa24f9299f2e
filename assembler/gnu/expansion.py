"""Where statements come from: a stack of files, macro calls and repeats, kept within the limits."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import chain, repeat
from typing import NamedTuple

from assembler.gnu.conditionals import TESTS, Conditionals
from assembler.gnu.macros import NAME, Macro, MacroArguments, expand
from assembler.gnu.statements import REPEATS, Statement, count_statements, first_word, read_block, statements_in
from assembler.gnu.unit import Unit
from assembler.limits import NESTING_LIMIT, SOURCE_LIMIT, STATEMENT_LIMIT
from assembler.text.diagnostics import LimitError, SourceError
from assembler.text.includes import include_text, search_path
from assembler.text.scanner import Scanner

_PLAIN_COUNT = re.compile(r"\.rept\s+([1-9][0-9]{0,19})\s*")
_PLAIN_CHARACTERS = re.compile(r"\.irpc\s+\w+\s*,\s*(\w+)\s*")
_PLAIN_LIST = re.compile(r"\.irp\s[\w\s,]*")
_ORDINARY_LENGTH = 100  # The limit on statements is enough to bound the work for those up to this long.


class Level(NamedTuple):
    """A file, a macro or a repeat that is being read."""

    statements: Iterator[Statement]
    is_macro: bool
    conditionals: int  # How many were open at its start.


class Expansion:
    def __init__(self, unit: Unit, statements: Sequence[Statement]) -> None:
        self.unit = unit
        self.conditionals = Conditionals(unit)
        self.levels = [Level(iter(statements), False, 0)]
        self.macros: dict[str, Macro] = {}
        self.alternate = False
        self._calls = 0
        self._statements = len(statements)
        self._characters = 0

    def call(self, macro: Macro, scanner: Scanner) -> None:
        values = self._arguments(scanner).values(macro)
        self._reserve(len(macro.body), macro.least_size)
        self._spend(macro.bulk)
        self._push(self._expand(macro.body, values), is_macro=True)
        self._calls += 1

    def define(self, scanner: Scanner) -> None:
        body = read_block(self.levels[-1].statements, (".macro",), ".endm")
        name = scanner.require(NAME, "the name of a macro")
        scanner.take(",")
        if name[0].lower() in self.macros:
            raise SourceError(f"macro '{name[0]}' is already defined", name.start(), "remove it first with .purgem")
        parameters = self._arguments(scanner).parameters()
        self.macros[name[0].lower()] = Macro(name[0], parameters, body, self._least_size(body), _bulk(body))

    def purge(self, scanner: Scanner) -> None:
        for name in MacroArguments(scanner).texts():
            if not self.macros.pop(name.lower(), None):
                raise SourceError(f"there is no macro '{name}'")

    def leave_macro(self, scanner: Scanner) -> None:
        if not any(level.is_macro for level in self.levels):
            raise SourceError(".exitm is outside any macro")
        # As in GNU as, inside a repeat it ends only the repeat.
        del self.conditionals.open[self.levels.pop().conditionals :]

    def end(self, scanner: Scanner) -> None:
        self.levels.clear()
        self.conditionals.open.clear()

    def set_alternate(self, alternate: bool) -> None:
        self.alternate = alternate

    def repeat(self, scanner: Scanner) -> None:
        body = self._repeated_block()
        column, count = scanner.position, self.unit.known_number(scanner)
        if count < 0:
            raise SourceError(f"{count} is negative", column)
        self._reserve_repeats(count, body)
        self._push(chain.from_iterable(repeat(body, count if body else 0)))

    def iterate(self, scanner: Scanner, items: Callable[[MacroArguments], Sequence[str]]) -> None:
        body = self._repeated_block()
        name = scanner.require(NAME, "the name of a parameter")[0]
        scanner.take(",")
        values = items(self._arguments(scanner)) or [""]
        self._reserve_repeats(len(values), body)
        self._push([statement for value in values if body for statement in self._expand(body, {name: value})])

    def include(self, scanner: Scanner) -> None:
        name = scanner.string().decode(errors="surrogateescape")
        path, text = include_text(name, search_path(self.unit.line.file, self.unit.include_dirs))
        self._spend(len(text))
        self._reserve(count_statements(text), 0)
        self._push(statements_in(text, path))

    def _repeated_block(self) -> list[Statement]:
        return read_block(self.levels[-1].statements, REPEATS, ".endr")

    def _arguments(self, scanner: Scanner) -> MacroArguments:
        return MacroArguments(scanner, self.unit.known_number if self.alternate else None)

    def _expand(self, body: Sequence[Statement], values: Mapping[str, str]) -> list[Statement]:
        values = {**values, "@": str(self._calls)}
        statements = list(expand(body, values, self.unit.line, self.alternate, self._spend))
        self._reserve(max(len(statements) - len(body), 0), 0)
        return statements

    def _push(self, statements: Iterable[Statement], is_macro: bool = False) -> None:
        if len(self.levels) > NESTING_LIMIT:
            raise LimitError(f"macros, repeats and includes nest deeper than the limit of {NESTING_LIMIT}")
        self.levels.append(Level(iter(statements), is_macro, len(self.conditionals.open)))

    def _reserve(self, count: int, foreseen: int) -> None:
        """Count statements that are about to be read, and that are sure to grow to `foreseen`."""
        if self._statements + max(count, foreseen) > STATEMENT_LIMIT:
            raise LimitError("the source expands to more than the limit of 2 million statements")
        self._statements += count

    def _reserve_repeats(self, count: int, body: Sequence[Statement]) -> None:
        self._reserve(count * len(body), count * self._least_size(body))
        self._spend(count * _bulk(body))

    def _spend(self, characters: int) -> None:
        self._characters += characters
        if self._characters > SOURCE_LIMIT:
            raise LimitError(f"macros, repeats and includes add more than the limit of {SOURCE_LIMIT >> 20} MiB")

    def _least_size(self, body: Sequence[Statement]) -> int:
        """The statements that `body` expands to whatever its arguments, so that a runaway is refused at its start."""
        size, times = 0, [1]
        for _, code in body:
            word, column = first_word(code)
            if word in (".exitm", ".purgem", ".end"):
                break
            size += times[-1] * (1 + (self.macros[word].least_size if word in self.macros else 0))
            if word in TESTS or word in (*REPEATS, ".macro"):
                times.append(min(times[-1] * _least_count(code[column:]), STATEMENT_LIMIT))
            elif word in (".endif", ".endr", ".endm") and len(times) > 1:
                times.pop()
        return size


def _bulk(body: Sequence[Statement]) -> int:
    """The characters of `body` past the ordinary length of a statement."""
    return sum(max(len(code.strip()) - _ORDINARY_LENGTH, 0) for _, code in body)


def _least_count(opening: str) -> int:
    """How often a block is sure to be read, judging by the text of its first statement alone."""
    if count := _PLAIN_COUNT.fullmatch(opening):
        return int(count[1])
    if characters := _PLAIN_CHARACTERS.fullmatch(opening):
        return len(characters[1])
    return opening.count(",") if _PLAIN_LIST.fullmatch(opening) else 0


def _characters(arguments: MacroArguments) -> str:
    parts = arguments.scanner.rest().split('"')  # A space counts only between quotes.
    return "".join(part if index % 2 else part.replace(" ", "") for index, part in enumerate(parts))


def _unopened(closer: str, opener: str) -> Callable[[Expansion, Scanner], None]:
    def refuse(expansion: Expansion, scanner: Scanner) -> None:
        raise SourceError(f"{closer} has no {opener} before it")

    return refuse


EXPANDERS: dict[str, Callable[[Expansion, Scanner], None]] = {
    ".macro": Expansion.define,
    ".endm": _unopened(".endm", ".macro"),
    ".exitm": Expansion.leave_macro,
    ".purgem": Expansion.purge,
    ".altmacro": lambda expansion, _: expansion.set_alternate(True),
    ".noaltmacro": lambda expansion, _: expansion.set_alternate(False),
    ".rept": Expansion.repeat,
    ".rep": Expansion.repeat,
    ".irp": lambda expansion, scanner: expansion.iterate(scanner, MacroArguments.texts),
    ".irpc": lambda expansion, scanner: expansion.iterate(scanner, _characters),
    ".endr": _unopened(".endr", ".rept or .irp"),
    ".include": Expansion.include,
    ".end": Expansion.end,
}
