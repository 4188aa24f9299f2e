"""Runs a kernel that may be wrong: it may write only its output and workspace, and must keep its caller's registers."""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from codegen.compiler import Function, size_function_of
from common.errors import Error
from optab.checking.cases import Array, Expectation
from optab.checking.comparison import Comparison, compare
from optab.kernel import arguments_for, size_arguments
from optab.program import Program
from optab.result import Result, result_of
from simulator.process.calling import Caller
from simulator.process.process import Process

_FILLERS = (0xFF, 0x5A)  # As floats, NaNs and then large numbers.
_SIZING_INSTRUCTIONS = 10**6


class EntryPoint(NamedTuple):
    program: Program
    symbol: str


class NamedArguments(NamedTuple):
    """`named` has all of a call's arguments in order, `output` among them, under the names that errors use."""

    named: Mapping[str, object]
    output: Array
    workspace: Array | None = None


def entry_of(program: Program, path: str, symbol: str) -> EntryPoint:
    if symbol not in program.image.symbols:
        known = [name for name in program.image.symbols if name.isidentifier()][:5]
        choices = f" ({', '.join(known)})" if known else ""
        raise Error(f"{path}: error: it has no symbol {symbol!r}; name its function with --entry{choices}")
    return EntryPoint(program, symbol)


def sized_by(entry: EntryPoint, function: Function, inputs: Mapping[str, Array]) -> Function:
    """`function` with the workspace that `entry` asks for on these inputs, if its file has a size function."""
    symbol = size_function_of(entry.symbol)
    if symbol not in entry.program.image.symbols:
        return function
    caller = Caller(Process(entry.program.image, None), _SIZING_INSTRUCTIONS, warns=False)
    return replace(function, workspace=int(caller.call(symbol, size_arguments(function, inputs), np.uint64)))


def strict_arguments(function: Function, inputs: Mapping[str, Array]) -> NamedArguments:
    values, output = arguments_for(function, inputs)
    names = [*(f"input {key}" for key in function.inputs), "the result", *map(str, function.sizes)]
    named = dict(zip([*names, "the workspace"], values, strict=False))
    named |= {name: _read_only(np.asarray(named[name])) for name in names[: len(function.inputs)]}
    return NamedArguments(named, output, None if function.workspace is None else np.asarray(values[-1]))


class Calls(NamedTuple):
    """A cold call and a warm one. `outputs` has one array if they agree. `unwritten` is None if no element can be."""

    results: list[Result]
    outputs: list[Array]
    unwritten: Array | None

    def compared_with(self, expected: Expectation) -> Comparison:
        comparisons = [compare(output, expected, self.unwritten) for output in self.outputs]
        return next((each for each in comparisons if each.complaint), comparisons[-1])


def call_twice(caller: Caller, symbol: str, arguments: NamedArguments, likely: Array) -> Calls:
    """The output, the workspace, and memory that is not the kernel's to read, are filled differently before each call.

    If the first output is `likely`, bit for bit, that array stands for it, which spares a large tensor a copy.
    """
    output, results, copies = arguments.output, [], []
    for filler in _FILLERS:
        _bytes_of(output).fill(filler)
        if arguments.workspace is not None:
            arguments.workspace.fill(filler)
        caller.call_strictly(symbol, arguments.named, filler)
        results.append(result_of(caller.process))
        copies.append(output if filler == _FILLERS[-1] else likely if _are_alike(output, likely) else output.copy())
    if _are_alike(*copies):
        return Calls(results, [output], None)
    first, second = map(_bytes_of, copies)
    untouched = (first == _FILLERS[0]) & (second == _FILLERS[1])
    return Calls(results, copies, untouched.reshape(-1, output.itemsize).any(axis=1))


def _are_alike(one: Array, other: Array) -> bool:
    """Without a temporary array."""
    if (one.dtype, one.shape) != (other.dtype, other.shape) or not other.flags.c_contiguous:
        return False
    return _bytes_of(one).data == _bytes_of(other).data


def _bytes_of(array: Array) -> Array:
    return array.reshape(-1).view(np.uint8)


def _read_only(array: Array) -> Array:
    """The guest's copy of such an array is mapped read-only, so a store to it faults at its own line."""
    view = array.view()
    view.flags.writeable = False
    return view
