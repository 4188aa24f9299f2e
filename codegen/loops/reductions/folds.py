"""Sums and maxima in SIMD registers: lane by lane, and across the lanes."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from codegen.graph.tensors import DTYPES, PART_TYPES, DType
from codegen.loops.operations import formats
from codegen.loops.operations.lanes import Lanes
from codegen.machine.builder import Builder
from codegen.machine.instructions import Bank, Register
from codegen.machine.vectors import Chunk, full_lanes


def total_dtype(code: Builder, op: str, dtype: DType) -> DType:
    """The one that a reduction works in. A maximum never rounds, so it may stay in f16."""
    if dtype.is_float and dtype.size == 2 and not (op == "max" and formats.is_native(Lanes(code, dtype, 1))):
        return DTYPES["f32"]
    return dtype


@dataclass(frozen=True)
class Fold:
    """`op` is "sum" or "max"."""

    code: Builder
    op: str
    dtype: DType

    @property
    def lanes(self) -> int:
        return full_lanes(self.dtype)

    def copy(self, x: Register | None = None) -> Register:
        """A new total, which starts as `x`, or as the result for no elements."""
        parts = self._parts(self.lanes)
        lowest = -math.inf if parts.dtype.is_float else parts.dtype.limits[0]
        return parts.copy(x or (lowest if self.op == "max" else 0))

    def add(self, total: Register, x: Register, count: int) -> None:
        """Takes the first `count` lanes of `x` into those of `total`."""
        parts = self._parts(count)
        if mnemonic := self._mnemonic():
            self.code.define(mnemonic, *map(parts.named, (total, total, x)))
        else:
            greater = parts.apply("cmgt" if self.dtype.is_signed else "cmhi", x, total)
            self.code.update("bit", *(each.spelled("v#.16b") for each in (total, x, greater)))

    def filled(self, x: Register, count: int) -> Register:
        """The first `count` lanes of `x`, and above them lanes that change no total."""
        if count == self.lanes:
            return x
        result, lane = self.copy(), f"v#.{Chunk(self.dtype, 0, count).letter}[0]"
        self.code.update("ins", result.spelled(lane), x.spelled(lane))
        return result

    def joined(self, totals: Sequence[Register], count: int) -> Register:
        """Overwrites them. A tree keeps the chain short."""
        if len(totals) == 1:
            return totals[0]
        left, right = self.joined(totals[::2], count), self.joined(totals[1::2], count)
        self.add(left, right, count)
        return left

    def across(self, totals: Sequence[Register]) -> Register:
        """Lane i has the result of all the lanes of `totals[i % len(totals)]`. Their number is a power of two."""
        for _ in range(self.lanes.bit_length() - 1):
            totals = [self._pairwise(*pair) for pair in zip(totals[::2], totals[1::2] or totals, strict=True)]
        return totals[0]

    def _pairwise(self, low: Register, high: Register) -> Register:
        if (mnemonic := self._mnemonic()) and not self.dtype.is_complex:
            return self._parts(self.lanes).apply(f"{mnemonic}p", low, high)
        vector = Chunk(self.dtype, 0, self.lanes).vector
        even, odd = (self.code.define(f"uzp{n}", *map(vector, (Register(Bank.VECTOR), low, high))) for n in (1, 2))
        self.add(even, odd, self.lanes)
        return even

    def _parts(self, count: int) -> Lanes:
        """A complex number's parts are summed apart."""
        if self.dtype.is_complex:
            return Lanes(self.code, PART_TYPES[self.dtype.name], 2 * count)
        return Lanes(self.code, self.dtype, count)

    def _mnemonic(self) -> str | None:
        """SIMD has no maximum of 64-bit integers."""
        floating = self.dtype.is_float or self.dtype.is_complex
        if self.op == "sum":
            return "fadd" if floating else "add"
        return "fmax" if floating else None if self.dtype.size == 8 else "smax" if self.dtype.is_signed else "umax"
