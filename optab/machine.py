"""Calls a program's functions from Python."""

import os
from typing import Any

from optab.program import Program
from optab.result import Result, result_of
from simulator.calling import Caller
from simulator.cores import DEFAULT_CORE, load_core
from simulator.memory import DEFAULT_LIMIT
from simulator.process import Process
from simulator.processor import DEFAULT_INSTRUCTION_LIMIT


class Machine:
    """A program loaded on a core: a name, a TOML file, or None for no timing.

    The program's data, the caches and the branch predictor are kept between calls.
    """

    def __init__(
        self,
        program: Program,
        core: str | os.PathLike[str] | None = DEFAULT_CORE,
        *,
        max_instructions: int = DEFAULT_INSTRUCTION_LIMIT,
        max_memory: int = DEFAULT_LIMIT,
    ) -> None:
        model = None if core is None or core == "none" else load_core(os.fspath(core))
        self._process = Process(program.image, model, max_memory)
        self._caller = Caller(self._process)
        self._max_instructions = max_instructions

    def call(self, symbol: str, *arguments: object, returns: Any = None) -> Result:
        """Calls a function. Ints and floats go by value, and contiguous numpy arrays by pointer.

        A Python float is a double: pass `numpy.float32(x)` for a float. `returns` names the type of `result.value`,
        such as `int` or `numpy.float32`, or is a tuple of types.
        """
        value = self._caller.call(symbol, arguments, returns, self._max_instructions)
        return result_of(self._process, value)
