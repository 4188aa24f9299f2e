"""Runs single instructions on QEMU 10, which has those that Unicorn lacks. They must not branch, fault or read pc."""

import subprocess
import tempfile
from array import array

from isa import codec, registers
from simulator.execution.arena import slot
from tests.oracles import gnu_link, new_qemu
from tests.simulator.engines import CODE, SPACING, outcome
from tests.simulator.states import DATA, data_size

_STATE = 8 * slot(registers.COUNT)
_READ, _WRITE = 63, 64
_STUB = "adrp x30, state; ldr x30, [x30, #240]; .inst {}; msr tpidr_el0, x30; adrp x30, state; b after; .balign 32"


def _at(register):
    return f"ldr x0, =state + {8 * slot(register)}"


def _transfer(call, descriptor, address, size):
    """The files are regular ones, so all is moved at once. The end of the input ends the program."""
    return f"mov x0, #{descriptor}; ldr x1, ={address}; ldr x2, ={size}; mov x8, #{call}; svc #0; cbz x0, done"


def _program(words, vector_bits):
    """Reads a word's number, a state and the data; runs the word; and writes the state and the data."""
    size, predicates = data_size(vector_bits), range(16)
    system = {"fpcr": registers.FPCR, "fpsr": registers.FPSR, "dit": registers.DIT, "ssbs": registers.SSBS}
    lines = [
        f".globl _start; _start: ldr x0, ={DATA & -4096}; mov x1, #{3 * 4096}; mov x2, #3; mov x3, #0x32",
        "mov x4, #-1; mov x5, #0; mov x8, #222; svc #0",
        f"next: {_transfer(_READ, 0, 'number', 8 + _STATE)}; {_transfer(_READ, 0, DATA, size)}",
        f"ptrue p0.b; {_at(registers.FFR)}; ldr z0, [x0]; cmpne p1.b, p0/z, z0.b, #0; wrffr p1.b",
        *(f"{_at(registers.P0 + n)}; ldr z0, [x0]; cmpne p{n}.b, p0/z, z0.b, #0" for n in reversed(predicates)),
        *(f"{_at(register)}; ldr z{n}, [x0]" for n, register in enumerate(registers.VECTORS)),
        *(f"{_at(register)}; ldr x1, [x0]; msr {name}, x1" for name, register in system.items()),
        f"{_at(registers.NZCV)}; ldr x1, [x0]; lsl x1, x1, #28; msr nzcv, x1",
        "ldr x0, =state; ldr x1, [x0, #248]; mov sp, x1; ldr x1, [x0, #-8]; ldr x30, =words; add x30, x30, x1, lsl #5",
        *(f"ldr x{n}, [x0, #{8 * n}]" for n in reversed(range(30))),
        "br x30",
        "after:",
        *(f"str x{n}, [x30, #{8 * n}]" for n in range(30)),
        "mrs x1, tpidr_el0; mov x2, sp; stp x1, x2, [x30, #240]",
        f"{_at(registers.NZCV)}; mrs x1, nzcv; lsr x1, x1, #28; str x1, [x0]",
        *(f"{_at(register)}; mrs x1, {name}; str x1, [x0]" for name, register in system.items()),
        *(f"{_at(register)}; str z{n}, [x0]" for n, register in enumerate(registers.VECTORS)),
        *(f"{_at(registers.P0 + n)}; mov z0.b, p{n}/z, #1; str z0, [x0]" for n in predicates),
        f"rdffr p0.b; {_at(registers.FFR)}; mov z0.b, p0/z, #1; str z0, [x0]",
        f"{_transfer(_WRITE, 1, 'state', _STATE)}; {_transfer(_WRITE, 1, DATA, size)}; b next",
        "done: mov x8, #93; svc #0; .ltorg; .balign 32; words:",
        *map(_STUB.format, words),
        f".bss; .balign 4096; .skip 4088; number: .skip 8; state: .skip {_STATE}",
    ]
    return "\n".join([*lines, ""])


class Qemu:
    def __init__(self, words, vector_bits):
        self.words, self.vector_bits = words, vector_bits

    def run_all(self, cases):
        """The outcome of each pair of an address and a state."""
        size = _STATE + data_size(self.vector_bits)
        with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile() as given:
            for pc, state in cases:
                given.write(((pc - CODE) // SPACING).to_bytes(8, "little") + state.slots.tobytes() + state.data)
            given.seek(0)
            command = new_qemu(gnu_link(_program(self.words, self.vector_bits), folder), self.vector_bits)
            done = subprocess.run(command, stdin=given, capture_output=True, cwd=folder)
        if (finished := len(done.stdout) // size) < len(cases):
            word = self.words[(cases[finished][0] - CODE) // SPACING]
            raise AssertionError(f"QEMU stopped at {codec.text(word)} ({word:08x}): {done.stderr.decode()}")
        results = (done.stdout[at : at + size] for at in range(0, len(done.stdout), size))
        return [
            outcome(f"pc {pc + 4:#x}", array("Q", result[:_STATE]), result[_STATE:])
            for (pc, _), result in zip(cases, results, strict=True)
        ]
