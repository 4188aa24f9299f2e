"""The program that a row runs. Sources are built for each core, since feature macros and C's flags follow it."""

import os
from collections.abc import Callable, Sequence
from contextlib import suppress

from common.errors import Error
from optab.files import display_name
from optab.program import Program
from optab.targets import CoreName, follows_the_core

Load = Callable[[CoreName, Sequence[str] | None], Program]  # For a core, and for some functions or else for any.
_ARCHIVE_MAGIC = (b"!<arch>\n", b"!<thin>\n")


class Builder:
    """Loads no more often than the program could differ. With no `files`, it is taken to follow the core."""

    def __init__(self, load: Load, files: Sequence[str] = (), name: str = "the program") -> None:
        self._load, self._name = load, " ".join(map(display_name, files)) or name
        self._follows_core = not files or follows_the_core(files)
        # Each function gets only the members that it needs, so its addresses do not depend on the other calls.
        self._follows_function = all(map(os.path.isfile, files)) and any(map(_is_archive, files))
        self._loaded: dict[tuple[CoreName, str | None], Program | Error] = {}

    @property
    def programs(self) -> list[Program]:
        """Those that have been built."""
        return [each for each in self._loaded.values() if isinstance(each, Program)]

    def program(self, function: str, core: CoreName) -> Program | Error:
        key = core if self._follows_core else None, function if self._follows_function else None
        if key not in self._loaded:
            try:
                self._loaded[key] = self._load(core, [function] if self._follows_function else None)
            except Error as error:
                self._loaded[key] = error
        program = self._loaded[key]
        if isinstance(program, Program) and function not in program.image.symbols:
            return self._absence(function, program)
        return program

    def _absence(self, function: str, program: Program) -> Error:
        from isa.diagnosis import closest

        symbols = program.image.symbols
        in_cpp = (name for name in symbols if name.startswith("_Z") and f"{len(function)}{function}" in name)
        close = next(in_cpp, None) or closest(function, symbols)
        return Error(f"error: {self._name} has no symbol '{function}'" + (f"; did you mean {close}?" if close else ""))


def _is_archive(path: str) -> bool:
    with suppress(OSError), open(path, "rb") as file:  # Loading will say what is wrong.
        return file.read(len(_ARCHIVE_MAGIC[0])) in _ARCHIVE_MAGIC
    return False
