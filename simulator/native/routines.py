"""A struct's method as host code: compiled from its Python source once, and then kept in the disk cache."""

import ctypes
from array import array
from typing import NamedTuple

from simulator.native import disk_cache
from simulator.native.host import host
from simulator.native.structs import Board, Struct, cells_of

_ENTRY = "entry"


class Signature(NamedTuple):
    """A method of the `owner` on any board that has these `roots`. It takes integers, and roots of no board."""

    roots: tuple[type[Struct], ...]
    owner: type[Struct]
    method: str
    parameters: tuple[type[int] | type[Struct], ...]


class CompiledMethod:
    def __init__(self, signature: Signature, code: bytes) -> None:
        self._library = host().link(code, [_ENTRY])
        types = (ctypes.c_int64 if each is int else ctypes.c_void_p for each in signature.parameters)
        self._function = ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.c_void_p, *types)(self._library[_ENTRY])

    def __call__(self, board: Board, *arguments: int | Struct) -> int:
        roots = array("Q", [cells.buffer_info()[0] for cells in board.cells])  # An array moves when it grows.
        values = (each if isinstance(each, int) else cells_of(each).buffer_info()[0] for each in arguments)
        result: int = self._function(roots.buffer_info()[0], *values)
        return result


_linked: dict[Signature, CompiledMethod] = {}


def linked(signature: Signature) -> CompiledMethod | None:
    """If this process has it already."""
    return _linked.get(signature)


def stored(signature: Signature) -> CompiledMethod | None:
    """If any process has compiled it. This does not load LLVM where `loader` can do the linking."""
    if signature not in _linked and (code := disk_cache.load((signature, host().name))):
        _linked.setdefault(signature, CompiledMethod(signature, code))
    return linked(signature)


def compiled(signature: Signature) -> CompiledMethod:
    if routine := stored(signature):
        return routine
    from simulator.native.subset.program import translate

    code = host().backend.optimise_and_compile(translate(*signature, _ENTRY))
    disk_cache.store((signature, host().name), code)
    return _linked.setdefault(signature, CompiledMethod(signature, code))
