"""Where a function finds its arguments and leaves its results: AAPCS64, Apple's variant, and Go's two ABIs."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from common.image import PAGE, GoABI, round_up
from isa import registers


class Layout(NamedTuple):
    """A number's type. A complex number has two parts, and a struct that goes in registers has one for each."""

    floating: bool
    part_size: int
    parts: int = 1


@lru_cache
def layout_of(dtype: np.dtype[Any]) -> Layout:
    parts = 2 if dtype.kind == "c" else 1
    return Layout(dtype.kind in "fc" or dtype.name == "bfloat16", dtype.itemsize // parts, parts)


def is_number(dtype: np.dtype[Any]) -> bool:
    """The host's long double is not the guest's."""
    layout = layout_of(dtype)
    return dtype.isnative and (dtype.kind in "iub" or layout.floating) and layout.part_size <= 8


class Location(NamedTuple):
    """Where one part of a value is passed: in `register`, or if that is None on the stack at `offset` from sp."""

    register: int | None
    offset: int = 0


class Convention(NamedTuple):
    register_count: int  # For integers, and as many again for floating point.
    slot: int  # The least room that a value takes on the stack.
    first_offset: int  # Go keeps 0(sp) for the caller's return address.
    spare: int  # Stack bytes above the arguments. A Go callee puts results and spilled registers there.
    backfills: bool  # Whether a value may take a register that an earlier one was too large for.
    kept: tuple[int, ...] = (registers.STACK,)  # What a callee must leave as it found it.
    is_go: bool = False

    def place(self, layouts: Sequence[Layout], offset: int) -> tuple[list[list[Location]], int]:
        """The locations of each value's parts, and the next free stack offset. The stack is filled from `offset`."""
        used, placed = {False: 0, True: 0}, []
        for floating, size, parts in layouts:
            fits = used[floating] + parts <= self.register_count
            if fits:
                first = registers.V0 * floating + used[floating]
                placed.append([Location(first + part) for part in range(parts)])
            else:
                offset = round_up(offset, max(size, self.slot))
                placed.append([Location(None, offset + size * part) for part in range(parts)])
                offset += size * parts
            if fits or not self.backfills:
                used[floating] += parts
        return placed, round_up(offset, 8)


SAVED_INTEGERS, SAVED_VECTORS = range(19, 30), range(registers.V0 + 8, registers.V0 + 16)
_KEPT = (*SAVED_INTEGERS, *SAVED_VECTORS, registers.STACK, registers.FPCR)
AAPCS64 = Convention(register_count=8, slot=8, first_offset=0, spare=0, backfills=False, kept=_KEPT)
APPLE = AAPCS64._replace(slot=1)  # An argument on the stack takes only its own size.
# Go's internal ABI specification defines ABI0 as ABIInternal with no registers.
GO: dict[GoABI, Convention] = {
    "ABI0": Convention(register_count=0, slot=1, first_offset=8, spare=PAGE, backfills=True, is_go=True),
    "ABIInternal": Convention(register_count=16, slot=1, first_offset=8, spare=PAGE, backfills=True, is_go=True),
}
