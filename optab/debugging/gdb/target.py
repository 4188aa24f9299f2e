"""The registers and signals in GDB's terms. Its manual names the registers under "AArch64 Features"."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from isa import registers
from isa.registers import FPCR_BITS, FPSR_BITS
from simulator.execution import scalable
from simulator.execution.processor import Processor
from simulator.faults import OUT_OF_INSTRUCTIONS, Fault

SIGINT, SIGTRAP = 2, 5
_SIGXCPU, _UNKNOWN_SIGNAL = 24, 143
# GDB's numbers for Linux's signals 1 to 31 (its include/gdb/signals.def).
_SIGNALS = (1, 2, 3, 4, 5, 6, 10, 8, 9, 30, 11, 31, 13, 14, 15, _UNKNOWN_SIGNAL, 20, 19, 17, 18, 21, 22, 16, 24, 25)
_SIGNALS_BY_STATUS = dict(enumerate((*_SIGNALS, 26, 27, 28, 23, 32, 12), 128 + 1)) | {OUT_OF_INSTRUCTIONS: _SIGXCPU}
_LANE_BITS = {"d": 64, "s": 32, "h": 16, "b": 8, "q": 128}
_FLOATS = {64: "ieee_double", 32: "ieee_single", 16: "ieee_half"}


def signal_of(fault: Fault) -> int:
    return _SIGNALS_BY_STATUS.get(fault.status, _UNKNOWN_SIGNAL)


class RegisterDescription(NamedTuple):
    name: str
    size: int
    type: str
    read: Callable[[], bytes]
    write: Callable[[bytes], None]


class Feature(NamedTuple):
    name: str
    types: str
    registers: list[RegisterDescription]


def features_of(cpu: Processor) -> list[Feature]:
    """GDB numbers their registers in this order. Given the Z registers, it derives the V registers itself."""
    core = [_scalar(cpu, number, 8, "int") for number in range(registers.STACK)]
    core += [_scalar(cpu, registers.STACK, 8, "data_ptr"), _program_counter(cpu)]
    core += [_scalar(cpu, registers.NZCV, 4, "cpsr_flags", shift=28)._replace(name="cpsr")]
    controls = [_scalar(cpu, registers.FPSR, 4, "int", FPSR_BITS), _scalar(cpu, registers.FPCR, 4, "int", FPCR_BITS)]
    if scalable.has_sve(cpu):
        types = _vector_type(cpu.vector_bits) + f'<vector id="predicate" type="uint8" count="{cpu.vector_bits // 64}"/>'
        vectors = [_scalable(cpu, number, "vector") for number in registers.VECTORS]
        predicates = [_scalable(cpu, number, "predicate") for number in registers.PREDICATES]
        unit = Feature("sve", types, [*vectors, *controls, *predicates, _constant("vg", cpu.vector_bits // 64)])
    else:
        vectors = [_scalar(cpu, number, 16, "vector") for number in registers.VECTORS]
        unit = Feature("fpu", _vector_type(128), [*vectors, *controls])
    # With these, GDB takes the code off a signed return address when it unwinds.
    masks = [_constant(name, registers.SIGNATURE_BITS) for name in ("pauth_dmask", "pauth_cmask")]
    return [Feature("core", _flags_type(), core), unit] + [Feature("pauth", "", masks)] * ("pauth" in cpu.features)


def _scalar(
    cpu: Processor, number: int, size: int, type: str, writable: int = -1, shift: int = 0
) -> RegisterDescription:
    """A register that the processor gives as one number."""

    def write(data: bytes) -> None:
        cpu[number] = int.from_bytes(data, "little") >> shift & writable

    def read() -> bytes:
        return (cpu[number] << shift).to_bytes(size, "little")

    return RegisterDescription(registers.name(number), size, type, read, write)


def _program_counter(cpu: Processor) -> RegisterDescription:
    def write(data: bytes) -> None:
        cpu.pc = int.from_bytes(data, "little")

    return RegisterDescription("pc", 8, "code_ptr", lambda: cpu.pc.to_bytes(8, "little"), write)


def _scalable(cpu: Processor, number: int, type: str) -> RegisterDescription:
    read, write = partial(scalable.bytes_of, cpu, number), partial(scalable.set_bytes, cpu, number)
    return RegisterDescription(scalable.name_of(number), scalable.size_of(cpu, number), type, read, write)


def _constant(name: str, value: int) -> RegisterDescription:
    return RegisterDescription(name, 8, "int", lambda: value.to_bytes(8, "little"), lambda data: None)


def description(cpu: Processor) -> bytes:
    head = '<?xml version="1.0"?><!DOCTYPE target SYSTEM "gdb-target.dtd">'
    listed = "".join(map(_element, features_of(cpu)))
    return f"{head}<target><architecture>aarch64</architecture>{listed}</target>".encode()


def _element(feature: Feature) -> str:
    listed = (f'<reg name="{each.name}" bitsize="{8 * each.size}" type="{each.type}"/>' for each in feature.registers)
    return f'<feature name="org.gnu.gdb.aarch64.{feature.name}">{feature.types}{"".join(listed)}</feature>'


def _flags_type() -> str:
    fields = "".join(f'<field name="{flag}" start="{bit}" end="{bit}"/>' for bit, flag in enumerate("VCZN", 28))
    return f'<flags id="cpsr_flags" size="4">{fields}</flags>'


def _vector_type(length: int) -> str:
    """A union with the members that GDB's users know from hardware, such as `$v0.s.f`."""
    parts = []
    for width, bits in _LANE_BITS.items():
        kinds = ({"f": _FLOATS[bits]} if bits in _FLOATS else {}) | {"u": f"uint{bits}", "s": f"int{bits}"}
        count = length // bits
        parts += [f'<vector id="{width}_{kind}" type="{lane}" count="{count}"/>' for kind, lane in kinds.items()]
        parts.append(_union(f"lanes_{width}", {kind: f"{width}_{kind}" for kind in kinds}))
    return "".join(parts) + _union("vector", {width: f"lanes_{width}" for width in _LANE_BITS})


def _union(name: str, members: dict[str, str]) -> str:
    fields = "".join(f'<field name="{member}" type="{type_name}"/>' for member, type_name in members.items())
    return f'<union id="{name}">{fields}</union>'
