"""How long `optab bench` takes for 100 small rows, as a whole process, once its disk cache is warm."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

EXAMPLES = Path(__file__).parents[1] / "examples"
DOT = "kernel(f32[n], f32[n], f32[1], n)"
GEMM = "gemm(struct(f32[k, 8], f32[k, 8], f32[8, 8], 32, k))"
SWEEPS = {
    "assembly, one in-order core": ("kernels/dot_unrolled.s", DOT, "n=1..100", ["cortex-a55"]),
    "assembly, one wide core": ("kernels/dot_unrolled.s", DOT, "n=16..1600+16", ["apple-m1"]),
    "C, two cores": ("c/dot.c", "dot(f32[n], f32[n], n)", "n=8..400+8", ["neoverse-v2", "apple-m1"]),
    "a GEMM tile, two cores": ("kernels/gemm_8x8.s", GEMM, "k=1..50", ["cortex-a55", "neoverse-v2"]),
}


def seconds(command: list[str], cache: str) -> float:
    start = time.perf_counter()
    subprocess.run(command, env=os.environ | {"OPTAB_CACHE": cache}, capture_output=True, check=True)
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=3, help="warm runs, of which the fastest counts")
    repeats = parser.parse_args().repeats
    print(f"{'100 rows of':30}{'first run':>10}{'warm':>8}")
    for name, (file, call, vary, cores) in SWEEPS.items():
        command = [sys.executable, "-m", "optab", "bench", str(EXAMPLES / file), "--call", call, "--vary", vary]
        command += [f"--core={core}" for core in cores]
        with tempfile.TemporaryDirectory() as cache:
            first, *later = (seconds(command, cache) for _ in range(1 + repeats))
        print(f"{name:30}{first:8.2f} s{min(later):6.2f} s")


if __name__ == "__main__":
    main()
