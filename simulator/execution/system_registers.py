"""The system registers whose values come from outside the program: counters, random numbers and identity."""

from random import Random

from isa import registers
from isa.features import id_bits
from isa.recorder import Trap
from isa.scope import omitted_statement
from isa.shapes import log2
from isa.system_registers import is_identification, name_of
from simulator.execution.processor import Processor
from simulator.execution.softfloat import FLUSH_HALF
from simulator.faults import ILLEGAL, Fault
from simulator.timing.cores.core import UNNAMED_PRODUCT, Core

TICKS_PER_SECOND = 10**9  # A tick is a cycle. Cores have no clock rate, so this one is nominal.

_USUAL_LINE = 64
_SEED = 1  # Not getrandom's, or the two would give the same numbers.
# What Linux shows in the fields that it hides (Documentation/arch/arm64/cpu-feature-registers.rst).
_FIXED_FIELDS = {
    "mpidr_el1": 1 << 31,
    "id_aa64pfr0_el1": 0x11,
    "id_aa64dfr0_el1": 0x6,
    "id_aa64mmfr0_el1": 0xFF00_0000,
}


class SystemRegisters:
    """Serves the "mrs" and "msr" traps."""

    def __init__(self, cpu: Processor) -> None:
        self.cpu = cpu
        self._random = Random(_SEED)

    def serve(self, trap: Trap) -> None:
        name = name_of(trap.number)
        if trap.kind == "msr":
            self._after_write(name)
        else:
            value = self._identify(name) if is_identification(trap.number) else self._read(name)
            if trap.destination is not None:
                self.cpu[trap.destination] = value

    def ticks(self) -> int:
        """Cycles so far, or with no core the instructions retired."""
        self.cpu.drain()
        return self.cpu.timing.counter if self.cpu.core and self.cpu.timing else self.cpu.instructions

    def _read(self, name: str) -> int:
        if name in ("cntvct_el0", "pmccntr_el0"):
            return self.ticks()
        if name in ("rndr", "rndrrs"):
            return self._random.getrandbits(64)
        constants = {"cntfrq_el0": TICKS_PER_SECOND, "ctr_el0": _cache_type(self.cpu.core), "tpidrro_el0": 0}
        if name not in constants:
            raise _refusal("read", name)
        return constants[name]

    def _identify(self, name: str) -> int:
        self.cpu[registers.MONITOR] = 0  # Linux emulates the read, and so returns from an exception.
        if name == "midr_el1":
            return self.cpu.core.midr if self.cpu.core else UNNAMED_PRODUCT
        return _FIXED_FIELDS.get(name, 0) + id_bits(name, self.cpu.features)

    def _after_write(self, name: str) -> None:
        if name != "fpcr":
            raise _refusal("write", name)
        if "fp16" not in self.cpu.features:
            self.cpu[registers.FPCR] &= ~FLUSH_HALF


def _cache_type(core: Core | None) -> int:
    """CTR_EL0 gives the line four times over, as the logarithm of its words. The other bits are a Cortex-A53's."""
    words = log2((core.line if core else _USUAL_LINE) // 4)
    return 0x8000_8000 | sum(words << bit for bit in (0, 16, 20, 24))


def _refusal(access: str, name: str) -> Fault:
    if reason := omitted_statement(f"msr {name}"):
        return Fault(ILLEGAL, f"illegal instruction: the register {name} {reason}")
    return Fault(ILLEGAL, f"illegal instruction: a program may not {access} {name}; privileged code is out of scope")
