"""Complex floating point. An even lane holds a real part, and the next lane its imaginary part."""

from isa.semantics.floating import fadd, fmla
from isa.values import Value, constant_lanes


def _rotated(m: Value, turns: int) -> Value:
    """m times i, so many times."""
    sign = 1 << m.bits - 1
    signs = ((0, 0), (sign, 0), (sign, sign), (0, sign))[turns]
    swapped = m.pick(lane ^ turns & 1 for lane in range(m.lanes))
    return swapped ^ constant_lanes(signs * (m.lanes // 2), m.bits) if turns else m


def fcadd(n: Value, m: Value, turns: int) -> Value:
    return fadd(n, _rotated(m, turns))


def fcmla(a: Value, n: Value, m: Value, turns: int) -> Value:
    """Half of a complex product: by n's real part, or after an odd number of quarter turns by its imaginary part."""
    return fmla(a, n.pick(lane & ~1 | turns & 1 for lane in range(n.lanes)), _rotated(m, turns))
