"""SVE's steps by a number of elements."""

from isa.semantics.integer import signed
from isa.semantics.lanewise import Operation
from isa.semantics.predicates import count_true
from isa.semantics.saturating import qadd, qsub
from isa.semantics.sve_integer import no_qc
from isa.values import Value

uqinc, uqdec = no_qc(qadd), no_qc(qsub)
sqinc, sqdec = signed(uqinc), signed(uqdec)


def by_true_lanes(step: Operation) -> Operation:
    return lambda d, truths: step(d, count_true(truths).resize(d.bits))


def cntp(active: Value, n: Value) -> Value:
    return count_true(active & n)
