"""Tensor expressions as functions that can be read and run."""

from collections.abc import Iterable, Mapping, Sized
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from codegen.compiler import Function, compile_expression
from codegen.graph.nodes import Constant, constant_of
from codegen.graph.rewrites import rules_for
from codegen.graph.sizes import Size, evaluate
from codegen.graph.tensors import TensorType, TooLarge, dtype_from_numpy, parse_type
from common.errors import Error
from simulator.execution.memory import DEFAULT_LIMIT
from simulator.timing.cores import DEFAULT_CORE, optional_core

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from optab.machine import Machine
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

    @property
    def header(self) -> str:
        """The function's declaration, for C and C++."""
        return self._function.header

    def run(self, /, **inputs: "NDArray[Any] | int") -> "Result":
        """Simulates the function with warm caches. `output` of the result is the array that it computed.

        The arrays' shapes give the `?` sizes. A kernel that takes a workspace is given one.
        `vector_bits=N` chooses SVE's length for no core or "simple", unless an input has that name.
        """
        given: dict[str, Any] = dict(inputs)
        vector_bits = None if "vector_bits" in self._function.inputs else given.pop("vector_bits", None)
        return simulate(self._function, given, self._core, vector_bits)


def lower(
    expression: str,
    inputs: Mapping[str, "str | NDArray[Any]"],
    *,
    core: str | Path | None = DEFAULT_CORE,
    constants: Mapping[str, "NDArray[Any]"] | None = None,
    fast_math: bool = False,
    opt: int = 2,
    name: str = "kernel",
    syntax: str = "gnu",
    sve: bool = False,
    accumulate: str | None = None,
) -> Kernel:
    """Compiles `expression`. `inputs` gives each name a type such as "3x4xf32" or "?xi32", or an array of that type.

    The arrays in `constants` become part of the kernel.
    `fast_math` fuses `a + b * c`, and allows rewrites that cost up to 4 ULP.
    With `syntax="go"` the source is a Go TEXT that takes its arguments by ABI0, and `"apple"` is for macOS.
    `sve` writes loops for any SVE vector length. `accumulate="f16"` sums an f16 product in f16, not in f32.
    """
    if not (isinstance(expression, str) and isinstance(inputs, Mapping) and isinstance(constants, Mapping | None)):
        raise Error('lower takes an expression and its inputs, as in lower("a / b", {"a": "4xf32", "b": "4xf32"})')
    require_flag("fast_math", fast_math)
    require_flag("sve", sve)
    function = compile_expression(
        expression,
        types_of(inputs),
        opt,
        name,
        syntax,
        core=optional_core(core),
        constants=constants_of(constants or {}),
        rules=rules_for(fast_math),
        sve=bool(sve),
        accumulate=accumulate,
    )
    return Kernel(function, core)


def require_flag(name: str, value: object) -> None:
    if isinstance(value, Sized):  # Such as "no", which is true, or an array, which is neither.
        raise Error(f"{name} is True or False, not a {type(value).__name__}")


def require_room(types: Iterable[TensorType], limit: int = DEFAULT_LIMIT, workspace: int = 0) -> None:
    """Refuses arrays that the guest could not hold, before the host spends memory on them."""
    if (total := workspace + sum(type_.nbytes for type_ in types)) > limit:
        raise TooLarge(f"the arrays take {total >> 20:,} MiB, past the limit of {limit >> 20:,} MiB of guest memory")


def types_of(inputs: Mapping[str, "str | NDArray[Any]"]) -> dict[str, TensorType]:
    return {key: parse_type(value) if isinstance(value, str) else type_of(key, value) for key, value in inputs.items()}


def constants_of(arrays: Mapping[str, "NDArray[Any]"]) -> dict[str, Constant]:
    return {key: constant_of(array, type_of(key, array)) for key, array in arrays.items()}


def type_of(name: str, array: object) -> TensorType:
    import numpy as np

    if not isinstance(array, np.ndarray | np.generic):
        raise Error(f"{name!r} is a {type(array).__name__}, not a numpy array")
    return TensorType(array.shape, dtype_from_numpy(array.dtype.name))


def simulate(
    function: Function, inputs: Mapping[str, "NDArray[Any]"], core: str | Path | None, vector_bits: int | None = None
) -> "Result":
    """Assembles `function` and calls it on a new machine."""
    from optab.machine import Machine
    from optab.program import assemble

    machine = Machine(assemble(function.source), core=core, vector_bits=vector_bits)
    return call(machine, function, inputs, warm=optional_core(core) is not None)


def call(machine: "Machine", function: Function, inputs: Mapping[str, "NDArray[Any]"], warm: bool) -> "Result":
    """Calls the machine's function that has the name and signature of `function`; twice, if `warm`."""
    arguments, output = arguments_for(function, inputs)
    for _ in range(2 if warm else 1):
        # All ones is a NaN, so an element that the function leaves out cannot pass for a result.
        output.reshape(-1).view("uint8").fill(0xFF)
        result = machine.call(function.name, *arguments)
    return replace(result, output=output)


def arguments_for(function: Function, inputs: Mapping[str, "NDArray[Any]"]) -> tuple[list[object], "NDArray[Any]"]:
    """The arguments of a call in order, and the new output array that is among them."""
    import numpy as np

    sizes = _sizes_given(function, inputs)
    numbers = size_arguments(function, inputs)
    workspace = [] if function.workspace is None else [evaluate(function.workspace, numbers)]
    types = (type_.substituted(sizes) for type_ in (*function.inputs.values(), function.output))
    require_room(types, workspace=sum(workspace))
    arrays = [np.asarray(inputs[key], type_.dtype.numpy, order="C") for key, type_ in function.inputs.items()]
    output = np.empty(function.output.substituted(sizes).fixed_shape, function.output.dtype.numpy)
    return [*arrays, output, *numbers, *(np.empty(nbytes, np.uint8) for nbytes in workspace)], output


def size_arguments(function: Function, inputs: Mapping[str, "NDArray[Any]"]) -> list[int]:
    """The value of each run-time size."""
    sizes = _sizes_given(function, inputs)
    return [evaluate(sizes[unknown], ()) for unknown in function.sizes]


def _sizes_given(function: Function, inputs: Mapping[str, object]) -> dict[Size, Size]:
    if inputs.keys() != function.inputs.keys():
        taken, named = (", ".join(names) or "nothing" for names in (function.inputs, inputs))
        raise Error(f"the kernel takes {taken}, but was given {named}")
    sizes: dict[Size, Size] = {}
    for key, wanted in function.inputs.items():
        given = type_of(key, inputs[key])
        for extent, size in zip(wanted.shape, given.shape, strict=False):
            if extent in function.sizes and sizes.setdefault(extent, size) != size:
                raise Error(f"input {key!r} is {given}, but its size {size} must equal an earlier one, {sizes[extent]}")
        if given != wanted.substituted(sizes):
            raise Error(f"input {key!r} is {given}, but the kernel was lowered for {wanted}")
    return sizes
