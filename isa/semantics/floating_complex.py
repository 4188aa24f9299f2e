"""Complex floating point. An even lane holds a real part, and the next lane its imaginary part."""

from isa.semantics.floating import fadd, fmla
from isa.values import Value, constant_lanes


def _turned(m: Value, degrees: int) -> Value:
    sign = 1 << m.bits - 1
    signs = {0: (0, 0), 90: (sign, 0), 180: (sign, sign), 270: (0, sign)}[degrees]
    parts = m.pick(lane ^ (degrees in (90, 270)) for lane in range(m.lanes))
    return parts ^ constant_lanes(signs * (m.lanes // 2), m.bits) if degrees else m


def fcadd(n: Value, m: Value, degrees: int) -> Value:
    return fadd(n, _turned(m, degrees))


def fcmla(a: Value, n: Value, m: Value, degrees: int) -> Value:
    """Half of a complex product: m, turned, times n's real part, or at 90 and 270 degrees its imaginary part."""
    return fmla(a, n.pick(lane & ~1 | (degrees in (90, 270)) for lane in range(n.lanes)), _turned(m, degrees))
