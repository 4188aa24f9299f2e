"""What integer ops are built from. General and SIMD registers each provide it in their own way."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

from codegen.graph.tensors import DType
from codegen.loops.operations.lanes import Term
from codegen.machine.builder import Builder
from codegen.machine.instructions import Register


def busy_cycles(code: Builder, timing: str, *traits: str) -> int:
    """How long an instruction of this timing class keeps its busiest pipe."""
    return max(code.core.cost(timing, frozenset(traits)).uses.values(), default=1) if code.core else 1


@dataclass(frozen=True)
class IntegerUnit(ABC):
    """Arithmetic that wraps at the dtype's width, is signed if the dtype is, and leaves its operands as they were."""

    code: Builder
    dtype: DType

    @property
    def bits(self) -> int:
        return 8 * self.dtype.size

    @property
    def signed(self) -> bool:
        return self.dtype.is_signed

    @abstractmethod
    def prefers_shifts(self, shifts: int) -> bool:
        """Whether that many shifts and an addition beat a multiplication."""

    @abstractmethod
    def register(self, term: Term) -> Register: ...

    @abstractmethod
    def apply(self, mnemonic: str, *terms: Term) -> Register:
        """`add`, `sub`, `neg`, `mul` or `and`."""

    @abstractmethod
    def divide(self, x: Term, y: Term) -> Register:
        """Truncates. x / 0 is 0, and MIN / -1 is MIN."""

    @abstractmethod
    def add_product(self, total: Term, x: Term, y: Term, *, subtract: bool = False) -> Register:
        """total + x * y, or total - x * y."""

    @abstractmethod
    def multiply_high(self, x: Term, factor: int, shift: int) -> Register:
        """The upper half of the full product, shifted right."""

    def add_high_product(self, total: Term | None, x: Term, factor: int, shift: int) -> Register:
        """`multiply_high`, added to any `total`."""
        return self.add_shifted_right(total, self.multiply_high(x, factor, shift), 0)

    @abstractmethod
    def shift_left(self, x: Term, amount: int) -> Register: ...

    def apply_shifted(self, mnemonic: str, x: Term, y: Term, amount: int) -> Register:
        """`add` or `sub`, of x and y << amount."""
        return self.apply(mnemonic, x, self.shift_left(y, amount) if amount else y)

    @abstractmethod
    def shift_right(self, x: Term, amount: int) -> Register:
        """`amount` is at least 1."""

    def shift_toward_zero(self, x: Term, amount: int) -> Register | None:
        """A signed x / 2^amount, if one instruction gives it."""
        return None

    def add_shifted_right(self, total: Term | None, x: Term, amount: int) -> Register:
        """x >> amount, added to any `total`."""
        shifted = self.shift_right(x, amount) if amount else self.register(x)
        return shifted if total is None else self.apply("add", total, shifted)

    @abstractmethod
    def add_top_bits(self, total: Term, x: Term, count: int) -> Register:
        """Adds the highest `count` bits of x, as an unsigned number."""

    @abstractmethod
    def average(self, larger: Term, smaller: Term) -> Register:
        """Half the unsigned sum, its carry included."""

    @abstractmethod
    def rotate_right(self, x: Term, amount: int) -> Register: ...

    @abstractmethod
    def absolute(self, x: Term) -> Register:
        """Of a signed number. That of MIN is MIN."""

    @abstractmethod
    def maximum(self, x: Term, y: Term) -> Register: ...

    @abstractmethod
    def minimum(self, x: Term, y: Term) -> Register: ...

    @abstractmethod
    def equal(self, x: Term, y: Term) -> Register:
        """True is 1 in a general register, and all ones in a lane."""

    @abstractmethod
    def at_most(self, x: Term, limit: int) -> Register:
        """An unsigned comparison, with a result like that of `equal`."""
