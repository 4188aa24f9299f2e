"""Choosing a loop's body from a source, by lines, by markers or unaided, and the report on it."""

from contextlib import suppress
from functools import cache
from itertools import pairwise
from zlib import crc32

import click

import optab
from assembler.text.files import decode_source
from fuzz.confinement import confined, replaced
from fuzz.sources import confined_assembler
from fuzz.target import ROOT, Target
from fuzz.text import TextMutator
from isa.effects import effects
from optab.looping.bodies import Body, choose_bodies
from optab.looping.estimate import estimate
from optab.looping.markers import Region
from optab.looping.pasted import assemble_pasted
from optab.looping.report import document, report
from simulator.timing.cores import load_core

_LIMITS = {"BODY_LIMIT": 500, "CODE_LIMIT": 1 << 14, "_MOST_INSTRUCTIONS": 100, "_LEAST_MEASURED": 20}
_LONGEST_TIMED = 30  # instructions
_SEEDS = (
    "ldr q1, [x0, :lo12:a]\nfmla v0.4s, v1.4s, v1.4s\ncbz x2, 2f\nsubs x1, x1, #1\nb.ne 1b\n",
    "f(int):\n.L2:\n cbz x0, .L3\n bl g(int)\n b .L4\n.L3:\n brk #1\n.L4:\n tbz x1, #0, .L2\n b.ne .L2\n ret\n",
    "# LLVM-MCA-BEGIN a\nnop\n# LLVM-MCA-BEGIN b\n1: mul x0, x0, x0\n# LLVM-MCA-END a\nb 1b\n# LLVM-MCA-END\n",
    ".macro m r\n// OSACA-BEGIN\n1: sdiv \\r, x1, x2\n.p2align 4\nb.ne 1b\n// OSACA-END\n.endm\nm x0\nm x1\n",
    "LBB0_1: ; =>Inner\nfadd.4s v0, v0, v1\nldr x0, [sp]\nstr x0, [sp]\nb.ne LBB0_1\n",
    "MOVD.P 8(R0), R1\nCBZ R1, done\nADD $0x123456789, R2\nBNE loop\n",
    '.section .text.a, "ax"\n1: b 2f\n3: .word 0x91000400\n2: b.eq 3b\nb 1b\n.text\nldr x0, =1\nbr x0\n',
)
_WORDS = ["# LLVM-MCA-BEGIN", "# LLVM-MCA-END", "1:", "b 1b", "b.ne 1f", "b .", "ret", ".ltorg", ".subsection 1"]


def check_loop(data: bytes) -> None:
    """The input's checksum decides whether lines are chosen, and which."""
    text, choice = decode_source(data), crc32(data)
    first, core = 1 + choice % 7, load_core("cortex-a55" if choice & 1 << 20 else "neoverse-n1")
    with confined_assembler(), replaced("optab.looping", **_LIMITS), confined(), suppress(optab.Error):
        unit = assemble_pasted(text, "main", None, (), {}, core.features)
        lines = Region(first, first + choice % 11) if choice % 3 == 0 else None
        bodies = choose_bodies(unit, text, "main", lines)
        for body in bodies:
            _check_path(body)
        if len(bodies[0].instructions) <= _LONGEST_TIMED:
            found = estimate(core, bodies[0])
            assert document(found)["cycles"]
            assert all(click.unstyle(line).isprintable() for line in report([found], with_diagram=True))


def _check_path(body: Body) -> None:
    assert len({each.address for each in body.instructions}) == len(body.instructions) > 0
    for one, other in pairwise(body.instructions):
        assert other.address == one.address + 4 or ((does := effects(one.word)) and does.branch)


@cache
def loop_seeds() -> list[bytes]:
    return [*(text.encode() for text in _SEEDS), *(path.read_bytes() for path in sorted(ROOT.glob("examples/*.s")))]


LOOPS = Target(check_loop, loop_seeds, TextMutator(loop_seeds, _WORDS))
