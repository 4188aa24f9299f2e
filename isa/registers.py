"""One numbering for all of the state that an instruction can read or write. x0-x30 are 0-30."""

LINK = 30
STACK = 31
V0 = 32
NZCV = 64
FPCR = 65
FPSR = 66
TPIDR = 67
MONITOR = 68  # The address of the open exclusive access, plus one; zero when there is none.
COUNT = 69

FPCR_BITS = 0x07C8_0000  # AHP, DN, FZ, RMode and FZ16. Exceptions cannot be made to trap.
FPSR_BITS = 0x0800_009F  # QC and the six exception flags.


def is_vector(register: int) -> bool:
    return V0 <= register < NZCV


def name(register: int) -> str:
    if register < STACK:
        return f"x{register}"
    if is_vector(register):
        return f"v{register - V0}"
    return {STACK: "sp", NZCV: "nzcv", FPCR: "fpcr", FPSR: "fpsr", TPIDR: "tpidr_el0", MONITOR: "monitor"}[register]
