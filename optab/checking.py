"""Lowers, assembles and simulates test vectors, and compares the results with the expected ones."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from codegen.compiler import compile_expression, require_level
from isa.errors import Error
from optab.kernel import require_core, simulate, type_of
from optab.ulp import ulp_distances
from optab.webnn import Case, Unsupported, find_files, read_cases
from simulator.cores import DEFAULT_CORE

Status = Literal["passed", "failed", "skipped"]


@dataclass(frozen=True)
class Outcome:
    """One case. A figure is None if it was not measured; so is `max_ulp` if only one side of an element is NaN."""

    name: str
    status: Status
    max_ulp: int | None = None
    instructions: int | None = None
    cycles: int | None = None
    reason: str | None = None


@dataclass(frozen=True)
class Report:
    passed: int
    failed: int
    skipped: int
    cases: tuple[Outcome, ...]


def check(
    *paths: str | os.PathLike[str],
    core: str | Path | None = DEFAULT_CORE,
    opt: int = 2,
    op: str | None = None,
    ulp: int | None = None,
    cold: bool = False,
) -> Report:
    """Checks the vectors in the files and folders. `ulp` replaces WebNN's tolerance for each op."""
    if not all(isinstance(path, str | os.PathLike) for path in paths):
        raise Error('check takes each path as an argument of its own, as in check("div.json", "mul.json")')
    return summarize(Checker(core, opt, ulp, cold).run(read_cases(find_files(paths), op)))


def summarize(outcomes: Iterable[Outcome]) -> Report:
    cases = tuple(outcomes)
    statuses = [case.status for case in cases]
    return Report(statuses.count("passed"), statuses.count("failed"), statuses.count("skipped"), cases)


@dataclass(frozen=True)
class Checker:
    core: str | Path | None = DEFAULT_CORE
    opt: int = 2
    ulp: int | None = None
    cold: bool = False

    def __post_init__(self) -> None:
        # A bad option is the caller's error, and must not be taken for a case's.
        require_core(self.core)
        require_level(self.opt)
        if self.ulp is not None and not (isinstance(self.ulp, int) and self.ulp >= 0):
            raise Error(f"the tolerance is a whole number of ULP from 0 up, not {self.ulp!r}")

    def run(self, cases: Iterable[Case | Unsupported]) -> Iterator[Outcome]:
        for case in cases:
            yield self._check(case) if isinstance(case, Case) else Outcome(case.name, "skipped", reason=case.reason)

    def _check(self, case: Case) -> Outcome:
        types = {key: type_of(key, array) for key, array in case.inputs.items()}
        try:
            function = compile_expression(case.operator.expression, types, self.opt)
        except Error as error:
            return Outcome(case.name, "skipped", reason=str(error))
        if function.output != (expected := type_of("expected", case.expected)):
            return Outcome(case.name, "failed", reason=f"the result is {function.output}, but {expected} is expected")
        try:
            result = simulate(function, case.inputs, self.core, self.cold)
        except Error as error:
            return Outcome(case.name, "failed", reason=str(error))
        assert result.output is not None
        tolerance = case.operator.tolerance(case.inputs) if self.ulp is None else self.ulp
        max_ulp, reason = _compare(result.output, case.expected, tolerance)
        return Outcome(case.name, "failed" if reason else "passed", max_ulp, result.instructions, result.cycles, reason)


def _compare(actual: NDArray[Any], expected: NDArray[Any], tolerance: int) -> tuple[int | None, str | None]:
    """The worst error, and a description of it if it is past `tolerance`."""
    distances = ulp_distances(actual, expected)
    worst = distances.max(initial=0)
    max_ulp = int(worst) if np.isfinite(worst) else None
    if max_ulp is not None and max_ulp <= tolerance:
        return max_ulp, None
    index = tuple(map(int, np.unravel_index(distances.argmax(), actual.shape)))
    return max_ulp, f"result{list(index)} is {actual[index]!s}, expected {expected[index]!s} within {tolerance} ULP"
