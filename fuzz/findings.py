"""Tells kinds of failure apart, and keeps a reduced input of each."""

import time
import traceback
from pathlib import Path

from fuzz.target import ROOT, Check

_SECONDS_TO_REDUCE = 8


def failure(check: Check, data: bytes) -> BaseException | None:
    from fuzz.confinement import Overrun  # It imports the simulator, which atheris must be the first to import.

    try:
        check(data)
    except (Exception, Overrun) as error:
        return error
    return None


def kind_of(error: BaseException) -> str:
    """The type, and the last function of ours that it came through."""
    frames = traceback.extract_tb(error.__traceback__)
    ours = [frame for frame in frames if Path(frame.filename).is_relative_to(ROOT) and ".venv" not in frame.filename]
    last = [frame for frame in ours if Path(frame.filename).stem != "confinement"][-1]
    return f"{type(error).__name__}-{Path(last.filename).stem}-{last.name.strip('<>_')}"


def reduced(check: Check, data: bytes, kind: str) -> bytes:
    """Drops ever smaller pieces while the failure stays the same."""
    deadline, size = time.process_time() + _SECONDS_TO_REDUCE, len(data) // 2
    while size:
        at = 0
        while at < len(data) and time.process_time() < deadline:
            shorter = data[:at] + data[at + size :]
            if (error := failure(check, shorter)) and kind_of(error) == kind:
                data = shorter
            else:
                at += size
        size //= 2
    return data


class Recorder:
    """A check that saves its failures and goes on, so that one bug does not hide the next."""

    def __init__(self, check: Check, folder: Path) -> None:
        self._check = check
        self._folder = folder
        self._seen: set[str] = set()

    def __call__(self, data: bytes) -> None:
        error = failure(self._check, data)
        if error is None or (kind := kind_of(error)) in self._seen:
            return
        self._seen.add(kind)
        (self._folder / kind).write_bytes(data)
        traceback.print_exception(error, limit=-8)
        (self._folder / kind).write_bytes(reduced(self._check, data, kind))
