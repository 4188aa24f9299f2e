"""The .if family: which statements are read, and which are skipped."""

import operator
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from assembler.gnu.macros import squeeze
from assembler.gnu.symbols import symbol_name
from assembler.gnu.unit import Unit
from assembler.text.diagnostics import SourceError
from assembler.text.scanner import Scanner
from common.image import SourceLine

Test = Callable[[Unit, Scanner], bool]

_TWO_TEXTS = re.compile(r"('[^']*'|[^,]*),(.*)")


def _compare(relation: Callable[[int, int], bool], unit: Unit, scanner: Scanner) -> bool:
    return relation(unit.known_number(scanner), 0)


def _is_defined(unit: Unit, scanner: Scanner) -> bool:
    name = symbol_name(scanner)
    return name in unit.symbols or name in unit.common_names or name in unit.object.sections


def _is_blank(unit: Unit, scanner: Scanner) -> bool:
    return not scanner.rest()


def _same_text(unit: Unit, scanner: Scanner) -> bool:
    texts = _TWO_TEXTS.fullmatch(squeeze(scanner.rest()))
    if not texts:
        raise scanner.expected("two texts with a comma between them")
    return texts[1] == texts[2]


def _same_string(unit: Unit, scanner: Scanner) -> bool:
    first = scanner.string()
    scanner.expect(",")
    return first == scanner.string()


def _negated(test: Test) -> Test:
    return lambda unit, scanner: not test(unit, scanner)


TESTS: dict[str, Test] = {
    ".if": partial(_compare, operator.ne),
    **{f".if{name}": partial(_compare, getattr(operator, name)) for name in ("eq", "ne", "lt", "le", "gt", "ge")},
    ".ifdef": _is_defined,
    ".ifndef": _negated(_is_defined),
    ".ifnotdef": _negated(_is_defined),
    ".ifb": _is_blank,
    ".ifnb": _negated(_is_blank),
    ".ifc": _same_text,
    ".ifnc": _negated(_same_text),
    ".ifeqs": _same_string,
    ".ifnes": _negated(_same_string),
}
CONDITIONALS = frozenset((*TESTS, ".elseif", ".else", ".endif"))


@dataclass
class _Conditional:
    line: SourceLine
    decided: bool  # No later branch is read: one has been, or the whole is being skipped.
    reading: bool = False
    had_else: bool = False


class Conditionals:
    def __init__(self, unit: Unit) -> None:
        self.unit = unit
        self.open: list[_Conditional] = []

    @property
    def skipping(self) -> bool:
        return bool(self.open) and not self.open[-1].reading

    def read(self, word: str, scanner: Scanner) -> None:
        """`word` is one of CONDITIONALS."""
        if word in TESTS:
            self.open.append(_Conditional(self.unit.line, decided=self.skipping))
            self._branch(TESTS[word], scanner)
        elif not self.open:
            raise SourceError(f"{word} has no .if before it")
        elif word == ".endif":
            self.open.pop()
        elif self.open[-1].had_else:
            raise SourceError(f"{word} cannot follow .else")
        else:
            self.open[-1].had_else = word == ".else"
            self._branch(TESTS[".if"] if word == ".elseif" else lambda unit, scanner: True, scanner)

    def _branch(self, test: Test, scanner: Scanner) -> None:
        conditional = self.open[-1]
        conditional.reading = False
        if conditional.decided:
            scanner.rest()
            return
        conditional.decided = True  # A test that is in error chooses no branch.
        conditional.reading = conditional.decided = test(self.unit, scanner)

    def finish(self) -> None:
        for conditional in self.open:
            self.unit.object.diagnostics.add(conditional.line, SourceError("this .if has no .endif"))
