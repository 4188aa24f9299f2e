"""Typed access to a TOML table, with errors that name the file and the key."""

import reprlib
from collections.abc import Collection
from typing import Any, TypeVar

from common.errors import Error

T = TypeVar("T")

MAX_CYCLES = 100_000
_TYPE_NAMES = {int: "a whole number", str: "a string", bool: "true or false", list: "a list", dict: "a table"}


def suggestion(name: str, known: Collection[str]) -> str:
    """The likeliest meaning of a wrong name, or else all the right ones."""
    from isa.diagnosis import did_you_mean  # It loads the table.

    return did_you_mean(name, known) or f"expected one of: {', '.join(known)}"


class Section:
    def __init__(self, values: dict[str, Any], file: str, prefix: str = "") -> None:
        self.values = values
        self._file = file
        self._prefix = prefix

    def error(self, key: str, cause: str) -> Error:
        return Error(f"{self._file}: error: {self._prefix}{key}: {cause}")

    def allow(self, keys: Collection[str]) -> None:
        """Refuse every key but these."""
        for key in self.values:
            if key not in keys:
                raise self.error(key, f"unknown key; {suggestion(key, keys)}")

    def require_known(self, key: str, name: str, known: Collection[str]) -> str:
        """Refuse a name, found at this key, that is not among the known ones."""
        if name not in known:
            raise self.error(key, f"unknown name '{name}'; {suggestion(name, known)}")
        return name

    def get(self, key: str, kind: type[T]) -> T:
        if key not in self.values:
            raise self.error(key, "missing")
        value = self.values[key]
        if type(value) is not kind:  # not isinstance: a bool is no number here
            raise self.error(key, f"must be {_TYPE_NAMES[kind]}, not {reprlib.repr(value)}")
        return value

    def section(self, key: str, keys: Collection[str] | None = None) -> "Section":
        section = Section(self.get(key, dict), self._file, f"{self._prefix}{key}.")
        if keys is not None:
            section.allow(keys)
        return section

    def number(self, key: str, low: int = 0, high: int = MAX_CYCLES) -> int:
        value = self.get(key, int)
        if not low <= value <= high:
            raise self.error(key, f"must be from {low} to {high}, not {value}")
        return value

    def power_of_two(self, key: str, low: int, high: int) -> int:
        value = self.number(key, low, high)
        if value.bit_count() != 1:
            raise self.error(key, f"must be a power of two, not {value}")
        return value

    def choice(self, key: str, known: Collection[str]) -> str:
        return self.require_known(key, self.get(key, str), known)

    def names(self, key: str) -> list[str]:
        names = self.get(key, list)
        if not all(isinstance(name, str) for name in names):
            raise self.error(key, f"must be a list of strings, not {reprlib.repr(names)}")
        return names
