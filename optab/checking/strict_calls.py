"""Runs a kernel that may be wrong: it may write only its output, and must keep what its caller relies on."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from codegen.compiler import Function
from common.errors import Error
from optab.checking.cases import Array
from optab.kernel import arguments_for
from optab.program import Program
from optab.result import Result, result_of
from simulator.faults import OUT_OF_INSTRUCTIONS, Fault
from simulator.process.calling import Caller
from simulator.process.process import Process
from simulator.timing.cores import Core


class EntryPoint(NamedTuple):
    program: Program
    symbol: str


class NamedArguments(NamedTuple):
    """`named` has all of a call's arguments in order, `output` among them, under the names that errors use."""

    named: Mapping[str, object]
    output: Array


def entry_of(program: Program, path: str, symbol: str) -> EntryPoint:
    if symbol not in program.image.symbols:
        known = [name for name in program.image.symbols if name.isidentifier()][:5]
        choices = f" ({', '.join(known)})" if known else ""
        raise Error(f"{path}: error: it has no symbol {symbol!r}; name its function with --entry{choices}")
    return EntryPoint(program, symbol)


def strict_arguments(function: Function, inputs: Mapping[str, Array]) -> NamedArguments:
    values, output = arguments_for(function, inputs)
    names = [*(f"input {key}" for key in function.inputs), "the result", *map(str, function.sizes)]
    guarded = [
        _read_only(value) if isinstance(value, np.ndarray) and value is not output else value for value in values
    ]
    return NamedArguments(dict(zip(names, guarded, strict=True)), output)


def call_strictly(entry: EntryPoint, arguments: NamedArguments, core: Core | None, cold: bool, limit: int) -> Result:
    """The result of the first call on a new machine if `cold`, and otherwise of the second."""
    process = Process(entry.program.image, core)
    try:
        call_on(process, entry.symbol, arguments, cold, limit)
    except Fault as fault:
        if fault.status == OUT_OF_INSTRUCTIONS:
            raise Error(f"{entry.symbol} had not returned after {limit:,} instructions; an endless loop?") from None
        raise
    return replace(result_of(process), output=arguments.output)


def call_on(process: Process, symbol: str, arguments: NamedArguments, cold: bool, limit: int) -> None:
    """Twice, unless `cold` or there are no caches to warm."""
    caller, output = Caller(process), arguments.output
    caller.construct(limit)
    for _ in range(1 if cold or process.cpu.core is None else 2):
        output.reshape(-1).view(np.uint8).fill(blank_byte(output.dtype))
        caller.call_strictly(symbol, arguments.named, limit)


def blank_byte(dtype: np.dtype[Any]) -> int:
    """What fills an output before the call: NaNs or unlikely integers, so that an element left out does not pass."""
    return 0xA5 if dtype.kind in "iub" else 0xFF


def _read_only(array: Array) -> Array:
    """The guest's copy of such an array is mapped read-only, so a store to it faults at its own line."""
    view = array.view()
    view.flags.writeable = False
    return view
