"""Runs a static executable under Unicorn, with the few system calls that the benchmark's programs need.

Example: python benchmarks/peers/unicorn_linux.py EXECUTABLE 20
"""

import errno
import os
import struct
import sys

from elftools.elf.elffile import ELFFile
from unicorn import UC_ARCH_ARM64, UC_HOOK_INTR, UC_MODE_ARM, Uc
from unicorn.arm64_const import UC_ARM64_REG_PC, UC_ARM64_REG_SP, UC_ARM64_REG_X0, UC_ARM64_REG_X8

# One mapping holds the image, the heap and the stack.
BOTTOM, HEAP, STACK_LIMIT, TOP = 0x10000, 32 << 20, 120 << 20, 128 << 20
PAGE = 4096
AT_NULL, AT_PHDR, AT_PHENT, AT_PHNUM, AT_PAGESZ, AT_RANDOM = 0, 3, 4, 5, 6, 25
SVC_EXCEPTION = 2
WRITE, EXIT_GROUP, BRK, MPROTECT = 64, 94, 214, 226


class Process:
    def __init__(self, arguments: list[str]) -> None:
        self.machine = Uc(UC_ARCH_ARM64, UC_MODE_ARM)
        self.machine.mem_map(BOTTOM, TOP - BOTTOM)
        self.program_break = HEAP
        self.status = 1
        with open(arguments[0], "rb") as file:
            elf = ELFFile(file)
            segments = list(elf.iter_segments("PT_LOAD"))
            for segment in segments:
                self.machine.mem_write(segment["p_vaddr"], segment.data())
        self.entry = elf["e_entry"]
        headers = segments[0]["p_vaddr"] + elf["e_phoff"]
        self._start_stack(arguments, [AT_PHDR, headers, AT_PHENT, elf["e_phentsize"], AT_PHNUM, elf["e_phnum"]])

    def _start_stack(self, arguments: list[str], auxiliary: list[int]) -> None:
        pointers = [TOP - PAGE * (index + 1) for index in range(len(arguments))]
        for pointer, argument in zip(pointers, arguments, strict=True):
            self.machine.mem_write(pointer, os.fsencode(argument))
        words = [len(arguments), *pointers, 0, 0, *auxiliary, AT_PAGESZ, PAGE, AT_RANDOM, BOTTOM, AT_NULL, 0]
        sp = pointers[-1] - PAGE
        self.machine.mem_write(sp, struct.pack(f"<{len(words)}Q", *words))
        self.machine.reg_write(UC_ARM64_REG_SP, sp)

    def run(self) -> int:
        self.machine.hook_add(UC_HOOK_INTR, self._on_exception)
        self.machine.emu_start(self.entry, 0)
        return self.status

    def _on_exception(self, machine: Uc, exception: int, _: object) -> None:
        if exception != SVC_EXCEPTION:
            raise RuntimeError(f"exception {exception} at {machine.reg_read(UC_ARM64_REG_PC):#x}")
        arguments = (machine.reg_read(UC_ARM64_REG_X0 + index) for index in range(3))
        machine.reg_write(UC_ARM64_REG_X0, self._system_call(machine.reg_read(UC_ARM64_REG_X8), *arguments) % 2**64)

    def _system_call(self, number: int, x0: int, x1: int, x2: int) -> int:
        if number == WRITE:
            return os.write(x0, self.machine.mem_read(x1, x2))
        if number == BRK:
            if HEAP <= x0 <= STACK_LIMIT:
                self.program_break = x0
            return self.program_break
        if number == EXIT_GROUP:
            self.status = x0 & 0xFF
            self.machine.emu_stop()
        return 0 if number == MPROTECT else -errno.ENOSYS


if __name__ == "__main__":
    sys.exit(Process(sys.argv[1:]).run())
