"""Lowers, assembles and simulates each case, and compares the result with the expected one."""

import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from numbers import Integral
from pathlib import Path
from typing import Literal, get_args

from codegen.compiler import Function, compile_expression, require_target
from common.errors import Error, quoted
from optab.checking.cases import Array, Case, Expectation, Suite, Unrunnable
from optab.checking.probes import Inconclusive
from optab.checking.random_cases import DEFAULT_SIZE, expression_case
from optab.checking.reference import evaluate
from optab.checking.strict_calls import EntryPoint, NamedArguments, call_twice, entry_of, sized_by, strict_arguments
from optab.checking.sums import accumulating
from optab.checking.trials import first_failure
from optab.checking.vector_files import find_files, read_suite
from optab.kernel import require_flag, type_of
from optab.program import assemble, load
from simulator.execution.processor import DEFAULT_INSTRUCTION_LIMIT
from simulator.faults import OUT_OF_INSTRUCTIONS
from simulator.process.calling import Caller
from simulator.process.process import Process
from simulator.timing.cores import DEFAULT_CORE, optional_core

Status = Literal["passed", "failed", "skipped"]

# A user's kernel is stopped as endless after this many times our instructions, plus the allowance.
_PATIENCE, _ALLOWANCE = 1000, 10**7


@dataclass(frozen=True)
class Outcome:
    """One case. A figure is None if it was not measured; so is `max_ulp` if only one side of an element is NaN.

    When a user's kernel is checked, the figures are its own, and `lowered_cycles` are those of ours.
    """

    name: str
    status: Status
    max_ulp: int | None = None
    instructions: int | None = None
    cycles: int | None = None
    reason: str | None = None
    lowered_cycles: int | None = None


@dataclass(frozen=True)
class Report:
    """`notes` say how the files were taken. Each of `bad_files` could not be read, and is a skipped case too."""

    passed: int
    failed: int
    skipped: int
    cases: tuple[Outcome, ...]
    notes: tuple[str, ...] = ()
    bad_files: tuple[str, ...] = ()


def check(
    *paths: str | os.PathLike[str],
    lower: str | None = None,
    inputs: Mapping[str, str | Array] | None = None,
    size: int | None = None,
    kernel: str | os.PathLike[str] | None = None,
    entry: str | None = None,
    core: str | Path | None = DEFAULT_CORE,
    opt: int = 2,
    op: str | None = None,
    ulp: int | None = None,
    cold: bool = False,
    vector_bits: int | None = None,
    sve: bool = False,
    accumulate: str | None = None,
) -> Report:
    """Checks the vectors in the files and folders, or else the expression `lower` against numpy.

    `inputs` gives each name of the expression an array, or a type for random values, with `size` for each `?`.
    `kernel` is a file whose function `entry` is checked in place of ours. `ulp` replaces the usual tolerances.
    `sve` and `accumulate` are as for `lower`.
    """
    if not all(isinstance(path, str | os.PathLike) for path in paths):
        raise Error('check takes each path as an argument of its own, as in check("div.json", "mul.json")')
    checker = Checker(core, opt, ulp, cold, kernel, entry, vector_bits, sve, accumulate)
    suite = find_suite(find_files(paths), op, lower, inputs, size)
    return summarize(checker.run(suite.cases), suite)


def find_suite(
    files: list[str], op: str | None, lower: str | None, inputs: Mapping[str, str | Array] | None, size: int | None
) -> Suite:
    if lower is None:
        if inputs is not None or size is not None:
            raise Error("--size and the inputs' types go with --lower; a vector file gives its own")
        return read_suite(files, op)
    if files or op is not None:
        raise Error("--lower checks one expression, and takes no vector files and no --op")
    if not (isinstance(lower, str) and isinstance(inputs, Mapping)):
        raise Error('give an expression and its inputs, as in check(lower="a * a", inputs={"a": "?xf32"})')
    if size is not None and not (isinstance(size, Integral) and int(size) >= 0):
        raise Error(f"the size is a whole number from 0 up, not {quoted(size)}")
    return Suite([expression_case(lower, inputs, DEFAULT_SIZE if size is None else int(size))])


def summarize(outcomes: Iterable[Outcome], suite: Suite) -> Report:
    cases = tuple(outcomes)
    statuses = [case.status for case in cases]
    passed, failed, skipped = (statuses.count(status) for status in get_args(Status))
    return Report(passed, failed, skipped, cases, tuple(suite.notes), tuple(suite.bad_files))


