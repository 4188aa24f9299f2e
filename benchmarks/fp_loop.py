"""Times a scalar floating-point loop under optab and under qemu-aarch64, whole process, on one executable.

Example: .venv/bin/python benchmarks/fp_loop.py --instructions 2000000000
"""

import argparse
import sys
import tempfile
from pathlib import Path

# The checkout, for `benchmarks.peers`.
sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from benchmarks.peers.report import print_heading, print_row
from benchmarks.peers.workshop import OPTAB, QEMU, Workshop

LOOP_LENGTH = 8

# The values are inexact, which QEMU's fast path needs. They never settle, so the result shows how many trips ran.
SOURCE = """
        .global _start
_start: ldr     x0, ={trips}
        adr     x1, values
        ldp     d0, d1, [x1]
        ldp     d2, d3, [x1, #16]
        ldp     d4, d5, [x1, #32]
loop:   fadd    d0, d0, d4
        fmul    d6, d0, d5
        fadd    d1, d1, d6
        fmul    d7, d6, d4
        fsub    d2, d2, d7
        fmul    d3, d2, d5
        subs    x0, x0, #1
        b.ne    loop
        stp     d0, d1, [x1]
        stp     d2, d3, [x1, #16]
        mov     x0, #1
        mov     x2, #32
        mov     x8, #64
        svc     #0
        mov     x0, #0
        mov     x8, #93
        svc     #0

        .data
        .balign 8
values: .double 0.1, 0.2, 0.3, 0.4, 0.7, 1.1
"""


def compare(shop: Workshop, trips: int, cores: list[str], repeats: int) -> None:
    source, executable = shop.folder / "fp_loop.s", shop.folder / "fp_loop"
    source.write_text(SOURCE.format(trips=trips))
    shop.measure(*OPTAB, "asm", source, "-o", executable)
    qemu = shop.best(QEMU, executable, repeats=repeats)
    print_heading(f"{trips * LOOP_LENGTH:,} instructions", "Core", "QEMU, s", "optab, s", "First run, s", "x QEMU")
    for core in cores:
        arguments = (executable, "--core", core, "--max-instructions", 0)
        first, warm = shop.optab("run", *arguments, expected=qemu.output, repeats=repeats)
        print_row(core, qemu.seconds, warm.seconds, first.seconds, qemu.seconds / warm.seconds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--instructions", type=int, default=2 * 10**9, metavar="N")
    parser.add_argument("--repeats", type=int, default=1, metavar="N", help="report the best of N warm runs")
    parser.add_argument("--cores", nargs="+", default=["none", "cortex-a53"], metavar="CORE")
    options = parser.parse_args()
    if options.instructions < LOOP_LENGTH or options.repeats < 1:
        parser.error(f"give at least {LOOP_LENGTH} instructions and 1 repeat")
    with tempfile.TemporaryDirectory() as folder:
        compare(Workshop(Path(folder)), options.instructions // LOOP_LENGTH, options.cores, options.repeats)


if __name__ == "__main__":
    main()
