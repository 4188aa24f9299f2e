"""Runs a kernel that was right on a case's own inputs on more, which are chosen to expose what those can hide."""

from collections.abc import Iterator
from dataclasses import replace

from codegen.compiler import Function
from optab.checking.cases import Case, Trial
from optab.checking.comparison import Comparison
from optab.checking.line_probes import line_probes
from optab.checking.operations import REDUCING, operations_in, parse
from optab.checking.probes import probes
from optab.checking.random_cases import redrawn
from optab.checking.strict_calls import call_twice, strict_arguments
from simulator.process.calling import Caller
from simulator.process.process import Process


def first_failure(
    process: Process, symbol: str, function: Function, case: Case, limit: int, ulp: int = 0, search: bool = True
) -> Comparison | None:
    """`process` is newly loaded, and `function` has the kernel's signature.

    `search` is that of `probes`, which may raise Inconclusive.
    """
    process.cpu.timing = None  # The kernel may ask which core it is on, but nobody reads these cycles.
    caller = Caller(process, limit, warns=False)
    for kind, (inputs, expected) in _trials(case, search):
        calls = call_twice(caller, symbol, strict_arguments(function, inputs), expected.values)
        comparison = calls.compared_with(replace(expected, ulp=ulp))
        if comparison.complaint:
            return replace(comparison, complaint=f"on {kind}, {comparison.complaint}")
    return None


def _trials(case: Case, search: bool) -> Iterator[tuple[str, Trial]]:
    """Each with what a complaint calls it."""
    reduces = any(each.op in REDUCING for each in operations_in(parse(case.expression, case.inputs)))
    if "@" in case.expression:
        for trial in probes(case.expression, case.inputs, case.expected.values, search and not reduces):
            yield "inputs that test each term", trial
    if "@" not in case.expression or (reduces and search):
        yield from (("other inputs", trial) for trial in redrawn(case))
    if reduces and search:
        yield from (("inputs that test each element", trial) for trial in line_probes(case.expression, case.inputs))
