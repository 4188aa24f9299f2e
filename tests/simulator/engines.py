"""Runs single instructions on each of our tiers and on Unicorn, and says where they differ."""

import ctypes
from array import array
from random import Random
from typing import NamedTuple

import unicorn
from unicorn import arm64_const as arm
from unicorn.unicorn_py3.unicorn import uclib

from common.image import PAGE
from isa import codec, registers
from isa.effects import effects
from isa.semantics.memory import UNTAGGED
from simulator.execution.arena import slot
from simulator.execution.memory import EXECUTE, READ, WRITE, Memory
from simulator.execution.processor import Processor
from simulator.execution.stencils.pages import Heat
from simulator.faults import Fault
from tests.simulator.states import DATA, State
from tests.simulator.tiers import INTERPRETER, REGIONS, on_host_for, set_tier

CODE = 0x40_0000
SPACING = 8  # Each word is followed by one that is never run.
_NEVER = 0x7654_3210  # Unicorn wants an address to stop at.
_REACH = 1 << 20  # A literal load's.
_LITERALS = Random(0).randbytes(_REACH + PAGE)
_DATA_PAGES = (DATA & -PAGE, 3 * PAGE)
_SLOTS = slot(registers.COUNT)
_NZCV, _MONITOR = map(slot, (registers.NZCV, registers.MONITOR))
_AARCH32_MODES = 0x37_0000  # FPCR.Len and Stride, which a core may keep or not.
_AARCH32_FLAGS = 0xF000_0000  # The same for FPSR's N, Z, C and V.
_FETCH_ERRORS = (unicorn.UC_ERR_FETCH_UNMAPPED, unicorn.UC_ERR_FETCH_PROT, unicorn.UC_ERR_FETCH_UNALIGNED)
_UNICORN_REGISTERS = {
    **{number: getattr(arm, f"UC_ARM64_REG_X{number}") for number in range(31)},
    **{registers.V0 + number: getattr(arm, f"UC_ARM64_REG_Q{number}") for number in range(32)},
    registers.STACK: arm.UC_ARM64_REG_SP,
    registers.NZCV: arm.UC_ARM64_REG_NZCV,
    registers.FPCR: arm.UC_ARM64_REG_FPCR,
    registers.FPSR: arm.UC_ARM64_REG_FPSR,
    registers.TPIDR: arm.UC_ARM64_REG_TPIDR_EL0,
}


class Outcome(NamedTuple):
    ending: str  # The next pc, "a trap", or what went wrong.
    state: State


def outcome(ending, slots, data):
    slots[slot(registers.FPCR)] &= ~_AARCH32_MODES
    slots[slot(registers.FPSR)] &= ~_AARCH32_FLAGS
    slots[_MONITOR] = 0  # Unicorn does not show its own.
    return Outcome(ending, State(slots, bytes(data)))


def _regions(words):
    """The address, bytes and rights of the code, and of what its literal loads can reach."""
    code = b"".join(word.to_bytes(SPACING, "little") for word in words)
    code += bytes(PAGE - len(code) % PAGE)
    return (
        (CODE - len(_LITERALS), _LITERALS, READ),
        (CODE, code, READ | EXECUTE),
        (CODE + len(code), _LITERALS, READ),
        (_DATA_PAGES[0], bytes(_DATA_PAGES[1]), READ | WRITE),
    )


class _AllBut:
    def __init__(self, addresses):
        self.addresses = addresses

    def __contains__(self, address):
        return address not in self.addresses

    def __iter__(self):
        """Native code has to be told only of the stops that hold a word."""
        return iter(())


class Optab:
    """The interpreter, or after `compile` another tier. Word i is at CODE + i * SPACING."""

    def __init__(self, words, vector_bits=128):
        self.memory = Memory()
        for address, content, rights in _regions(words):
            self.memory.map(address, len(content), READ | WRITE)
            self.memory.write(address, content)
            self.memory.map(address, len(content), rights)
        self.starts = range(CODE, CODE + SPACING * len(words), SPACING)
        self.words, self.traps = words, []
        self.processor = Processor(self.memory, None, _AllBut(self.starts), self.traps.append, vector_bits)
        set_tier(self.processor.thresholds, INTERPRETER)

    def compile(self, tier, fpcr=0):
        self.processor[registers.FPCR] = fpcr
        with on_host_for(tier):
            engine = self.processor.engine()
        engine.library.learn(self.words)
        assert all(map(engine.prepare, self.starts))
        if tier == REGIONS:
            engine.compile_regions(Heat(branches=(), landings=tuple(self.starts)), wait=True)
        return self

    def run(self, pc, state):
        processor = self.processor
        processor.restart()
        processor.slots[:_SLOTS] = state.slots
        processor.pc = pc
        self.memory.write(DATA, state.data)
        self.traps.clear()
        try:
            processor.run(100_000)
            raised = [trap for trap in self.traps if trap.kind not in ("mrs", "msr", "probe")]  # Linux serves these.
            ending = "a trap" if raised else f"pc {processor.pc:#x}"
        except Fault as fault:
            ending = fault.cause
        return outcome(ending, array("Q", processor.slots[:_SLOTS].tobytes()), self.memory.read(DATA, len(state.data)))


