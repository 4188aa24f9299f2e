"""The rows of a benchmark: every call, on every core, for every combination of the values that vary."""

import math
import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Executor
from contextlib import closing
from itertools import product

from common.errors import Error
from optab.benchmarking.baseline import Baseline
from optab.benchmarking.building import Builder
from optab.benchmarking.dispatch import measured
from optab.benchmarking.measuring import Settings, Task
from optab.benchmarking.rows import Row
from optab.calls.call import Call
from optab.program import Program
from optab.targets import CoreName
from simulator.timing.cores import Core, optional_core

MOST_ROWS = 100_000
_MANY = 16  # Rows that together repay compiling the timing model, however short each is.


class Sweep:
    """Making one builds the programs. What would fail every row of a call is refused then, and not reported in each."""

    def __init__(
        self,
        program: Builder,
        against: Builder | None,
        calls: Sequence[str],
        cores: Sequence[CoreName],
        vary: Mapping[str, Sequence[int]],
        settings: Settings,
    ) -> None:
        self.size = len(calls) * len(cores) * math.prod(map(len, vary.values()))
        if self.size > MOST_ROWS:
            raise Error(f"error: {self.size:,} rows are past the limit of {MOST_ROWS:,}; vary less at a time")
        self._vary, self._settings = vary, settings
        self._calls = list(map(Call, calls))
        for call in self._calls:
            self._check(call)
        self._cores = [optional_core(core, settings.vector_bits) for core in cores]
        self._names = _names(cores, self._cores)
        self._programs = {each: _built(program, each, cores) for each in self._functions()}
        self._others = {each: _built(against, each, cores) for each in self._functions() if against}
        self._finished: dict[int, Row] = {}

    @property
    def rows(self) -> list[Row]:
        """Those that are finished, in order. After an interrupt, that is not all of them."""
        return [self._finished[index] for index in sorted(self._finished)]

    @property
    def unfinished(self) -> int:
        return self.size - len(self._finished)

    def run(self, executor: Executor | None, baseline: Baseline | None, on_row: Callable[[], None]) -> None:
        with closing(measured(self._tasks(), executor)) as rows:
            for index, row in rows:
                self._finished[index] = baseline.judged(row) if baseline else row
                on_row()

    def _functions(self) -> Iterable[str]:
        return dict.fromkeys(call.function for call in self._calls)

    def _combinations(self) -> Iterator[dict[str, int]]:
        return (dict(zip(self._vary, values, strict=True)) for values in product(*self._vary.values()))

    def _check(self, call: Call) -> None:
        first: Error | None = None
        for values in self._combinations():
            try:
                call.check(values, self._settings.max_memory)
                return
            except Error as error:
                first = first or error
                if not values.keys() >= set(call.names):
                    break
        assert first
        raise first

    def _tasks(self) -> Iterator[Task]:
        for call, (at, core) in product(self._calls, enumerate(self._cores)):
            programs = self._programs[call.function][at], self._others[call.function][at] if self._others else None
            for values in self._combinations():
                yield Task(call, self._names[at], core, values, *programs, self._settings, self.size >= _MANY)


def _built(builder: Builder, function: str, cores: Sequence[CoreName]) -> list[Program | Error]:
    """A source may have a function only for the cores with some feature."""
    programs = [builder.program(function, core) for core in cores]
    if len(errors := [each for each in programs if isinstance(each, Error)]) == len(programs):
        raise errors[0]
    return programs


def _names(choices: Sequence[CoreName], cores: Sequence[Core | None]) -> list[str]:
    """Two files may describe cores of one name. Each of those goes by its path."""
    paths = ["none" if choice is None else os.fsdecode(choice) for choice in choices]
    names = {path: core.name if core else "none" for path, core in zip(paths, cores, strict=True)}
    uses = Counter(names.values())
    return [names[path] if uses[names[path]] == 1 else path for path in paths]
