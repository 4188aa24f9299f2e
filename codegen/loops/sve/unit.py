"""Integer arithmetic on the lanes of an SVE vector."""

from codegen.graph.tensors import DTYPES, integer_type
from codegen.loops.operations.lanes import Term
from codegen.loops.operations.units import IntegerUnit
from codegen.loops.sve.casts import cast
from codegen.loops.sve.lanes import ScalableLanes
from codegen.machine.instructions import Register


class ScalableUnit(IntegerUnit):
    """A truth is a predicate."""

    @property
    def lanes(self) -> ScalableLanes:
        return ScalableLanes(self.code, self.dtype)

    def prefers_shifts(self, shifts: int) -> bool:
        return self.bits == 64 and shifts == 1

    def register(self, term: Term) -> Register:
        return self.lanes.register(term)

    def apply(self, mnemonic: str, *terms: Term) -> Register:
        return self.lanes.apply(mnemonic, *terms)

    def divide(self, x: Term, y: Term) -> Register:
        """SVE divides only 32 and 64 bits. Floats of twice the size are exact, as for Advanced SIMD."""
        if self.bits >= 32:
            return self._by_sign("div", x, y)
        floats = ScalableLanes(self.code, DTYPES[f"f{2 * self.bits}"])
        quotient = floats.apply("fdiv", *(cast(self.lanes, self.register(each), floats.dtype) for each in (x, y)))
        whole = floats.convert("fcvtzs", quotient, integer_type(floats.dtype.size, signed=True))
        return self.lanes.select(self.equal(y, 0), 0, whole)

    def add_product(self, total: Term, x: Term, y: Term, *, subtract: bool = False) -> Register:
        return self.lanes.accumulate("mls" if subtract else "mla", self.lanes.copy(total), x, y)

    def multiply_high(self, x: Term, factor: int, shift: int) -> Register:
        return self.add_shifted_right(None, self._by_sign("mulh", x, factor), shift)

    def shift_left(self, x: Term, amount: int) -> Register:
        return self.lanes.apply("lsl", x, f"#{amount}")

    def shift_right(self, x: Term, amount: int) -> Register:
        return self.lanes.apply("asr" if self.signed else "lsr", x, f"#{amount}")

    def shift_toward_zero(self, x: Term, amount: int) -> Register:
        return self.lanes.apply("asrd", x, f"#{amount}")

    def add_top_bits(self, total: Term, x: Term, count: int) -> Register:
        return self.apply("add", total, self.lanes.apply("lsr", x, f"#{self.bits - count}"))

    def average(self, larger: Term, smaller: Term) -> Register:
        return self.add_top_bits(smaller, self.apply("sub", larger, smaller), self.bits - 1)

    def rotate_right(self, x: Term, amount: int) -> Register:
        return self.add_top_bits(self.shift_left(x, self.bits - amount), x, self.bits - amount)

    def absolute(self, x: Term) -> Register:
        return self.apply("abs", x)

    def maximum(self, x: Term, y: Term) -> Register:
        return self._by_sign("max", x, y)

    def minimum(self, x: Term, y: Term) -> Register:
        return self._by_sign("min", x, y)

    def equal(self, x: Term, y: Term) -> Register:
        return self.lanes.apply("cmpeq", x, "#0" if y == 0 else y)

    def at_most(self, x: Term, limit: int) -> Register:
        return self.apply("cmphs", limit, x)

    def _by_sign(self, stem: str, *terms: Term) -> Register:
        return self.apply(f"{'s' if self.signed else 'u'}{stem}", *terms)
