"""Calls a guest function with Python values."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from common.errors import Error, quoted
from common.image import START_UP, round_up
from isa import registers
from simulator.faults import Fault
from simulator.process.arrays import Arrays
from simulator.process.conventions import AAPCS64, GO, Convention, Layout, Location
from simulator.process.process import STACK_GUARD, Process

_MOST_RESULTS = 8
_INTEGERS = (int, np.integer, np.bool_)
_WORD = Layout(floating=False, part_size=8)
_SCRATCH = (*range(registers.LINK), *range(registers.V0, registers.NZCV))
_LOW_HALF = (1 << 64) - 1  # All that a callee must keep of a vector register.


class Number(NamedTuple):
    layout: Layout
    parts: list[int]  # The bits of each. An integer's are extended to 64.


@lru_cache
def _layout(dtype: np.dtype[Any]) -> Layout:
    parts = 2 if dtype.kind == "c" else 1
    return Layout(dtype.kind in "fc" or dtype.name == "bfloat16", dtype.itemsize // parts, parts)


_placed = lru_cache(Convention.place)  # A function is usually called with the same types each time.


def _number(name: str, value: object) -> Number:
    if isinstance(value, _INTEGERS) and not isinstance(value, np.timedelta64):
        if not -(1 << 63) <= int(value) < 1 << 64:
            raise Error(f"error: {name} does not fit in 64 bits")
        layout = (
            _WORD
            if type(value) is int
            else Layout(False, getattr(value, "itemsize", 1 if isinstance(value, bool) else 8))
        )
        return Number(layout, [int(value) % (1 << 64)])
    if isinstance(value, float | complex | np.generic):
        number = np.asarray(value)
        layout, data = _layout(number.dtype), number.tobytes()
        if layout.floating and (size := layout.part_size) <= 8:
            return Number(layout, [int.from_bytes(data[at : at + size], "little") for at in range(0, len(data), size)])
    raise Error(f"error: {name} is a {type(value).__name__}; pass an int, a float or a numpy array")


def _is_number(dtype: np.dtype[Any]) -> bool:
    """The host's long double is not the guest's."""
    return dtype.isnative and (dtype.kind in "iub" or _layout(dtype).floating) and _layout(dtype).part_size <= 8


def _result_types(returns: Any) -> list[np.dtype[Any]]:
    named = [] if returns is None else returns if isinstance(returns, tuple | list) else [returns]
    try:
        dtypes = [np.dtype(each) for each in named]
    except (TypeError, ValueError, SyntaxError):
        dtypes = [np.dtype(object)]
    if len(dtypes) > _MOST_RESULTS or not all(map(_is_number, dtypes)):
        raise Error(
            f"error: returns={quoted(returns)} must be int, float, bool or a numpy number type, or up to 8 of those"
        )
    return dtypes


class Caller:
    def __init__(self, process: Process) -> None:
        self.process = process
        self.arrays = Arrays(process.memory, process.memory.span // 4 + STACK_GUARD, process.stack_bottom - STACK_GUARD)

    def construct(self, max_instructions: int) -> None:
        """Runs the program's constructors, as loading a library does. For before the first call."""
        if START_UP in self.process.image.runtime:
            self.call(START_UP, (), None, max_instructions)

    def call(self, symbol: str, arguments: Sequence[object], returns: Any, max_instructions: int) -> Any:
        """The function's result, as the type or types in `returns`."""
        dtypes, convention = _result_types(returns), self._convention(symbol)
        named = {f"argument {index}": value for index, value in enumerate(arguments, 1)}
        self.process.restart()
        with self._entered(symbol, named) as (stack, end):
            self.process.run(max_instructions)
        placed, _ = _placed(convention, tuple(map(_layout, dtypes)), end)
        values = [self._result(dtype, locations, stack) for dtype, locations in zip(dtypes, placed, strict=True)]
        if isinstance(returns, tuple | list):
            return tuple(map(_as_asked, returns, values))
        return None if returns is None else _as_asked(returns, values[0])

    def call_strictly(self, symbol: str, arguments: Mapping[str, object], max_instructions: int) -> None:
        """Calls a function with junk in the other registers. It must return, with the callee-saved ones as they were.

        Errors call each argument by its key.
        """
        cpu, kept = self.process.cpu, self._convention(symbol).kept
        self.process.restart()
        for register in _SCRATCH:
            # Go's g is the one register that is already set.
            cpu[register] = cpu[register] or _junk(register)
        with self._entered(symbol, arguments):
            before = {register: cpu[register] & _LOW_HALF for register in kept}
            if self.process.run(max_instructions) is not None:
                raise Error(f"error: {symbol} ended without returning to its caller; is a ret missing?")
        if changed := [_kept_name(register) for register in kept if cpu[register] & _LOW_HALF != before[register]]:
            raise Error(f"error: {symbol} clobbers callee-saved {', '.join(changed)}; restore each before returning")

    def _convention(self, symbol: str) -> Convention:
        abi = self.process.image.go_functions.get(symbol)
        return GO[abi] if abi else AAPCS64

    @contextmanager
    def _entered(self, symbol: str, arguments: Mapping[str, object]) -> Iterator[tuple[int, int]]:
        """Lends the arrays and passes the arguments, for the body to run the function. Yields as `_pass` returns."""
        process = self.process
        entry = process.address_of(symbol)
        try:
            arrays = {name: value for name, value in arguments.items() if isinstance(value, np.ndarray)}
            named = {**arguments, **dict(zip(arrays, self.arrays.lend([*arrays.items()]), strict=True))}
            frame = self._pass(self._convention(symbol), [_number(name, value) for name, value in named.items()])
            process.cpu[registers.LINK], process.cpu.pc = process.return_address, entry
            try:
                yield frame
            except Fault as fault:
                fault.cause += "" if fault.address is None else self.arrays.describe(fault.address)
                raise
            self.arrays.take_back()
        finally:
            self.arrays.release()

    def _pass(self, convention: Convention, arguments: Sequence[Number]) -> tuple[int, int]:
        """Returns sp, and the offset from it at which the arguments end."""
        cpu = self.process.cpu
        placed, end = _placed(convention, tuple([number.layout for number in arguments]), convention.first_offset)
        stacked = bytearray(round_up(end + convention.spare, 16))
        for (layout, parts), locations in zip(arguments, placed, strict=True):
            size = layout.part_size if layout.floating else max(layout.part_size, convention.slot)
            for bits, (register, offset) in zip(parts, locations, strict=True):
                if register is None:
                    stacked[offset : offset + size] = bits.to_bytes(8, "little")[:size]
                else:
                    cpu[register] = bits
        cpu[registers.STACK] = stack = self.process.stack_top - len(stacked)
        if stacked:
            self.process.memory.write(stack, bytes(stacked))
        return stack, end

    def _result(self, dtype: np.dtype[Any], locations: Sequence[Location], stack: int) -> Any:
        size = _layout(dtype).part_size
        parts = [
            self.process.memory.read(stack + offset, size)
            if register is None
            else self.process.cpu[register].to_bytes(16, "little")[:size]
            for register, offset in locations
        ]
        return np.frombuffer(b"".join(parts), dtype)[0]


def _as_asked(asked: Any, value: Any) -> Any:
    return value.item() if isinstance(asked, type) and asked in (int, float, bool, complex) else value


def _junk(register: int) -> int:
    """Different for each register, a NaN in every floating-point lane, and no valid address."""
    bits = 0x7FFD_7FFA_7FFB_7F81 + register
    return bits << 64 | bits if registers.is_vector(register) else bits


def _kept_name(register: int) -> str:
    name = registers.name(register)
    return f"d{register - registers.V0} (the low half of {name})" if registers.is_vector(register) else name
