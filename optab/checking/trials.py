"""Runs a kernel that was right on a case's own inputs on more, which are chosen to expose what those can hide."""

from dataclasses import replace

from codegen.compiler import Function
from optab.checking.cases import Case
from optab.checking.comparison import Comparison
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
    if "@" in case.expression:
        trials, kind = probes(case.expression, case.inputs, case.expected.values, search), "inputs that test each term"
    else:
        trials, kind = redrawn(case), "other inputs"
    for inputs, expected in trials:
        calls = call_twice(caller, symbol, strict_arguments(function, inputs), expected.values)
        comparison = calls.compared_with(replace(expected, ulp=ulp))
        if comparison.complaint:
            return replace(comparison, complaint=f"on {kind}, {comparison.complaint}")
    return None
