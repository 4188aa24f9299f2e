"""The ways in which a guest program can end badly, and warnings of what it may go on from."""

import sys
from contextlib import suppress

from common.errors import Error

ILLEGAL, BREAKPOINT, MISALIGNED, BAD_ADDRESS, BROKEN_PIPE = (128 + signal for signal in (4, 5, 7, 11, 13))
INTERRUPTED = 128 + 2
OUT_OF_INSTRUCTIONS = 124


class Fault(Error):
    """`status` is what a shell would report. The processor adds `place`: the source line and the instruction."""

    def __init__(self, status: int, cause: str, address: int | None = None) -> None:
        super().__init__(cause)
        self.status = status
        self.cause = cause
        self.address = address
        self.place = ("", "")

    def __str__(self) -> str:
        where, instruction = self.place
        return f"{where}error: {self.cause}{instruction}"


def warn(text: str) -> None:
    """The run goes on even if standard error is closed or full."""
    if sys.stderr:
        with suppress(OSError, ValueError):
            print(f"warning: {text}", file=sys.stderr)