class Checker:
    def __init__(
        self,
        core: str | Path | None = DEFAULT_CORE,
        opt: int = 2,
        ulp: int | None = None,
        cold: bool = False,
        kernel: str | os.PathLike[str] | None = None,
        entry: str | None = None,
        vector_bits: int | None = None,
        sve: bool = False,
        accumulate: str | None = None,
    ) -> None:
        # A bad option is the caller's error, and must not be taken for a case's.
        require_flag("sve", sve)
        require_flag("cold", cold)
        if not isinstance(entry, str | None):
            raise Error(f"the entry is the name of a function, not a {type(entry).__name__}")
        if ulp is not None and not (isinstance(ulp, int) and ulp >= 0):
            raise Error(f"the tolerance is a whole number of ULP from 0 up, not {quoted(ulp)}")
        if kernel is None and entry is not None:
            raise Error("--entry names a function of the --kernel file; give that too")
        self._core, self._vector_bits = optional_core(core, vector_bits), vector_bits
        require_target(self._core, opt, sve, accumulate)
        self._sve, self._accumulate = bool(sve), accumulate
        self._opt, self._ulp, self._cold = opt, ulp, cold
        self._theirs = None if kernel is None else _load_entry(kernel, entry or "kernel")

    def run(self, cases: Iterable[Case | Unrunnable]) -> Iterator[Outcome]:
        for case in cases:
            if not isinstance(case, Case):
                yield Outcome(case.name, "skipped", reason=case.reason)
                continue
            with accumulating(self._accumulate):
                # A vector file states its own tolerance, and has no slack.
                loosened = self._accumulate and case.expected.slack is not None
                outcome = self._check(
                    replace(case, expected=evaluate(case.expression, case.inputs)) if loosened else case
                )
            yield outcome

    def _check(self, case: Case) -> Outcome:
        try:
            function = compile_expression(
                case.expression, case.types, self._opt, core=self._core, sve=self._sve, accumulate=self._accumulate
            )
            lowered = EntryPoint(assemble(function.source), function.name)
            arguments = strict_arguments(sized_by(lowered, function, case.inputs), case.inputs)
        except Error as error:
            return Outcome(case.name, "skipped", reason=str(error))
        output, expected = type_of("result", arguments.output), type_of("expected", case.expected.values)
        if output != expected:
            return Outcome(case.name, "failed", reason=f"the result is {output}, but {expected} is expected")
        if self._theirs is None:
            return self._judge(lowered, function, arguments, case, DEFAULT_INSTRUCTION_LIMIT)
        ours = self._measure(lowered, arguments, case, DEFAULT_INSTRUCTION_LIMIT)
        limit = min(_PATIENCE * (ours.instructions or 0) + _ALLOWANCE, DEFAULT_INSTRUCTION_LIMIT)
        try:
            function = sized_by(self._theirs, function, case.inputs)
            arguments = strict_arguments(function, case.inputs)
        except Error as error:
            return Outcome(case.name, "failed", reason=f"in sizing the workspace: {error}")
        return replace(self._judge(self._theirs, function, arguments, case, limit), lowered_cycles=ours.cycles)

    def _judge(
        self, entry: EntryPoint, function: Function, arguments: NamedArguments, case: Case, limit: int
    ) -> Outcome:
        outcome = self._measure(entry, arguments, case, limit)
        # Our kernels are made alike whatever the values and the operations round a product, so they need fewer trials.
        theirs = entry is self._theirs
        if outcome.status != "passed" or not (theirs or (case.random and "@" in case.expression)):
            return outcome
        try:
            failure = first_failure(
                self._loaded(entry), entry.symbol, function, case, limit, self._ulp or 0, search=theirs
            )
        except Inconclusive as error:
            return replace(outcome, status="skipped", reason=str(error)) if self._ulp is None else outcome
        except Error as error:
            return replace(outcome, status="failed", reason=_reason(error, entry, limit))
        if failure:
            return replace(outcome, status="failed", max_ulp=failure.max_ulp, reason=failure.complaint)
        return outcome

    def _loaded(self, entry: EntryPoint) -> Process:
        return Process(entry.program.image, self._core, vector_bits=self._vector_bits)

    def _measure(self, entry: EntryPoint, arguments: NamedArguments, case: Case, limit: int) -> Outcome:
        """The outcome on the case's own inputs."""
        try:
            caller = Caller(self._loaded(entry), limit, warns=False)
            calls = call_twice(caller, entry.symbol, arguments, case.expected.values)
        except Error as error:
            return Outcome(case.name, "failed", reason=_reason(error, entry, limit))
        result = calls.results[0 if self._cold else 1]
        verdict = calls.compared_with(
            case.expected if self._ulp is None else Expectation(case.expected.values, self._ulp)
        )
        status: Status = "failed" if verdict.complaint else "passed"
        return Outcome(case.name, status, verdict.max_ulp, result.instructions, result.cycles, verdict.complaint)


def _reason(error: Error, entry: EntryPoint, limit: int) -> str:
    endless = f"{entry.symbol} had not returned after {limit:,} instructions; an endless loop?"
    return endless if error.status == OUT_OF_INSTRUCTIONS else str(error)


def _load_entry(path: str | os.PathLike[str], symbol: str) -> EntryPoint:
    if not isinstance(path, str | os.PathLike):
        raise Error(f"the kernel is the path of an assembly file, not a {type(path).__name__}")
    return entry_of(load(path), os.fsdecode(path), symbol)
