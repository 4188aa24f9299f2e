"""`optab.bench`."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import Executor
from itertools import islice
from numbers import Integral
from typing import Any

from common.errors import Error, quoted
from optab.benchmarking.baseline import DEFAULT_TOLERANCE, Baseline
from optab.benchmarking.building import Builder
from optab.benchmarking.measuring import Settings
from optab.benchmarking.rows import Row
from optab.benchmarking.sweep import MOST_ROWS, Sweep
from optab.machine import whole_number
from optab.program import FilePath, Program, load_files
from optab.targets import CoreName
from simulator.execution.memory import DEFAULT_LIMIT
from simulator.execution.processor import DEFAULT_INSTRUCTION_LIMIT
from simulator.timing.cores import DEFAULT_CORE

Source = Program | FilePath | Sequence[FilePath] | Callable[[CoreName], Program]


def bench(
    program: Source,
    calls: str | Iterable[str],
    vary: Mapping[str, int | Iterable[int]] | None = None,
    cores: CoreName | Iterable[CoreName] = DEFAULT_CORE,
    executor: Executor | None = None,
    *,
    against: Source | None = None,
    ulp: int = 0,
    cold: bool = False,
    baseline: FilePath | None = None,
    tolerance: float = DEFAULT_TOLERANCE,
    max_instructions: int = DEFAULT_INSTRUCTION_LIMIT,
    max_memory: int = DEFAULT_LIMIT,
    vector_bits: int | None = None,
) -> list[Row]:
    """A row for each call, core and combination of `vary`, in that order, as `optab bench` gives them.

    `program` and `against` are each a program, files to build for each core, or a function that gives a core's
    program. A row that fails has an `error`, and raises nothing. Ctrl-C's exception has the finished ones as `rows`.
    """
    if executor is not None and not hasattr(executor, "submit"):
        raise Error(f"error: executor= takes a concurrent.futures.Executor, not {type(executor).__name__}")
    if not isinstance(baseline, str | os.PathLike | None):
        raise Error(f"error: baseline= takes the path of a JSON file, not {type(baseline).__name__}")
    counts = {"ulp": ulp, "max_instructions": max_instructions, "max_memory": max_memory}
    counts = {name: whole_number(name, value) for name, value in counts.items()}
    settings = Settings(bool(cold), vector_bits=vector_bits, **counts)
    budget = None if baseline is None else Baseline(os.fsdecode(baseline), tolerance, settings.cold, vector_bits)
    builders = _builder(program, "the program"), None if against is None else _builder(against, "against=")
    sweep = Sweep(*builders, _listed(calls, "calls"), _listed(cores, "cores"), _values(vary), settings)
    try:
        sweep.run(executor, budget, lambda: None)
    except KeyboardInterrupt as interrupt:
        vars(interrupt)["rows"] = sweep.rows
        raise
    return sweep.rows


def _builder(source: Any, name: str) -> Builder:
    if isinstance(source, Program):
        return Builder(lambda *_: source, name=name)
    if callable(source):
        return Builder(lambda core, _: _program(source(core), name), name=name)
    given = _listed(source, name)
    if not all(isinstance(each, str | os.PathLike) for each in given):
        raise Error(f"error: {name} must be what optab.load gives, or paths, or a function of the core")
    paths = list(map(os.fsdecode, given))
    return Builder(lambda core, functions: load_files(paths, core=core, entries=functions), paths)


def _program(made: object, name: str) -> Program:
    if not isinstance(made, Program):
        raise Error(f"error: the function for {name} must return what optab.load gives, not {type(made).__name__}")
    return made


def _listed(given: Any, name: str) -> list[Any]:
    """One thing stands for a list of it."""
    is_single = isinstance(given, str | bytes) or not isinstance(given, Iterable) or getattr(given, "ndim", 1) == 0
    listed = [given] if is_single else list(islice(given, MOST_ROWS + 1))
    if not listed:
        raise Error(f"error: {name} must not be empty")
    if len(listed) > MOST_ROWS:
        raise Error(f"error: {name} alone is past the limit of {MOST_ROWS:,} rows")
    return listed


def _values(vary: object) -> dict[str, list[int]]:
    if not isinstance(vary, Mapping | None):
        raise Error(f"error: vary= takes a dict, such as {{'n': [64, 256]}}, not {type(vary).__name__}")
    values = {name: _listed(given, f"vary[{quoted(name)}]") for name, given in (vary or {}).items()}
    for name, listed in values.items():
        if not (isinstance(name, str) and name.isidentifier()):
            raise Error(f"error: a key of vary= must be a name, such as 'n', not {quoted(name)}")
        for value in listed:
            if not isinstance(value, Integral):
                raise Error(f"error: vary[{name!r}] takes whole numbers, not {quoted(value)}")
    return {name: list(map(int, listed)) for name, listed in values.items()}
