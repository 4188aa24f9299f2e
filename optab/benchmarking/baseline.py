"""A saved run as a budget: no row may be much slower than it was then."""

import re
import sys
from collections.abc import Mapping
from dataclasses import replace
from fractions import Fraction
from typing import Any

from common.errors import Error, quoted
from optab.benchmarking.rows import Row
from optab.checking.json_text import read_json
from optab.files import display_name, read_input

DEFAULT_TOLERANCE = 1.0  # percent
_LARGEST_FILE = 256 << 20
_SPACE_OUTSIDE_STRINGS = re.compile(r"""("(?>[^"\\]|\\.)*+"?|'(?>[^'\\]|\\.)*+'?)|\s++""")
_Key = tuple[str, str, frozenset[tuple[str, int]]]


class Baseline:
    def __init__(self, path: str, tolerance: float, cold: bool, vector_bits: int | None = None) -> None:
        """`cold` and `vector_bits` are how the new rows are timed."""
        if not isinstance(tolerance, int | float) or not 0 <= tolerance <= sys.float_info.max:
            raise Error(f"error: the tolerance must be a percentage, zero or more, not {quoted(tolerance)}")
        self._tolerance: float = float(tolerance)
        self._budgets: dict[_Key, int | None] = {}
        data = read_input(path, _LARGEST_FILE)
        try:
            for number, row in enumerate(_saved_rows(read_json(data).value, cold, vector_bits), 1):
                self._add(f"row {number}", row)
        except Error as error:
            raise Error(f"{display_name(path)}: error: {error}") from None

    def judged(self, row: Row) -> Row:
        saved = self._budgets.get(_key(row.call, row.core, row.vary))
        return replace(row, baseline=saved, over_budget=self._complaint(row, saved))

    def _complaint(self, row: Row, saved: int | None) -> str | None:
        if row.cost is None:
            return None
        if saved is None:
            return "the baseline has no figure for this row; save a new one with --json"
        if 100 * (row.cost - saved) <= Fraction(str(self._tolerance)) * saved:  # Exact at the very edge.
            return None
        unit = "instructions" if row.cycles is None else "cycles"
        return f"{row.cost:,} {unit} is more than {self._tolerance:g}% over the baseline's {saved:,}"

    def _add(self, name: str, row: object) -> None:
        if not isinstance(row, dict):
            raise Error(f"{name} is not an object")
        for key in ("call", "core"):
            if not isinstance(row.get(key), str):
                raise Error(f'{name} needs "{key}", a string')
        if not isinstance(vary := row.get("vary") or {}, dict):
            raise Error(f'"vary" in {name} must be an object, such as {{"n": 64}}')
        measure = "instructions" if row["core"] == "none" else "cycles"
        if measure not in row:
            raise Error(f'{name} has no "{measure}"')
        budget = None if row[measure] is None else _whole(row[measure], f'"{measure}" in {name}')  # None: it failed.
        if budget is not None and budget < 0:
            raise Error(f'"{measure}" in {name} is negative')
        values = {each: _whole(value, f"{each!r:.40} in {name}") for each, value in vary.items()}
        if self._budgets.setdefault(_key(row["call"], row["core"], values), budget) != budget:
            raise Error(f"{name} repeats an earlier row with other {measure}; remove one of them")


def _saved_rows(document: Any, cold: bool, vector_bits: int | None) -> list[object]:
    """A bare list is what `jq .rows` leaves."""
    rows = document.get("rows") if isinstance(document, dict) else document
    if not isinstance(rows, list):
        raise Error('it has no list of "rows"; a baseline is what `optab bench --json` writes')
    if isinstance(document, dict) and document.get("cold", cold) != cold:
        raise Error(f"it was saved {'without' if cold else 'with'} --cold, so its cycles are not comparable")
    if isinstance(document, dict) and (saved := document.get("vector_bits")) != vector_bits:
        option = "no --vector-bits" if saved is None else f"--vector-bits {quoted(saved):.40}"
        raise Error(f"it was saved with {option}; give the same now, or save it again")
    return rows


def _whole(value: object, name: str) -> int:
    """Some tools write every number with a point."""
    if type(value) is int or (isinstance(value, float) and value.is_integer()):
        return int(value)
    raise Error(f"{name} must be a whole number, not {quoted(value):.40}")


def _key(call: str, core: str, vary: Mapping[str, int]) -> _Key:
    """Neither spaces nor a result's type change what a call costs."""
    return re.sub(r"->\w+$", "", _SPACE_OUTSIDE_STRINGS.sub(r"\1", call)), core, frozenset(vary.items())
