"""Calls a guest function with Python values, by AAPCS64."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from isa import registers
from isa.errors import Error
from simulator.arrays import Arrays
from simulator.faults import Fault
from simulator.memory import round_up
from simulator.process import STACK_GUARD, Process

_ARGUMENT_REGISTERS = 8


class Scalar(NamedTuple):
    """A value that is passed in a register: a complex number is two of these."""

    bits: int
    size: int
    floating: bool


def _is_floating(dtype: np.dtype[Any]) -> bool:
    return dtype.kind in "fc" or dtype.name == "bfloat16"


def _scalars(name: str, value: object) -> list[Scalar]:
    if isinstance(value, int | np.integer | np.bool_):
        if not -(1 << 63) <= int(value) < 1 << 64:
            raise Error(f"error: {name} does not fit in 64 bits")
        return [Scalar(int(value) % (1 << 64), getattr(value, "itemsize", 1 if isinstance(value, bool) else 8), False)]
    number = np.asarray(value) if isinstance(value, float | complex | np.generic) else None
    if number is None or not _is_floating(number.dtype) or number.real.itemsize > 8:
        raise Error(f"error: {name} is a {type(value).__name__}; pass an int, a float or a numpy array")
    parts = [number.real, number.imag] if number.dtype.kind == "c" else [number]
    return [Scalar(int.from_bytes(part.tobytes(), "little"), part.itemsize, True) for part in parts]


def _result_types(returns: Any) -> list[np.dtype[Any]]:
    named = [] if returns is None else returns if isinstance(returns, tuple | list) else [returns]
    try:
        dtypes = [np.dtype(each) for each in named]
    except TypeError:
        dtypes = [np.dtype(object)]
    if len(dtypes) > _ARGUMENT_REGISTERS or not all(dtype.kind in "iub" or _is_floating(dtype) for dtype in dtypes):
        raise Error(f"error: returns={returns!r} must be int, float, bool or a numpy number type, or up to 8 of those")
    return dtypes


class Caller:
    def __init__(self, process: Process) -> None:
        self.process = process
        self.arrays = Arrays(process.memory, process.memory.span // 4 + STACK_GUARD, process.stack_bottom - STACK_GUARD)

    def call(self, symbol: str, arguments: Sequence[object], returns: Any, max_instructions: int) -> Any:
        """The function's result, as the type or types in `returns`."""
        process, dtypes = self.process, _result_types(returns)
        entry = process.address_of(symbol)
        named = {f"argument {index}": value for index, value in enumerate(arguments, 1)}
        try:
            arrays = [(name, value) for name, value in named.items() if isinstance(value, np.ndarray)]
            named.update(zip(dict(arrays), self.arrays.lend(arrays), strict=True))
            process.restart()
            self._pass([_scalars(name, value) for name, value in named.items()])
            process.cpu[registers.LINK], process.cpu.pc = process.return_address, entry
            self._run(max_instructions)
            self.arrays.take_back()
        finally:
            self.arrays.release()
        values = self._results(dtypes)
        if isinstance(returns, tuple | list):
            return tuple(map(_as_asked, returns, values))
        return None if returns is None else _as_asked(returns, values[0])

    def _run(self, max_instructions: int) -> None:
        try:
            self.process.run(max_instructions)
        except Fault as fault:
            fault.cause += "" if fault.address is None else self.arrays.describe(fault.address)
            raise

    def _pass(self, arguments: Sequence[list[Scalar]]) -> None:
        cpu, stacked = self.process.cpu, bytearray()
        used = {False: 0, True: 0}
        for parts in arguments:
            floating = parts[0].floating
            if used[floating] + len(parts) <= _ARGUMENT_REGISTERS:
                for index, part in enumerate(parts, used[floating]):
                    cpu[registers.V0 * floating + index] = part.bits
            else:
                data = b"".join(part.bits.to_bytes(part.size if floating else 8, "little") for part in parts)
                stacked += data.ljust(round_up(len(data), 8), b"\0")
            used[floating] += len(parts)
        cpu[registers.STACK] = stack = self.process.stack_top - round_up(len(stacked), 16)
        self.process.memory.write(stack, bytes(stacked))

    def _results(self, dtypes: Sequence[np.dtype[Any]]) -> list[Any]:
        """Integers come from x0 up, and floating-point numbers from v0 up."""
        following, values = {False: 0, True: registers.V0}, []
        for dtype in dtypes:
            floating, count = _is_floating(dtype), 2 if dtype.kind == "c" else 1
            held = [self.process.cpu[following[floating] + i].to_bytes(16, "little") for i in range(count)]
            values.append(np.frombuffer(b"".join(part[: dtype.itemsize // count] for part in held), dtype)[0])
            following[floating] += count
        return values


def _as_asked(asked: Any, value: Any) -> Any:
    return value.item() if any(asked is plain for plain in (int, float, bool, complex)) else value
