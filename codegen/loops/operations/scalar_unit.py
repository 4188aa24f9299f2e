"""Integer arithmetic on one element in a general register."""

from collections.abc import Sequence

from codegen.graph.tensors import DType
from codegen.loops.operations.lanes import Term
from codegen.loops.operations.units import IntegerUnit, busy_cycles
from codegen.machine.instructions import Bank, Operand, Register
from codegen.machine.vectors import Chunk


class ScalarUnit(IntegerUnit):
    """An element of 8 or 16 bits is kept extended to 32, by its sign or by zeros."""

    def prefers_shifts(self, shifts: int) -> bool:
        return self.code.opt > 0 and self.bits == 64 and busy_cycles(self.code, "mul", "64") > shifts

    def register(self, term: Term) -> Register:
        if isinstance(term, Register):
            return term
        lowest, _ = self.dtype.limits
        value = (int(term) - lowest) % (1 << self.bits) + lowest
        return self.code.integer_constant(value % (1 << max(self.bits, 32)))

    def apply(self, mnemonic: str, *terms: Term) -> Register:
        return self._wrapped(self._emit(mnemonic, *terms))

    def divide(self, x: Term, y: Term) -> Register:
        return self.apply("sdiv", x, y) if self.signed else self._emit("udiv", x, y)

    def add_product(self, total: Term, x: Term, y: Term, *, subtract: bool = False) -> Register:
        return self.apply("msub" if subtract else "madd", x, y, total)

    def multiply_high(self, x: Term, factor: int, shift: int) -> Register:
        sign = "s" if self.signed else "u"
        if self.bits == 64:
            high = self._emit(f"{sign}mulh", x, factor)
            return self.shift_right(high, shift) if shift else high
        product = self.code.define(f"{sign}mull", Register(Bank.GENERAL).x, self.named(x), self.named(factor))
        return self.code.define(self._right_shift, Register(Bank.GENERAL).x, product.x, f"#{self.bits + shift}")

    def shift_left(self, x: Term, amount: int) -> Register:
        return self._wrapped(self._emit("lsl", x, f"#{amount}"))

    def apply_shifted(self, mnemonic: str, x: Term, y: Term, amount: int) -> Register:
        return self._wrapped(self._emit(mnemonic, x, y, f"lsl #{amount}"))

    def shift_right(self, x: Term, amount: int) -> Register:
        return self._emit(self._right_shift, x, f"#{amount}")

    def add_top_bits(self, total: Term, x: Term, count: int) -> Register:
        return self._wrapped(self._emit("add", total, self._unsigned(x), f"lsr #{self.bits - count}"))

    def average(self, larger: Term, smaller: Term) -> Register:
        return self._emit("add", smaller, self._emit("sub", larger, smaller), "lsr #1")

    def rotate_right(self, x: Term, amount: int) -> Register:
        if self.bits >= 32:
            return self._emit("ror", x, f"#{amount}")
        x = self._unsigned(x)
        return self._wrapped(self._emit("orr", self._emit("lsl", x, f"#{self.bits - amount}"), x, f"lsr #{amount}"))

    def maximum(self, x: Term, y: Term) -> Register:
        # On a larger core, a shifted operand may need the pipe that multiplies and divides.
        if self.signed and y == 0 and not (self.code.core and self.code.core.out_of_order):
            return self._emit("bic", x, x, f"asr #{self.bits - 1}")
        self._compare(x, y)
        return self._emit("csel", x, y, "gt" if self.signed else "hi")

    def minimum(self, x: Term, y: Term) -> Register:
        self._compare(x, y)
        return self._emit("csel", x, y, "lt" if self.signed else "lo")

    def equal(self, x: Term, y: Term) -> Register:
        self._compare(x, y)
        return self._emit("cset", "eq")

    def at_most(self, x: Term, limit: int) -> Register:
        self._compare(x, limit)  # Extending both by their signs keeps their unsigned order.
        return self._emit("cset", "ls")

    def absolute(self, x: Term) -> Register:
        self.code.consume("cmp", self.named(x), "#0")
        return self._wrapped(self._emit("cneg", x, "lt"))

    def nonzero(self, x: Term) -> Register:
        self.code.consume("cmp", self.named(x), "#0")
        return self._emit("cset", "ne")

    def converted(self, x: Register, source: DType) -> Register:
        """An integer or bool of another dtype, wrapped to this one."""
        if self.bits == 64 and source.size < 8:
            result = Register(Bank.GENERAL)
            return self.code.define(*(("sxtw", result.x) if source.is_signed else ("mov", result.w)), x.w)
        (lowest, highest), (low, high) = self.dtype.limits, source.limits
        return x if lowest <= low and high <= highest else self._wrapped(x)

    def from_lane(self, vector: Register, index: int) -> Register:
        mnemonic = "smov" if self.signed and self.bits < 32 else "umov"
        return self.code.define(mnemonic, self.named(Register(Bank.GENERAL)), self._lane(vector, index))

    def into_lanes(self, elements: Sequence[Term]) -> Register:
        vector = Register(Bank.VECTOR)
        self.code.define("fmov", vector.spelled("d#" if self.bits == 64 else "s#"), self.named(elements[0]))
        for index, element in enumerate(elements[1:], 1):
            self.code.update("ins", self._lane(vector, index), self.named(element))
        return vector

    def named(self, term: Term) -> Operand:
        return self.register(term).spelled("x#" if self.bits == 64 else "w#")

    @property
    def _right_shift(self) -> str:
        return "asr" if self.signed else "lsr"

    def _lane(self, vector: Register, index: int) -> Operand:
        return Chunk(self.dtype, 0, 1).lane(vector, index)

    def _emit(self, mnemonic: str, *terms: Term | str) -> Register:
        operands = [term if isinstance(term, str) else self.named(term) for term in terms]
        return self.code.define(mnemonic, self.named(Register(Bank.GENERAL)), *operands)

    def _compare(self, x: Term, y: Term) -> None:
        self.code.consume("cmp", self.named(x), self.named(y))

    def _wrapped(self, x: Register) -> Register:
        return self._extended("sxt" if self.signed else "uxt", x)

    def _unsigned(self, x: Term) -> Register:
        return self._extended("uxt", self.register(x))

    def _extended(self, mnemonic: str, x: Register) -> Register:
        return x if self.bits >= 32 else self._emit(mnemonic + ("b" if self.bits == 8 else "h"), x)
