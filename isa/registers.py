"""One numbering for all of the state that an instruction can read or write. x0-x30 are 0-30.

A vector register is as long as the machine's vectors: v0 is the low 128 bits of z0. So is a predicate, which has a
whole byte, 0 or 1, for each of its bits. An element's bit then lies in that element's lane, where a host can test it.
"""

LINK = 30
STACK = 31
V0 = 32
P0 = 64
FFR = 80  # The first-fault register, a predicate.
NZCV = 81
FPCR = 82
FPSR = 83
TPIDR = 84
DIT = 85  # This and the next are a bit of PSTATE each, which a program can set and read. They change nothing else.
SSBS = 86
MONITOR = 87  # The address of the open exclusive access, plus one; zero when there is none.
SIGNATURE = 88  # The bits of a pointer that hold its authentication code: none, on a core without the feature.
COUNT = 89

VECTORS, PREDICATES = range(V0, P0), range(P0, NZCV)
VECTOR_LENGTHS = (128, 256, 512, 1024, 2048)  # In bits.
SHORTEST_VECTOR, LONGEST_VECTOR = VECTOR_LENGTHS[0], VECTOR_LENGTHS[-1]

FPCR_BITS = 0x07C8_0000  # AHP, DN, FZ, RMode and FZ16. Exceptions cannot be made to trap.
FPSR_BITS = 0x0800_009F  # QC and the six exception flags.
DIT_BIT, SSBS_BIT = 1 << 24, 1 << 12
SIGNATURE_BITS = 0x007F_0000_0000_0000  # Those between a 48-bit address and the bit under its tag, as on Linux.

_NAMES = {STACK: "sp", FFR: "ffr", NZCV: "nzcv", FPCR: "fpcr", FPSR: "fpsr", TPIDR: "tpidr_el0", MONITOR: "monitor"}
_NAMES |= {DIT: "dit", SSBS: "ssbs", SIGNATURE: "signature"}


def is_vector(register: int) -> bool:
    return V0 <= register < P0


def is_predicate(register: int) -> bool:
    return P0 <= register < NZCV


def has_lanes(register: int) -> bool:
    """Whether it is a vector or a predicate."""
    return V0 <= register < NZCV


def name(register: int) -> str:
    if register in _NAMES:
        return _NAMES[register]
    return f"x{register}" if register < V0 else f"v{register - V0}" if register < P0 else f"p{register - P0}"
