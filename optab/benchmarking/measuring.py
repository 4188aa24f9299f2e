"""Measures one row, on a machine of its own, so that no other row can change its counts."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from common.errors import Error
from optab.benchmarking.comparison import agreement
from optab.benchmarking.rows import Figures, Row
from optab.calls.call import Call
from optab.calls.repeating import WARM, repeat
from optab.checking.cases import Array
from optab.profiling.recording import begin_recording, recording_of
from optab.program import Program
from optab.result import Result, result_of
from simulator.execution.memory import DEFAULT_LIMIT
from simulator.execution.processor import DEFAULT_INSTRUCTION_LIMIT
from simulator.process.arguments import ByValue, named
from simulator.process.calling import Caller
from simulator.process.linux.files.descriptors import O_RDWR
from simulator.process.linux.files.devices import Device
from simulator.process.process import Process
from simulator.timing.cores import Core

_STANDARD_STREAMS = range(3)


class Settings(NamedTuple):
    cold: bool = False
    ulp: int = 0
    max_instructions: int = DEFAULT_INSTRUCTION_LIMIT
    max_memory: int = DEFAULT_LIMIT
    vector_bits: int | None = None


@dataclass(frozen=True, eq=False)
class Task:
    """All that a row needs, on any host. In place of a program that could not be built is the reason."""

    call: Call
    core_name: str
    core: Core | None
    vary: dict[str, int]
    program: Program | Error
    against: Program | Error | None
    settings: Settings
    is_one_of_many: bool

    def row(self, **figures: Any) -> Row:
        return Row(call=self.call.text, core=self.core_name, vary=self.vary, **figures)

    def lost(self, cause: BaseException) -> Row:
        return self.row(error=_message(cause))


class _Measurement(NamedTuple):
    figures: Figures
    outputs: dict[str, Array] | None = None  # The arrays, the structs' bytes and the result, by name.
    gave_output: bool = False  # Without a change or a typed result, agreeing would mean nothing.


def measure(task: Task) -> Row:
    """Raises nothing but an interrupt: a failure is the row's `error`."""
    ours = _attempt(task, task.program)
    if task.against is None:
        return task.row(**vars(ours.figures))
    theirs = _attempt(task, task.against)
    compared: dict[str, Any] = {"against": theirs.figures}
    if ours.figures.cost and theirs.figures.cost:
        compared["ratio"] = ours.figures.cost / theirs.figures.cost
    if ours.outputs and theirs.outputs:
        found = agreement(ours.outputs, theirs.outputs, task.settings.ulp)
        if found.difference or ours.gave_output or theirs.gave_output:
            compared |= found._asdict()
    return task.row(**vars(ours.figures), **compared)


def _attempt(task: Task, program: Program | Error) -> _Measurement:
    if isinstance(program, Error):
        return _Measurement(Figures(error=str(program)))
    warnings: list[str] = []
    try:
        return _measurement(task, program, warnings)
    except Exception as error:  # Even our own mistake, or a host without memory, must not lose the other rows.
        return _Measurement(Figures(error=_message(error), warnings=warnings))


def _message(cause: BaseException) -> str:
    return str(cause) if isinstance(cause, Error) else f"error: {type(cause).__name__}: {cause}".removesuffix(": ")


def _measurement(task: Task, program: Program, warnings: list[str]) -> _Measurement:
    call, settings = task.call, task.settings
    values, arrays = arguments = call.arguments(task.vary, max_memory=settings.max_memory)
    inputs = {} if task.against is None else {name: array.tobytes() for name, array in arrays.items()}
    caller = Caller(process := _process(task, program), settings.max_instructions)
    value = repeat(caller, call, arguments, 1 if settings.cold else WARM, warnings)
    figures = _figures(result_of(process, value, recording_of(process, process.address_of(call.function)), warnings))
    if task.against is None:
        return _Measurement(figures)
    copies = {name for name, each in named(values).items() if isinstance(each, ByValue)}  # The callee's to spoil.
    structs = {name: caller.buffers(call.function)[name] for name in caller.given if name not in copies}
    outputs, before = arrays | structs, {**inputs, **caller.given}
    changed = any(array.tobytes() != before[name] for name, array in outputs.items())
    returned = {} if value is None else {"the result": np.asarray(value)}
    return _Measurement(figures, outputs | returned, changed or bool(returned))


def _process(task: Task, program: Program) -> Process:
    process = Process(program.image, task.core, task.settings.max_memory, vector_bits=task.settings.vector_bits)
    for number in _STANDARD_STREAMS:  # As /dev/null. A C library runs other code for a terminal than for a pipe.
        process.linux.files.descriptors.put(number, Device(O_RDWR, lambda size: b""))
    if process.cpu.timing:
        begin_recording(process)
    if task.is_one_of_many:
        process.cpu.compile_early()
    return process


def _figures(result: Result) -> Figures:
    figures = Figures(
        instructions=result.instructions, cycles=result.cycles, breakdown=result.breakdown, warnings=result.warnings
    )
    if (loop := result.hottest_loop) is None:
        return figures
    headroom = max(1 - max(loop.bounds.values()) / loop.cycles_per_iteration, 0.0) if loop.cycles else 0.0
    described = {key: getattr(loop, key) for key in ("iterations", "cycles", "cycles_per_iteration", "bounds")}
    return replace(figures, limit=loop.limit, headroom=round(headroom, 4), loop=described)
