"""GDB's packets, with no socket. The stub never raises, and what it sends is well framed."""

import re
from contextlib import suppress
from functools import cache
from random import Random

import optab
from fuzz.confinement import confined
from fuzz.target import Target
from fuzz.text import EDGES, TextMutator
from optab.debugging.debuggee import Debuggee
from optab.debugging.gdb.packets import frame
from optab.debugging.gdb.stub import Stub
from optab.debugging.symbol_file import symbol_file
from simulator.process.process import Process
from simulator.timing.cores import load_core

_PROGRAM = """
        mov x1, #5
loop:   str x1, [sp, #-16]!
        ldr x2, [sp]
        subs x1, x1, #1
        b.ne loop
        mov x8, #93
        svc #0
"""
_INSTRUCTIONS, _MOST_PACKETS = 200, 40
_RAW = b"!"  # Starts a line that is sent as it is. Any other is framed.
_SENT = re.compile(rb"(?:[+-]|\$[^$#]*#[0-9a-f]{2})*")
_NUMBER = re.compile(rb"(?<=[,;:=mMXpPcsCS])[0-9a-f]+")
_ADDRESSES = (0x400000, 0x400004, 0x400006, 0x400FFF, 0xFFFE_FF00, 0xFFFE_FFFF, 0xFFFF_F000)
_CONVERSATIONS = (
    "qSupported:xmlRegisters=i386 QStartNoAckMode Hg0 ? qfThreadInfo qsThreadInfo qAttached T1 vCont? g D",
    "qXfer:features:read:target.xml:0,fff qXfer:exec-file:read::0,fff qRcmd,6379636c6573 k",
    "vFile:setfs:0 vFile:open:702e73,0,1c0 vFile:fstat:1 vFile:pread:1,100,0 vFile:close:1",
    "Z0,400008,4 c p20 z0,400008,4 s vCont;s:1;c Z1,400010,4 vCont;c S05 C05;400000 c",
    "Z2,ff000000,1000000 c Z3,ff000000,1000000 c z2,ff000000,1000000 Z4,0,8 c vKill;1",
    "m400000,20 M400004,4:1f2003d5 X400008,4:}]}\x03ab s s s c400000 c",
    "P20=0200400000000000 s C0b P1f=0100000000000000 P21=000000f0 P43=0000c003 P8=4000000000000000 c",
    f"G{'00' * 788} s c",
    "!+$g#67 !- !$g#00 !$c#63\x03 !$m0 !,4#fd",
)


@cache
def _program() -> optab.Program:
    return optab.assemble(_PROGRAM)


def check_packets(data: bytes) -> None:
    image = _program().image
    with confined():
        process = Process(image, load_core("simple") if len(data) % 2 else None)
        process.start()
        stub = Stub(Debuggee(process, _INSTRUCTIONS), symbol_file(image, "p.s"), lambda: "counts")
        for line in data.split(b"\n")[:_MOST_PACKETS]:
            sent = stub.receive(line[1:] if line.startswith(_RAW) else frame(line))
            if stub.running:
                sent += stub.proceed()
            assert _SENT.fullmatch(sent), sent
        if stub.finished:
            with suppress(optab.Error):
                stub.outcome()


def packet_seeds() -> list[bytes]:
    return [conversation.replace(" ", "\n").encode() for conversation in _CONVERSATIONS]


_change_text = TextMutator(packet_seeds)


def mutate_packets(data: bytes, random: Random) -> bytes:
    numbers = list(_NUMBER.finditer(data))
    if not numbers or random.random() < 0.5:
        return _change_text(data, random)
    old, value = random.choice(numbers), random.choice(random.choice((EDGES, _ADDRESSES))) % (1 << 64)
    new = random.choice((b"%x" % value, value.to_bytes(8, "little").hex().encode()[: len(old[0])]))
    return data[: old.start()] + new + data[old.end() :]


GDB = Target(check_packets, packet_seeds, mutate_packets)
