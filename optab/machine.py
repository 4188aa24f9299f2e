"""Calls a program's functions from Python."""

import os
import threading
from numbers import Integral
from typing import Any

from common.errors import Error, quoted
from optab.profiling.recording import begin_recording, recording_of
from optab.program import Program
from optab.result import Result, result_of
from simulator.execution.memory import DEFAULT_LIMIT
from simulator.execution.processor import DEFAULT_INSTRUCTION_LIMIT
from simulator.process.calling import Caller
from simulator.process.process import Process
from simulator.timing.cores import DEFAULT_CORE, optional_core


class Machine:
    """A program loaded on a core: a name, a TOML file, or None for no timing.

    The program's data, the caches and the branch predictor are kept between calls. Threads take turns to call.
    `vector_bits` chooses SVE's length for None and "simple". Any other core has its own.
    """

    def __init__(
        self,
        program: Program,
        core: str | os.PathLike[str] | None = DEFAULT_CORE,
        *,
        max_instructions: int = DEFAULT_INSTRUCTION_LIMIT,
        max_memory: int = DEFAULT_LIMIT,
        vector_bits: int | None = None,
    ) -> None:
        if not isinstance(program, Program):
            raise Error(f"error: Machine takes what optab.assemble or optab.load gives, not {type(program).__name__}")
        max_instructions, max_memory = (
            whole_number("max_instructions", max_instructions),
            whole_number("max_memory", max_memory),
        )
        model = optional_core(core, vector_bits)
        self._process = Process(program.image, model, max_memory, vector_bits=vector_bits)
        if model:
            begin_recording(self._process)
        self._caller = Caller(self._process, max_instructions)
        self._turn = threading.Lock()

    def call(self, symbol: str, *arguments: object, returns: Any = None) -> Result:
        """Calls a function. Ints and floats go by value, and numpy arrays by pointer.

        `None` is a null pointer, a `str` or `bytes` a C string, and a list a table of pointers. See also `optab.struct`
        and `optab.vector`. `result.warnings` tells of accesses outside an array, and of clobbered registers.

        A Python float is a double: pass `numpy.float32(x)` for a float. `returns` names the type of `result.value`,
        such as `int` or `numpy.float32`, or a structured dtype for a C struct. A tuple of types is several results,
        each in a register of its own.

        A Go `TEXT ·f` is "f", and is called by ABI0, or in registers if it is marked `<ABIInternal>`. A slice is three
        arguments: the array, its length and its capacity.
        """
        if not isinstance(symbol, str):
            raise Error(f"error: call takes the function's symbol first, as a str, not {type(symbol).__name__}")
        with self._turn:
            value = self._caller.call(symbol, arguments, returns)
            recording = recording_of(self._process, self._process.address_of(symbol))
            return result_of(self._process, value, recording, self._caller.warnings)


def whole_number(name: str, value: object) -> int:
    if not isinstance(value, Integral) or int(value) < 0:
        raise Error(f"error: {name} must be a whole number, zero or more, not {quoted(value)}")
    return int(value)
