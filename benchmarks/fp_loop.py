"""Times a scalar floating-point loop under optab and under qemu-aarch64, whole process, on one executable.

Example: .venv/bin/python benchmarks/fp_loop.py --instructions 2000000000
"""

import argparse
import os
import shutil
import struct
import subprocess
import sys
import tempfile
import time
from pathlib import Path

OPTAB = [sys.executable, "-m", "optab"]
QEMU = "qemu-aarch64"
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


def measure(command: list[str], repeats: int) -> tuple[bytes, float]:
    """The output and the best time. Each run has an empty code cache, so compiling is counted."""
    outputs, times = set(), []
    for _ in range(repeats):
        with tempfile.TemporaryDirectory() as cache:
            start = time.perf_counter()
            done = subprocess.run(command, capture_output=True, env={**os.environ, "OPTAB_CACHE": cache})
            times.append(time.perf_counter() - start)
        if done.returncode:
            sys.exit(f"{' '.join(command)} gave status {done.returncode}:\n{done.stderr.decode()}")
        outputs.add(done.stdout)
    if len(outputs) > 1:
        sys.exit(f"{' '.join(command)} gave different results from run to run")
    return outputs.pop(), min(times)


def compare(executable: str, cores: list[str], repeats: int) -> None:
    expected, baseline = measure([QEMU, executable], repeats)
    print(f"{QEMU:26}{baseline:8.2f} s")
    for core in cores:
        output, seconds = measure([*OPTAB, "run", executable, "--core", core, "--max-instructions", "0"], repeats)
        if output != expected:
            sys.exit(f"--core {core} gave {struct.unpack('<4d', output)}, and QEMU {struct.unpack('<4d', expected)}")
        print(f"{'optab --core ' + core:26}{seconds:8.2f} s  {baseline / seconds:5.2f} x QEMU's speed, same bits")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--instructions", type=int, default=2 * 10**9, metavar="N")
    parser.add_argument("--repeats", type=int, default=1, metavar="N", help="report the best of N runs")
    parser.add_argument("--cores", nargs="+", default=["none", "cortex-a53"], metavar="CORE")
    options = parser.parse_args()
    if options.instructions < LOOP_LENGTH or options.repeats < 1:
        parser.error(f"give at least {LOOP_LENGTH} instructions and 1 repeat")
    if not shutil.which(QEMU):
        parser.error(f"{QEMU} is not installed (Debian: qemu-user)")
    with tempfile.TemporaryDirectory() as folder:
        executable = str(Path(folder, "fp_loop"))
        source = SOURCE.format(trips=options.instructions // LOOP_LENGTH)
        subprocess.run([*OPTAB, "asm", "-", "-o", executable], input=source.encode(), check=True)
        print(f"{options.instructions:,} instructions")
        compare(executable, options.cores, options.repeats)


if __name__ == "__main__":
    main()
