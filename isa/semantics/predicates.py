"""SVE's predicates: a truth for each lane. Joined, they are an integer, whose bits a host can count."""

from isa.semantics.flags import pack_flags
from isa.semantics.lanewise import Operation
from isa.values import Value, constant, constant_lanes, where


def lane_numbers(bits: int, lanes: int) -> Value:
    return constant_lanes(range(lanes), bits)


def first_lanes(count: Value, lanes: int, vector_bits: int = 0) -> Value:
    """True in that many lanes, or in all if there are fewer. It is quickest in lanes as wide as the vector's own."""
    bits = max(vector_bits // lanes, 8 if lanes < 128 else 16)  # With room for a sign, since hosts compare so.
    return lane_numbers(bits, lanes).signed < where(count < lanes, count, lanes).resize(bits)


def count_true(truths: Value) -> Value:
    return truths.joined().count_ones().resize(64)


def lanes_before_first(truths: Value) -> Value:
    """How many lanes come before the first true one. All, if none is true."""
    bits = truths.joined()
    return (bits - 1 & ~bits).count_ones().resize(32)


def lanes_through_last(truths: Value) -> Value:
    """How many lanes there are up to and with the last true one."""
    return truths.lanes - truths.joined().leading_zeros().resize(32)


def _last_is_true(active: Value, truths: Value) -> Value:
    """The last active lane outweighs all the others together."""
    wanted, found = active.joined(), (truths & active).joined()
    return found > wanted ^ found


def tested(active: Value, truths: Value) -> Value:
    """The manual's PredTest: N if the first active lane is true, Z if none is, and C unless the last is."""
    wanted, found = active.joined(), (truths & active).joined()
    return pack_flags(found & -wanted != 0, found == 0, ~_last_is_true(active, truths), constant(0, 1))


def ptrues(truths: Value) -> tuple[Value, Value]:
    return truths, tested(truths, truths)


def break_before(active: Value, n: Value) -> Value:
    """True until the first active lane that is true."""
    return first_lanes(lanes_before_first(active & n), n.lanes)


def break_after(active: Value, n: Value) -> Value:
    return first_lanes(lanes_before_first(active & n) + 1, n.lanes)


def brkn(active: Value, previous: Value, d: Value) -> Value:
    """All false if there was a break in the previous partition, which then ends in a false lane."""
    return where(_last_is_true(active, previous), d, 0)


def brkns(active: Value, previous: Value, d: Value) -> tuple[Value, Value]:
    result = brkn(active, previous, d)
    return result, tested(result.like(1), result)


def propagating(broken: Operation) -> Operation:
    return lambda active, previous, m: brkn(active, previous, broken(active, m))


def _only_first(truths: Value) -> Value:
    return truths & break_after(truths, truths)


def pfirst(active: Value, d: Value) -> Value:
    return d | _only_first(active)


def pnext(active: Value, d: Value) -> Value:
    return _only_first(active & ~first_lanes(lanes_through_last(d), d.lanes))
