"""An AArch64 assembler and cycle-counting simulator, driven by one table."""

from importlib import import_module
from typing import TYPE_CHECKING

from common.errors import Error

if TYPE_CHECKING:
    from optab.arguments import by_value, pointer, struct, vector
    from optab.benchmarking.api import bench
    from optab.benchmarking.rows import Row
    from optab.checking.checker import check
    from optab.kernel import Kernel, lower
    from optab.machine import Machine
    from optab.program import Program, assemble, disassemble, load
    from optab.result import Result

__all__ = [
    "Error",
    "Kernel",
    "Machine",
    "Program",
    "Result",
    "Row",
    "assemble",
    "bench",
    "by_value",
    "check",
    "disassemble",
    "load",
    "lower",
    "pointer",
    "struct",
    "vector",
]

# Each name is imported on first use, so that `optab asm` does not wait for numpy.
_HOMES = {
    "by_value": "arguments",
    "pointer": "arguments",
    "struct": "arguments",
    "vector": "arguments",
    "bench": "benchmarking.api",
    "Row": "benchmarking.rows",
    "check": "checking.checker",
    "Kernel": "kernel",
    "lower": "kernel",
    "Machine": "machine",
    "Program": "program",
    "assemble": "program",
    "disassemble": "program",
    "load": "program",
    "Result": "result",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'optab' has no attribute {name!r}")
    return getattr(import_module(f"optab.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
