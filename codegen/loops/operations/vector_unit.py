"""Integer arithmetic on the lanes of a SIMD register, which can neither multiply nor divide 64 bits."""

from collections.abc import Sequence
from dataclasses import dataclass

from codegen.graph.tensors import DTYPES, DType, integer_type
from codegen.loops.operations.lanes import Lanes, Term
from codegen.loops.operations.units import IntegerUnit, busy_cycles
from codegen.machine.instructions import Register


@dataclass(frozen=True)
class VectorUnit(IntegerUnit):
    count: int

    @property
    def lanes(self) -> Lanes:
        return Lanes(self.code, self.dtype, self.count)

    def prefers_shifts(self, shifts: int) -> bool:
        # A core may dispatch the two halves of an addition separately.
        halves = self.code.core.cost("valu", frozenset({"q"})).dispatch if self.code.core else 1
        return self.bits == 64 or busy_cycles(self.code, "vmul", "q") > shifts * halves

    def register(self, term: Term) -> Register:
        return self.lanes.register(term)

    def apply(self, mnemonic: str, *terms: Term) -> Register:
        return (self.lanes.bitwise if mnemonic == "and" else self.lanes.apply)(mnemonic, *terms)

    def divide(self, x: Term, y: Term) -> Register:
        return self.lanes.bitwise("and", self._divide_as_floats(x, y), self.lanes.apply("cmtst", y, y))

    def add_product(self, total: Term, x: Term, y: Term, *, subtract: bool = False) -> Register:
        return self._accumulate("mls" if subtract else "mla", total, x, y)

    def multiply_high(self, x: Term, factor: int, shift: int) -> Register:
        return self.add_high_product(None, x, factor, shift)

    def add_high_product(self, total: Term | None, x: Term, factor: int, shift: int) -> Register:
        if self.signed and self.bits > 8 and shift + 1 < self.bits and factor > 0:
            doubled = self.lanes.apply("sqdmulh", x, factor)
            return self.add_shifted_right(total, doubled, shift + 1)
        high = self.lanes.pack(self.lanes.widen(f"{self._sign}mull", _wider(self.dtype), x, factor), "uzp2")
        return self.add_shifted_right(total, high, shift)

    def shift_left(self, x: Term, amount: int) -> Register:
        return self.apply("add", x, x) if amount == 1 else self.lanes.apply("shl", x, f"#{amount}")

    def shift_right(self, x: Term, amount: int) -> Register:
        if self.signed and amount == self.bits - 1:
            return self.lanes.apply("cmlt", x, "#0")  # More pipes compare than shift.
        return self.lanes.apply(f"{self._sign}shr", x, f"#{amount}")

    def add_shifted_right(self, total: Term | None, x: Term, amount: int) -> Register:
        if isinstance(total, Register) and amount:  # A constant would have to be copied first.
            return self._accumulate(f"{self._sign}sra", total, x, f"#{amount}")
        return super().add_shifted_right(total, x, amount)

    def add_top_bits(self, total: Term, x: Term, count: int) -> Register:
        return self._accumulate("usra", total, x, f"#{self.bits - count}")

    def average(self, larger: Term, smaller: Term) -> Register:
        return self.lanes.apply("uhadd", larger, smaller)

    def rotate_right(self, x: Term, amount: int) -> Register:
        return self.lanes.accumulate("usra", self.shift_left(x, self.bits - amount), x, f"#{amount}")

    def absolute(self, x: Term) -> Register:
        return self.lanes.apply("abs", x)

    def maximum(self, x: Term, y: Term) -> Register:
        if self.bits == 64:
            return self.lanes.select(self._greater(x, y), x, y)
        return self.lanes.apply(f"{self._sign}max", x, y)

    def minimum(self, x: Term, y: Term) -> Register:
        if self.bits == 64:
            return self.lanes.select(self._greater(y, x), x, y)
        return self.lanes.apply(f"{self._sign}min", x, y)

    def equal(self, x: Term, y: Term) -> Register:
        return self.lanes.apply("cmeq", x, "#0" if y == 0 else y)

    def at_most(self, x: Term, limit: int) -> Register:
        return self.lanes.apply("cmhs", limit, x)

    @property
    def _sign(self) -> str:
        return "s" if self.signed else "u"

    def _accumulate(self, mnemonic: str, total: Term, *terms: Term | str) -> Register:
        """Works on a copy, which allocation removes if nothing else needs `total`."""
        copy = self.lanes.copy(total)
        return self.lanes.accumulate(mnemonic, copy, *(copy if term is total else term for term in terms))

    def _greater(self, x: Term, y: Term) -> Register:
        return self.lanes.apply("cmgt" if self.signed else "cmhi", x, y)

    def _divide_as_floats(self, x: Term, y: Term) -> Register:
        """A quotient that is not whole is at least 1 part in |x| from one that is.

        So a float with more bits than x cannot round it to a whole number, and truncating it is exact.
        """
        wide = _wider(self.dtype)
        dividends, divisors = (self.lanes.widen(f"{self._sign}xtl", wide, term) for term in (x, y))
        parts = zip(self.lanes.parts(wide), dividends, divisors, strict=True)
        if wide.size == 2 and not self.code.has("fp16"):
            return self.lanes.pack([VectorUnit(self.code, wide, p.count)._divide_as_floats(a, b) for p, a, b in parts])
        return self.lanes.pack([_truncated_quotient(*part) for part in parts])


def truths_as_bools(lanes: Lanes, masks: Sequence[Register]) -> list[Register]:
    """Comparison results, in registers like `lanes`, as bytes of 0 and 1."""
    dtype, count = lanes.dtype, lanes.count * len(masks)
    while dtype.size > 1:
        dtype = DTYPES[f"u{4 * dtype.size}"]
        masks = [lanes.viewed_as(dtype).pack(masks[start : start + 2]) for start in range(0, len(masks), 2)]
    return [Lanes(lanes.code, dtype, count // len(masks)).bitwise("and", mask, 1) for mask in masks]


def _wider(dtype: DType) -> DType:
    return integer_type(2 * dtype.size, signed=dtype.is_signed)


def _truncated_quotient(lanes: Lanes, x: Register, y: Register) -> Register:
    """The lanes were widened, so even unsigned values fit as signed ones."""
    floats = lanes.viewed_as(DTYPES[f"f{8 * lanes.dtype.size}"])
    return floats.apply("fcvtzs", floats.apply("fdiv", floats.apply("scvtf", x), floats.apply("scvtf", y)))
