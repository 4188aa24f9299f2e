"""Scalar division. The divisors on which the host would trap take a branch, which keeps them off the critical path."""

from isa.primitives import Primitive
from isa.values import Node
from simulator.native.ir import Function, Term

_REMAINDERS = {Primitive.UDIV: "urem", Primitive.SDIV: "srem"}


def is_guarded(select: Node) -> bool:
    """Whether this is `where(rare, special, n / where(rare, 1, m))`, which keeps the host from trapping."""
    rare, _, quotient = select.inputs
    if select.lanes > 1 or quotient.op not in _REMAINDERS:
        return False
    divisor = quotient.inputs[1]
    return divisor.op == Primitive.SELECT and divisor.inputs[0] is rare


class Divisions:
    """The divisions of one basic block. The host's gives a remainder too, which replaces the guest's `msub`."""

    def __init__(self, code: Function) -> None:
        self.code = code
        self._remainders: dict[tuple[object, ...], Term] = {}

    def divide(self, op: Primitive, n: Term, m: Term, rare: Term, special: Term) -> Term:
        code, after = self.code, self.code.fresh()
        usual = code.branch_if(rare)
        outcomes = [(special, code.binary("sub", n, code.binary("mul", special, m)), code.label)]
        code.emit(f"br label %{after}")
        code.start(usual)
        outcomes.append((code.binary(op, n, m), code.binary(_REMAINDERS[op], n, m), usual))
        code.emit(f"br label %{after}")
        code.start(after)
        quotient = code.phi([(each, label) for each, _, label in outcomes])
        remainder = code.phi([(each, label) for _, each, label in outcomes])
        self._remainders[self._key(n, quotient, m)] = self._remainders[self._key(n, m, quotient)] = remainder
        return quotient

    def remainder(self, n: Term, a: Term, b: Term) -> Term | None:
        """`n - a * b`, if a division has found it already."""
        return self._remainders.get(self._key(n, a, b))

    def _key(self, *terms: Term) -> tuple[object, ...]:
        return tuple(map(self.code.identity, terms))
