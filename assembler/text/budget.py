"""The work that a preprocessor may do, so that a runaway is refused within seconds."""

from assembler.limits import SOURCE_LIMIT, STEP_LIMIT
from assembler.text.diagnostics import LimitError

SEARCH_STEPS = 200  # To find a file and read it.
_EARNED_BY_A_LINE = 64
_LINE_STEPS = 8
_CHARACTERS_IN_A_STEP = 4


class Budget:
    """Each line as written earns steps, so a long source may do more. No more than the limit can be saved up."""

    def __init__(self) -> None:
        self._left = STEP_LIMIT
        self._included: set[str] = set()
        self._characters = 0

    def earn(self) -> None:
        self._left = min(self._left + _EARNED_BY_A_LINE, STEP_LIMIT)

    def spend(self, steps: int) -> None:
        self._left -= steps
        if self._left < 0:
            raise LimitError(f"macros and includes take more than the limit of {STEP_LIMIT:,} steps")

    def include(self, text: str) -> bool:
        """Whether the text is new. Only then do its lines earn steps."""
        self._characters += len(text)
        if self._characters > SOURCE_LIMIT:
            raise LimitError(f"includes add more than the limit of {SOURCE_LIMIT >> 20} MiB")
        is_new = text not in self._included
        self._included.add(text)
        self.spend(
            SEARCH_STEPS + (0 if is_new else _LINE_STEPS * text.count("\n") + len(text) // _CHARACTERS_IN_A_STEP)
        )
        return is_new
