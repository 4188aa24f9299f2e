"""Instructions over all the lanes of an SVE vector, in the terms that the ops are written in for Advanced SIMD."""

from collections.abc import Sequence
from dataclasses import dataclass

from codegen.graph.tensors import DType
from codegen.loops.operations.lanes import Lanes, Term, encode
from codegen.machine.builder import Builder
from codegen.machine.encoding import feature_of
from codegen.machine.instructions import Bank, Instruction, Operand, Register
from codegen.machine.vectors import WIDTH_LETTERS

_SVE_NAMES = {"shl": "lsl"}


def new_vector() -> Register:
    return Register(Bank.VECTOR, scalable=True)


def sized(register: Register, size: int) -> Operand:
    """A vector or a predicate, as lanes of `size` bytes."""
    return register.spelled(f"{'p' if register.bank is Bank.PREDICATE else 'z'}#.{WIDTH_LETTERS[size]}")


def all_lanes(code: Builder) -> Register:
    return code.constant("all lanes", lambda: code.define("ptrue", sized(Register(Bank.PREDICATE), 1)))


@dataclass(frozen=True)
class ScalableLanes(Lanes):
    """A comparison gives a predicate. Where one is used as a vector, its true lanes are all ones."""

    count: int = 0  # not known

    def register(self, term: Term) -> Register:
        if not isinstance(term, Register):
            data = encode(term, self.dtype)
            return self.code.constant(("scalable", data), lambda: self._fill(data))
        return self.where(term, -1) if term.bank is Bank.PREDICATE else term

    def named(self, term: Term) -> Operand:
        return sized(self.register(term), self.dtype.size)

    def apply(self, mnemonic: str, *terms: Term | str) -> Register:
        """In the first form that the core has: with a result of its own, with a predicate for one, or in place."""
        mnemonic, sources = _SVE_NAMES.get(mnemonic, mnemonic), self._operands(terms)
        truth = sized(Register(Bank.PREDICATE), self.dtype.size)
        for result, *governor in ([self.named(new_vector())], [truth, self._governor("z")]):
            if self._exists(mnemonic, [result, *governor, *sources]):
                return self.code.define(mnemonic, result, *governor, *sources)
        first, *others = sources
        assert isinstance(first, Operand)
        result = self.named(self.copy(first.register))
        # One with a single source merges too, and so would wait for whatever a new register held before.
        self.code.update(mnemonic, result, self._governor("m"), result, *others)
        return result.register

    def accumulate(self, mnemonic: str, total: Register, *terms: Term | str) -> Register:
        self.code.update(mnemonic, self.named(total), self._governor("m"), *self._operands(terms))
        return total

    def bitwise(self, mnemonic: str, *terms: Term) -> Register:
        return self.code.define(mnemonic, *(sized(each, 8) for each in (new_vector(), *map(self.register, terms))))

    def copy(self, term: Term) -> Register:
        return self.bitwise("mov", term)

    def select(self, mask: Register, chosen: Term, otherwise: Term) -> Register:
        if mask.bank is not Bank.PREDICATE:
            changes = self.bitwise("and", self.bitwise("eor", chosen, otherwise), mask)
            return self.bitwise("eor", otherwise, changes)
        sources = self._operands([chosen, otherwise])
        return self.code.define("sel", self.named(new_vector()), mask.spelled("p#"), *sources)

    def where(self, predicate: Register, number: int) -> Register:
        """`number` in its true lanes, and zero in the others."""
        return self.code.define("mov", self.named(new_vector()), predicate.spelled("p#/z"), f"#{number}")

    def convert(self, mnemonic: str, x: Term, target: DType) -> Register:
        """A conversion between elements that may differ in size."""
        result = self.copy(x)
        self.code.update(mnemonic, sized(result, target.size), self._governor("m"), self.named(result))
        return result

    def _governor(self, qualifier: str) -> Operand:
        return all_lanes(self.code).spelled(f"p#/{qualifier}")

    def _exists(self, mnemonic: str, operands: Sequence[Operand | str]) -> bool:
        feature = feature_of(Instruction(mnemonic, tuple(operands), (), ()))
        return feature is not None and self.code.has(feature)

    def _fill(self, data: bytes) -> Register:
        result, bits = self.named(new_vector()), int.from_bytes(data, "little", signed=True)
        if self._exists("mov", [result, f"#{bits}"]):
            return self.code.define("mov", result, f"#{bits}")
        source = self.code.materialize(int.from_bytes(data, "little"))
        return self.code.define("mov", result, source.x if len(data) == 8 else source.w)
