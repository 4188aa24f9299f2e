"""The stages in order: expression, typed graph, loops over virtual registers, allocation, text."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from codegen import gnu, go
from codegen.allocation import allocate
from codegen.builder import Builder
from codegen.elementwise import lower_elementwise
from codegen.expression import parse
from codegen.graph import Matmul
from codegen.instructions import Bank, Register
from codegen.matmul import lower_matmul
from codegen.pointers import Pointer
from codegen.tensors import TensorType
from isa.errors import Error

_RENDERERS = {"gnu": gnu.render, "go": go.render}


@dataclass(frozen=True)
class Function:
    """`name(a pointer for each of inputs, a pointer to output)`, as assembly text."""

    name: str
    inputs: Mapping[str, TensorType]
    output: TensorType
    source: str


def require_level(opt: int) -> None:
    if opt not in (0, 2):
        raise Error(f"the optimisation level is 0 or 2, not {opt!r}")


def compile_expression(
    expression: str, inputs: Mapping[str, TensorType], opt: int, name: str = "kernel", syntax: str = "gnu"
) -> Function:
    require_level(opt)
    if syntax not in _RENDERERS:
        raise Error(f"unknown syntax {syntax!r}; choose 'gnu' or 'go'")
    _require_names(name, inputs)
    text = " ".join(expression.split())
    root = parse(text, inputs)

    code = Builder()
    pointers = {key: Pointer(code, key, Register(Bank.GENERAL)) for key in inputs}
    output = Pointer(code, "result", Register(Bank.GENERAL))
    if 0 not in root.type.shape:
        if isinstance(root, Matmul):
            lower_matmul(code, root, pointers, output, neon=opt > 0)
        else:
            lower_elementwise(code, root, pointers, output, neon=opt > 0)

    allocation = allocate(code.block, [pointer.register for pointer in (*pointers.values(), output)])
    parameters = [*inputs.items(), (output.name, root.type)]
    source = _RENDERERS[syntax](name, f"{output.name} = {text}", parameters, code.block, allocation)
    return Function(name, inputs, root.type, source)


def _require_names(symbol: str, inputs: Mapping[str, TensorType]) -> None:
    if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", symbol):
        raise Error(f"{symbol!r} cannot name a function: use letters, digits and '_', and no digit first")
    for key in inputs:
        if not (isinstance(key, str) and key.isidentifier()):
            raise Error(f"{key!r} cannot name an input: it is not a Python identifier")
