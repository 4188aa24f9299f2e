"""The registers and signals in GDB's terms. Its manual names the registers under "AArch64 Features"."""

from typing import NamedTuple

from isa import registers
from isa.registers import FPCR_BITS, FPSR_BITS
from simulator.execution.processor import Processor
from simulator.faults import OUT_OF_INSTRUCTIONS, Fault

SIGINT, SIGTRAP = 2, 5
_SIGXCPU, _UNKNOWN_SIGNAL = 24, 143
# GDB's numbers for Linux's signals 1 to 31 (its include/gdb/signals.def).
_SIGNALS = (1, 2, 3, 4, 5, 6, 10, 8, 9, 30, 11, 31, 13, 14, 15, _UNKNOWN_SIGNAL, 20, 19, 17, 18, 21, 22, 16, 24, 25)
_SIGNALS_BY_STATUS = dict(enumerate((*_SIGNALS, 26, 27, 28, 23, 32, 12), 128 + 1)) | {OUT_OF_INSTRUCTIONS: _SIGXCPU}


def signal_of(fault: Fault) -> int:
    return _SIGNALS_BY_STATUS.get(fault.status, _UNKNOWN_SIGNAL)


class RegisterDescription(NamedTuple):
    name: str
    size: int
    type: str
    number: int | None  # The processor's, which has none for pc.
    shift: int = 0
    writable: int = -1

    def read(self, cpu: Processor) -> bytes:
        return (cpu.pc if self.number is None else cpu[self.number] << self.shift).to_bytes(self.size, "little")

    def write(self, cpu: Processor, data: bytes) -> None:
        value = int.from_bytes(data, "little") >> self.shift & self.writable
        if self.number is None:
            cpu.pc = value
        else:
            cpu[self.number] = value


_CORE = (
    *(RegisterDescription(registers.name(number), 8, "int", number) for number in range(registers.STACK)),
    RegisterDescription("sp", 8, "data_ptr", registers.STACK),
    RegisterDescription("pc", 8, "code_ptr", None),
    RegisterDescription("cpsr", 4, "cpsr_flags", registers.NZCV, shift=28),
)
_FPU = (
    *(RegisterDescription(registers.name(number), 16, "vector", number) for number in registers.VECTORS),
    RegisterDescription("fpsr", 4, "int", registers.FPSR, writable=FPSR_BITS),
    RegisterDescription("fpcr", 4, "int", registers.FPCR, writable=FPCR_BITS),
)
REGISTERS = _CORE + _FPU  # In GDB's numbering.

_LANE_BITS = {"d": 64, "s": 32, "h": 16, "b": 8, "q": 128}
_FLOATS = {64: "ieee_double", 32: "ieee_single", 16: "ieee_half"}


def description() -> bytes:
    core = _feature("core", _flags_type(), _CORE)
    fpu = _feature("fpu", _vector_type(), _FPU)
    head = '<?xml version="1.0"?><!DOCTYPE target SYSTEM "gdb-target.dtd">'
    return f"{head}<target><architecture>aarch64</architecture>{core}{fpu}</target>".encode()


def _feature(name: str, types: str, members: tuple[RegisterDescription, ...]) -> str:
    listed = "".join(f'<reg name="{each.name}" bitsize="{8 * each.size}" type="{each.type}"/>' for each in members)
    return f'<feature name="org.gnu.gdb.aarch64.{name}">{types}{listed}</feature>'


def _flags_type() -> str:
    fields = "".join(f'<field name="{flag}" start="{bit}" end="{bit}"/>' for bit, flag in enumerate("VCZN", 28))
    return f'<flags id="cpsr_flags" size="4">{fields}</flags>'


def _vector_type() -> str:
    """A union with the members that GDB's users know from hardware, such as `$v0.s.f`."""
    parts = []
    for width, bits in _LANE_BITS.items():
        kinds = ({"f": _FLOATS[bits]} if bits in _FLOATS else {}) | {"u": f"uint{bits}", "s": f"int{bits}"}
        parts += [f'<vector id="{width}_{kind}" type="{lane}" count="{128 // bits}"/>' for kind, lane in kinds.items()]
        parts.append(_union(f"lanes_{width}", {kind: f"{width}_{kind}" for kind in kinds}))
    return "".join(parts) + _union("vector", {width: f"lanes_{width}" for width in _LANE_BITS})


def _union(name: str, members: dict[str, str]) -> str:
    fields = "".join(f'<field name="{member}" type="{type_name}"/>' for member, type_name in members.items())
    return f'<union id="{name}">{fields}</union>'
