"""Tensor expressions as functions that can be read and run."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from codegen.compiler import Function, compile_expression
from codegen.tensors import TensorType, dtype_from_numpy, parse_type
from isa.errors import Error
from simulator.cores import DEFAULT_CORE, load_core

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from optab.result import Result


class Kernel:
    """A lowered expression. `optab.lower` makes one."""

    def __init__(self, function: Function, core: str | Path | None) -> None:
        self._function = function
        self._core = core

    @property
    def source(self) -> str:
        """The function, as assembly text."""
        return self._function.source

    def run(self, /, **inputs: "NDArray[Any]") -> "Result":
        """Simulates the function with warm caches. `output` of the result is the array that it computed."""
        return simulate(self._function, inputs, self._core, cold=False)


def lower(
    expression: str,
    inputs: Mapping[str, "str | NDArray[Any]"],
    *,
    core: str | Path | None = DEFAULT_CORE,
    opt: int = 2,
    name: str = "kernel",
    syntax: str = "gnu",
) -> Kernel:
    """Compiles `expression`. `inputs` gives each name a type such as "3x4xf32", or an array of that type.

    With `syntax="go"` the source is a Go TEXT that takes its pointers by ABI0.
    """
    if not (isinstance(expression, str) and isinstance(inputs, Mapping)):
        raise Error('lower takes an expression and its inputs, as in lower("a / b", {"a": "4xf32", "b": "4xf32"})')
    require_core(core)
    types = {key: parse_type(value) if isinstance(value, str) else type_of(key, value) for key, value in inputs.items()}
    return Kernel(compile_expression(expression, types, opt, name, syntax), core)


def require_core(core: str | Path | None) -> None:
    if core is not None:
        load_core(core)


def type_of(name: str, array: object) -> TensorType:
    import numpy as np

    if not isinstance(array, np.ndarray | np.generic):
        raise Error(f"input {name!r} is a {type(array).__name__}, not a numpy array")
    return TensorType(array.shape, dtype_from_numpy(array.dtype.name))


def simulate(function: Function, inputs: Mapping[str, "NDArray[Any]"], core: str | Path | None, cold: bool) -> "Result":
    """Assembles `function` and calls it on a new machine."""
    import numpy as np

    from optab.machine import Machine
    from optab.program import assemble

    _require_inputs(function, inputs)
    arrays = [np.asarray(inputs[key], type_.dtype.numpy_name, order="C") for key, type_ in function.inputs.items()]
    output = np.empty(function.output.shape, function.output.dtype.numpy_name)
    # All ones is a NaN, so an element that the function leaves out cannot pass for a result.
    output.reshape(-1).view(np.uint8).fill(0xFF)
    machine = Machine(assemble(function.source), core=core)
    if core is not None and not cold:
        machine.call(function.name, *arrays, output)
    return replace(machine.call(function.name, *arrays, output), output=output)


def _require_inputs(function: Function, inputs: Mapping[str, object]) -> None:
    if inputs.keys() != function.inputs.keys():
        raise Error(f"the kernel takes {', '.join(function.inputs)}, but was given {', '.join(inputs) or 'nothing'}")
    for key, wanted in function.inputs.items():
        if (given := type_of(key, inputs[key])) != wanted:
            raise Error(f"input {key!r} is {given}, but the kernel was lowered for {wanted}")
