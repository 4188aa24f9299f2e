"""Calls a guest function with Python values."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from common.characters import masked
from common.errors import Error, quoted
from common.image import START_UP, round_up
from isa import registers
from simulator.execution import scalable
from simulator.faults import Fault, warn
from simulator.process.arguments import named
from simulator.process.arrays import PADDING, Arrays
from simulator.process.callee_saved import complaint, junk
from simulator.process.conventions import AAPCS64, APPLE, GO, Convention, Location, is_number, layout_of
from simulator.process.marshalling import Marshalled, Number
from simulator.process.process import STACK_GUARD, Process
from simulator.process.structs import RESULT_POINTER, registers_of, require_c_layout
from simulator.process.watch import Watch

_MOST_RESULTS = 8
_SCRATCH = (*range(registers.LINK), *registers.VECTORS)
_LOW_HALF = (1 << 64) - 1  # All that a callee must keep of a vector register.
_SPOILED_STACK = 256 << 10


_placed = lru_cache(Convention.place)  # A function is usually called with the same types each time.


def _result_types(returns: Any, convention: Convention) -> list[np.dtype[Any]]:
    given = [] if returns is None else returns if isinstance(returns, tuple | list) else [returns]
    try:
        dtypes = [np.dtype(each) for each in given]
    except (TypeError, ValueError, SyntaxError):
        dtypes = [np.dtype(object)]
    if given is not returns and dtypes and dtypes[0].names:
        if convention.is_go:
            raise Error("error: a structured dtype in returns= is a C struct; give a Go function's results as a tuple")
        require_c_layout(dtypes[0])
    elif len(dtypes) > _MOST_RESULTS or not all(map(is_number, dtypes)):
        raise Error(
            f"error: returns={quoted(returns)} must be int, float, bool or a numpy number type, a tuple of up to 8 of "
            "those, or a structured numpy.dtype"
        )
    elif not convention.is_go and _placed(convention, tuple(map(layout_of, dtypes)), 0)[1]:
        raise Error(f"error: returns={quoted(returns)} needs more registers than v0 to v7")
    return dtypes


class Caller:
    def __init__(self, process: Process, max_instructions: int, warns: bool = True) -> None:
        """Runs the program's constructors, as loading a library does. The limit is for each call."""
        self.process = process
        low, high = process.memory.span // 4 + STACK_GUARD, process.stack_bottom - STACK_GUARD
        # With no caches to share, arrays can start their pages, and are then watched without a trace.
        self.arrays = Arrays(process.memory, low, high, staggers=process.cpu.core is not None or not warns)
        self.given: Mapping[str, bytearray] = {}  # The last call's structs and tables, as it got them.
        self._max_instructions = max_instructions
        self._buffers: dict[str, dict[str, NDArray[np.uint8]]] = {}  # By function.
        self._watch: Watch | None = None
        if START_UP in process.image.runtime and process.image.linked_files:
            self._construct_one_by_one()
        elif START_UP in process.image.runtime:
            self.call(START_UP, (), None)
        if warns:
            self._watch = Watch(process, self.arrays)

    @property
    def warnings(self) -> list[str]:
        """Those of the last call, if this caller `warns`."""
        return self._watch.warnings if self._watch else []

    def buffers(self, symbol: str) -> Mapping[str, NDArray[np.uint8]]:
        """The bytes of the structs, tables and strings that a function was last given, as it left them."""
        return self._buffers[symbol]

    def _construct_one_by_one(self) -> None:
        """A library's constructor may need a symbol that nothing defines, though the function to be called does not."""
        process, cpu = self.process, self.process.cpu
        causes = {each.cause for each in process.image.unresolved}
        for address in process.image.constructors:
            process.restart()
            cpu.pc, cpu[registers.LINK], cpu[registers.STACK] = address, process.return_address, process.stack_top
            try:
                self._finish("a constructor")
            except Fault as fault:
                if fault.cause not in causes:
                    raise
                warn(masked(f"{fault.place[0]}a constructor did not finish: {fault.cause}"))

    def call(self, symbol: str, arguments: Sequence[object], returns: Any) -> Any:
        """The function's result, as the type or types in `returns`."""
        convention = self._convention(symbol)
        dtypes = _result_types(returns, convention)
        self.process.restart()
        if dtypes and dtypes[0].names:
            return self._call_for_struct(symbol, named(arguments), dtypes[0])
        stack, end = self._enter(symbol, named(arguments), self.process.stack_top, PADDING)
        self._finish(symbol)
        placed, _ = _placed(convention, tuple(map(layout_of, dtypes)), end)
        values = [self._result(dtype, locations, stack) for dtype, locations in zip(dtypes, placed, strict=True)]
        if isinstance(returns, tuple | list):
            return tuple(map(_as_asked, returns, values))
        return None if returns is None else _as_asked(returns, values[0])

    def _call_for_struct(self, symbol: str, arguments: Mapping[str, object], dtype: np.dtype[Any]) -> Any:
        process, (holders, size) = self.process, registers_of(dtype)
        top = process.stack_top
        if not holders:
            process.cpu[RESULT_POINTER] = top = top - round_up(dtype.itemsize, 16)
        self._enter(symbol, arguments, top, PADDING)
        self._finish(symbol)
        data = b"".join(self._low_bytes(each, size) for each in holders) or process.memory.read(top, dtype.itemsize)
        return np.frombuffer(data, dtype, count=1).copy()[0]

    def call_strictly(self, symbol: str, arguments: Mapping[str, object], filler: int) -> None:
        """Calls a function with junk in the other registers. It must leave the callee-saved ones as they were.

        The byte `filler` lies round the arrays and under sp. Errors call each argument by its key.
        """
        process, cpu, kept = self.process, self.process.cpu, self._convention(symbol).kept
        process.restart()
        for register in _SCRATCH:
            # Go's g is the one register that is already set.
            cpu[register] = cpu[register] or junk(register)
        for register in scalable.SCALABLE if scalable.has_sve(cpu) else ():
            repeated = junk(register).to_bytes(16, "little") * 16
            scalable.set_bytes(cpu, register, repeated[: scalable.size_of(cpu, register)])
        stack, _ = self._enter(symbol, arguments, process.stack_top, bytes([filler]) * len(PADDING))
        process.memory.write(stack - _SPOILED_STACK, bytes([filler]) * _SPOILED_STACK)
        before = {register: cpu[register] & _LOW_HALF for register in kept}
        self._finish(symbol)
        if changed := [register for register in kept if cpu[register] & _LOW_HALF != before[register]]:
            raise Error(f"error: {complaint(symbol, changed)}")

    def _convention(self, symbol: str) -> Convention:
        image = self.process.image
        if abi := image.go_functions.get(symbol):
            return GO[abi]
        return APPLE if image.apple_code and image.is_apple(self.process.address_of(symbol)) else AAPCS64

    def _enter(self, symbol: str, arguments: Mapping[str, object], top: int, padding: bytes) -> tuple[int, int]:
        """Lends the arrays and passes the arguments. Returns as `_pass` does."""
        process = self.process
        process.cpu[registers.LINK], process.cpu.pc = process.return_address, process.address_of(symbol)
        convention = self._convention(symbol)
        marshalled = Marshalled(arguments, self._buffers.setdefault(symbol, {}), convention.is_go)
        addresses = dict(zip(marshalled.arrays, self.arrays.lend(marshalled.arrays, padding), strict=True))
        self.given = marshalled.link(process.memory.bytes, addresses)
        passed = self._pass(convention, marshalled.numbers(addresses), top)
        if self._watch:
            self._watch.begin(convention.is_go)
        return passed

    def _finish(self, symbol: str) -> None:
        """Runs the function until it returns, and takes the arrays back."""
        process = self.process
        try:
            status = process.run(self._max_instructions)
        except Fault as fault:
            fault.cause += "" if fault.address is None else self.arrays.describe(fault.address)
            raise
        finally:
            if self._watch:
                self._watch.end(symbol)
        if process.exited:
            raise Error(f"error: {symbol} exited with status {status} without returning to its caller")
        if status is not None:
            raise Error(f"error: {symbol} ran off the end of the code without returning; is a ret missing?")
        try:
            self.arrays.take_back()
        except Fault as fault:
            if self._watch:
                self._watch.blame(fault)
            raise

    def _pass(self, convention: Convention, arguments: Sequence[Number], top: int) -> tuple[int, int]:
        """The stack is free under `top`. Returns sp, and the offset from it at which the arguments end."""
        cpu = self.process.cpu
        placed, end = _placed(convention, tuple([number.layout for number in arguments]), convention.first_offset)
        stacked = bytearray(round_up(end + convention.spare, 16))
        for (layout, parts), locations in zip(arguments, placed, strict=True):
            size = layout.part_size if layout.floating else max(layout.part_size, convention.slot)
            for bits, (register, offset) in zip(parts, locations, strict=True):
                if register is None:
                    stacked[offset : offset + size] = bits.to_bytes(16, "little")[:size]
                else:
                    cpu[register] = bits
        cpu[registers.STACK] = stack = top - len(stacked)
        if stacked:
            self.process.memory.write(stack, bytes(stacked))
        return stack, end

    def _result(self, dtype: np.dtype[Any], locations: Sequence[Location], stack: int) -> Any:
        size = layout_of(dtype).part_size
        parts = [
            self.process.memory.read(stack + offset, size) if register is None else self._low_bytes(register, size)
            for register, offset in locations
        ]
        return np.frombuffer(b"".join(parts), dtype)[0]

    def _low_bytes(self, register: int, size: int) -> bytes:
        return self.process.cpu[register].to_bytes(16, "little")[:size]


def _as_asked(asked: Any, value: Any) -> Any:
    return value.item() if isinstance(asked, type) and asked in (int, float, bool, complex) else value
