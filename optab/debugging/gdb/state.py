"""The packets that read and write registers and memory, and set breakpoints and watchpoints."""

from binascii import hexlify
from functools import partial

from optab.debugging.debuggee import Debuggee, Watchpoint
from optab.debugging.gdb.commands import Command
from optab.debugging.gdb.packets import MALFORMED, PACKET_SIZE
from optab.debugging.gdb.target import features_of
from simulator.execution.inspection import peek, poke

_NOT_MAPPED = b"E0e"  # EFAULT.
_WATCH_TYPES = {2: (False, True), 3: (True, False), 4: (True, True)}  # Whether each sees reads, and writes.


class StatePackets:
    def __init__(self, debuggee: Debuggee) -> None:
        self._debuggee = debuggee
        self._cpu = debuggee.cpu
        self._registers = [register for feature in features_of(self._cpu) for register in feature.registers]

    def commands(self) -> list[Command]:
        return [
            Command("g", "", self._read_registers),
            Command("G", "<hex>", self._write_registers),
            Command("p", "<number>", self._read_register),
            Command("P", "<number>=<hex>", self._write_register),
            Command("m", "<number>,<number>", self._read_memory),
            Command("M", "<number>,<number>:<hex>", self._write_memory),
            Command("X", "<number>,<number>:<binary>", self._write_memory),
            Command("Z", "<number>,<number>,<number>", partial(self._set_point, True)),
            Command("z", "<number>,<number>,<number>", partial(self._set_point, False)),
        ]

    def _read_registers(self) -> bytes:
        return hexlify(b"".join(register.read() for register in self._registers))

    def _write_registers(self, data: bytes) -> bytes:
        if len(data) != sum(register.size for register in self._registers):
            return MALFORMED
        for register in self._registers:
            register.write(data[: register.size])
            data = data[register.size :]
        return b"OK"

    def _read_register(self, number: int) -> bytes:
        return hexlify(self._registers[number].read()) if number < len(self._registers) else MALFORMED

    def _write_register(self, number: int, data: bytes) -> bytes:
        if number >= len(self._registers) or len(data) != self._registers[number].size:
            return MALFORMED
        self._registers[number].write(data)
        return b"OK"

    def _read_memory(self, address: int, size: int) -> bytes:
        return hexlify(peek(self._cpu.memory, address, min(size, PACKET_SIZE // 2))) or _NOT_MAPPED

    def _write_memory(self, address: int, size: int, data: bytes) -> bytes:
        if len(data) != size:
            return MALFORMED
        return b"OK" if poke(self._cpu.memory, address, data) else _NOT_MAPPED

    def _set_point(self, inserts: bool, kind: int, address: int, size: int) -> bytes:
        breakpoints, watchpoints = self._debuggee.breakpoints, self._debuggee.watchpoints
        if kind in _WATCH_TYPES:
            (watchpoints.add if inserts else watchpoints.discard)(Watchpoint(address, size, *_WATCH_TYPES[kind]))
        elif kind in (0, 1):  # Software and hardware breakpoints are the same here: neither changes memory.
            (breakpoints.add if inserts else breakpoints.discard)(address)
        else:
            return b""
        return b"OK"
