"""How far macros, repeats and includes have grown a source."""

from collections.abc import Sequence

from assembler.gnu.statements import Statement
from assembler.limits import SOURCE_LIMIT, STATEMENT_LIMIT
from assembler.text.diagnostics import LimitError

_ORDINARY_LENGTH = 100  # The limit on statements is enough to bound the work for those up to this long.
_CHARACTERS_IN_A_STATEMENT = 32  # At this rate, the limits on the two are about the same.
_STATEMENT_STEPS = 12


def bulk(code: str) -> int:
    """Its characters past the ordinary length of a statement."""
    return max(len(code.strip()) - _ORDINARY_LENGTH, 0)


def size_of(statements: int, characters: int) -> int:
    """One measure for both limits."""
    return statements + characters // _CHARACTERS_IN_A_STATEMENT


class BodySize:
    """What one reading of some statements adds."""

    def __init__(self, body: Sequence[Statement]) -> None:
        self.statements = len(body)
        self.characters = sum(bulk(code) for _, code in body)
        self.steps = sum(_STATEMENT_STEPS + len(code) - code.count(" ") for _, code in body)


class Growth:
    def __init__(self, statements: int) -> None:
        self.statements = statements
        self.characters = 0
        self.steps = 0

    @property
    def size(self) -> int:
        return size_of(self.statements, self.characters)

    def expect(self, statements: int) -> None:
        """Refuse at once if this many more would pass the limit."""
        if self.statements + statements > STATEMENT_LIMIT:
            raise LimitError("the source expands to more than the limit of 2 million statements")

    def add_block(self, cost: BodySize, times: int = 1) -> None:
        self.add(times * cost.statements, times * cost.characters, times * cost.steps)

    def add_text(self, characters: int) -> None:
        self.add(0, characters, characters)

    def add(self, statements: int, characters: int, steps: int) -> None:
        """For what is about to be read."""
        self.expect(statements)
        self.statements += statements
        self.characters += characters
        self.steps += steps
        if self.characters > SOURCE_LIMIT:
            raise LimitError(f"macros, repeats and includes add more than the limit of {SOURCE_LIMIT >> 20} MiB")
