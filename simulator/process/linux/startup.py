"""The stack that a new process finds: its arguments, its environment and the auxiliary vector."""

import os
from collections.abc import Sequence

from common.errors import Error
from common.image import PAGE, PROGRAM_HEADER_SIZE, Image
from isa.features import hwcaps
from simulator.execution.memory import Memory
from simulator.execution.processor import Processor
from simulator.process.linux.abi import STACK_SIZE, USER_HZ, USER_ID, words
from simulator.process.linux.frames import SMALLEST_STACK, room_for_frame

_AT_PHDR, _AT_PHENT, _AT_PHNUM, _AT_PAGESZ, _AT_BASE, _AT_FLAGS, _AT_ENTRY = range(3, 10)
_AT_IDS = range(11, 15)  # Real and effective, user and group.
_AT_PLATFORM, _AT_HWCAP, _AT_CLKTCK, _AT_SECURE, _AT_RANDOM, _AT_HWCAP2, _AT_EXECFN = 15, 16, 17, 23, 25, 26, 31
_AT_MINSIGSTKSZ = 51
_ARGUMENTS_LIMIT = STACK_SIZE // 4


def auxiliary_vector(image: Image, entry: int, cpu: Processor) -> dict[int, int]:
    """The entries that do not point into the stack."""
    hwcap, hwcap2 = hwcaps(cpu.features)
    room = room_for_frame(cpu)
    return {
        _AT_PHDR: image.program_headers.address,
        _AT_PHENT: PROGRAM_HEADER_SIZE,
        _AT_PHNUM: image.program_headers.entries,
        _AT_PAGESZ: PAGE,
        _AT_ENTRY: entry,
        _AT_HWCAP: hwcap,
        _AT_CLKTCK: USER_HZ,
        **dict.fromkeys(_AT_IDS, USER_ID),
        _AT_BASE: image.loader.base if image.loader else 0,
        **dict.fromkeys((_AT_FLAGS, _AT_SECURE), 0),
        _AT_HWCAP2: hwcap2,
        **({_AT_MINSIGSTKSZ: room} if room > SMALLEST_STACK else {}),  # Without it, a program assumes the usual.
    }


def build_stack(
    memory: Memory,
    top: int,
    arguments: Sequence[str],
    environment: Sequence[str],
    auxiliary: dict[int, int],
    seed: bytes,
) -> int:
    """Returns the stack pointer, which is at argc."""
    strings = [os.fsencode(argument) + b"\0" for argument in (*arguments, *environment)]
    if sum(len(string) + 8 for string in strings) > _ARGUMENTS_LIMIT:
        raise Error(f"error: the program's arguments and environment pass the limit of {_ARGUMENTS_LIMIT >> 20} MiB")
    pieces, addresses = [seed, b"aarch64\0", *strings], []
    address = start = top - sum(map(len, pieces))
    memory.write(start, b"".join(pieces))
    for piece in pieces:
        addresses.append(address)
        address += len(piece)
    random, platform, *pointers = addresses
    entries = auxiliary | {_AT_RANDOM: random, _AT_PLATFORM: platform, _AT_EXECFN: pointers[0] if arguments else 0}
    argv, envp = pointers[: len(arguments)], pointers[len(arguments) :]
    table = words(len(argv), *argv, 0, *envp, 0, *(word for entry in entries.items() for word in entry), 0, 0)
    stack = start - len(table) & -16
    memory.write(stack, table)
    return stack