class Unicorn:
    def __init__(self, words, vector_bits=128):
        assert vector_bits == 128
        self.cpu = unicorn.Uc(unicorn.UC_ARCH_ARM64, unicorn.UC_MODE_ARM)
        self.cpu.ctl_set_cpu_model(arm.UC_CPU_ARM64_MAX)
        for address, content, rights in _regions(words):
            self.cpu.mem_map(address, len(content), rights)
            self.cpu.mem_write(address, content)
        self.fresh = self.cpu.context_save()
        # The binding converts registers one at a time, which would take most of the run. The C calls take them all.
        self.slots = array("Q", bytes(8 * _SLOTS))
        count, start = len(_UNICORN_REGISTERS), self.slots.buffer_info()[0]
        places = (ctypes.c_void_p * count)(*[start + 8 * slot(register) for register in _UNICORN_REGISTERS])
        self.batch = (self.cpu._uch, (ctypes.c_int * count)(*_UNICORN_REGISTERS.values()), places, count)

    def run(self, pc, state):
        self.cpu.context_restore(self.fresh)
        self.slots[:] = state.slots
        self.slots[_NZCV] <<= 28
        assert uclib.uc_reg_write_batch(*self.batch) == unicorn.UC_ERR_OK
        self.cpu.mem_write(DATA, state.data)
        ending = self._step(pc)
        assert uclib.uc_reg_read_batch(*self.batch) == unicorn.UC_ERR_OK
        self.slots[_NZCV] >>= 28
        self._correct(int.from_bytes(self.cpu.mem_read(pc, 4), "little"))
        return outcome(ending, self.slots[:], self.cpu.mem_read(DATA, len(state.data)))

    def run_all(self, cases):
        return [self.run(pc, state) for pc, state in cases]

    def _correct(self, word):
        """Unicorn 2.1 and QEMU 7.2 sign-extend the result of `fcvtzs Hd, Hn, #fbits` to 32 bits.

        In the manual, a write to Hd clears the rest of the register. QEMU 10.2 does so too.
        """
        if word & 0xFFF0_FC00 == 0x5F10_FC00:
            self.slots[slot(registers.V0 + word % 32)] &= 0xFFFF

    def _step(self, pc):
        try:
            self.cpu.emu_start(pc, _NEVER, count=1)
        except unicorn.UcError as error:
            if error.errno not in _FETCH_ERRORS:  # Those come after a branch has done its work.
                return "a trap" if error.errno == unicorn.UC_ERR_EXCEPTION else str(error)
        return f"pc {self.cpu.reg_read(arm.UC_ARM64_REG_PC) & UNTAGGED:#x}"  # As Linux sets the processor up.


def describe(word, pc, before, ours, theirs, oracle="Unicorn"):
    """A failure's message: the instruction, what it read, and each thing on which we and the oracle differ."""
    inputs = dict.fromkeys([*(register for register, _ in effects(word).reads), registers.FPCR, registers.FPSR])
    lines = [f"{codec.text(word)}  ({word:08x} at {pc:#x})"]
    lines += [f"  given {registers.name(register):5} {_hex(register, before)}" for register in inputs]
    if ours.ending != theirs.ending:
        lines.append(f"  we end with {ours.ending}, {oracle} with {theirs.ending}")
    for register in range(registers.COUNT):
        if ours.state[register] != theirs.state[register]:
            for who, state in (("before", before), ("ours", ours.state), (oracle, theirs.state)):
                lines.append(f"  {registers.name(register):5} {who:7} {_hex(register, state)}")
    for offset in range(0, len(before.data), 16):
        old, our, their = (state.data[offset : offset + 16] for state in (before, ours.state, theirs.state))
        if our != their:
            lines.append(f"  [{DATA + offset:#x}] before {old.hex()}, ours {our.hex()}, {oracle} {their.hex()}")
    return "\n".join(lines)


def _hex(register, state):
    return f"{state[register]:0{39 if registers.has_lanes(register) else 19}_x}"
