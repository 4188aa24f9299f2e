"""Core files: one that is accepted can time a program."""

import re
from contextlib import suppress
from functools import cache
from random import Random

import optab
from fuzz.confinement import confined, saved
from fuzz.target import Target
from fuzz.text import EDGES, TextMutator
from simulator.process.process import Process
from simulator.timing.cores import Core, core_file, core_names, load_core

_PROGRAM = """
        mov x1, #4
loop:   stp x1, x2, [sp, #-64]!
        ldr x2, [sp]
        udiv x3, x2, x1
        madd x3, x3, x2, x3
        ld2 {v0.4s, v1.4s}, [sp]
        fmla v2.4s, v0.4s, v1.4s
        fdiv d3, d2, d2
        bl leaf
        subs x1, x1, #1
        b.ne loop
        mov x30, #0
leaf:   ret
"""
_VALUE = re.compile(rb'(?<== )(?:\d+|"[^"\n]*"|\[[^]\n]*\]|true|false)')
_ODD_VALUES = [
    b"[]",
    b"{}",
    b'""',
    b"[[]]",
    b"[1]",
    b"[{}]",
    b"true",
    b"1.5",
    b"nan",
    b"-1",
    b"1979-05-27",
    b'"\\u0000"',
]


@cache
def _program() -> optab.Program:
    return optab.assemble(_PROGRAM)


def read_core(data: bytes) -> Core:
    # With no slash, plain or escaped, `extends` cannot leave the folder.
    return load_core(saved("core.toml", re.sub(rb"(?i)/|\\(?:u00|u000000|x)2f", b"", data)))


def check_core(data: bytes) -> None:
    with confined(), suppress(optab.Error):
        process = Process(_program().image, read_core(data))
        process.start()
        process.run()
        assert process.cpu.timing and process.cpu.timing.accounts()


@cache
def core_seeds() -> list[bytes]:
    files = [re.sub(rb"(?m)(^| +)#.*", b"", core_file(name).read_bytes()) for name in core_names()]
    return [*files, *(b'extends = "%b"\nwidth = 2\n[caches]\nline = 32\n' % name.encode() for name in core_names())]


_change_text = TextMutator(core_seeds, ["core.toml"])


def mutate_core(data: bytes, random: Random) -> bytes:
    values = list(_VALUE.finditer(data))
    if not values or random.random() < 0.4:
        return _change_text(data, random)
    old = random.choice(values)
    numbers = [b"%d" % edge for edge in EDGES[:30]] if old[0].isdigit() else _ODD_VALUES
    new = random.choice(random.choice((numbers, numbers, _ODD_VALUES, [value[0] for value in values])))
    return data[: old.start()] + new + data[old.end() :]


CORES = Target(check_core, core_seeds, mutate_core)
