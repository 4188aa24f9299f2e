"""SVE's predicates: a truth for each lane. Joined, they are an integer, whose carries run from lane to lane."""

from isa.semantics.flags import pack_flags
from isa.values import Value, constant, constant_lanes, where


def lane_numbers(bits: int, lanes: int) -> Value:
    return constant_lanes(range(lanes), bits)


def first_lanes(count: Value, lanes: int, vector_bits: int) -> Value:
    """True in that many lanes, or in all if there are fewer."""
    bits = max(vector_bits // lanes, lanes.bit_length() + 7 & -8)
    return lane_numbers(bits, lanes) < where(count < lanes, count, lanes).resize(bits)


def tested(active: Value, truths: Value) -> Value:
    """The manual's PredTest: N if the first active lane is true, Z if none is, and C unless the last is."""
    wanted, found = active.joined(), (truths & active).joined()
    # The last active lane outweighs all the others together.
    return pack_flags(found & -wanted != 0, found == 0, found <= wanted ^ found, constant(0, 1))
