"""Sets the cycles of lowered matrix products beside their targets, and in f32 beside gcc and clang on plain C.

All run on the same core model with warm caches, and every result is compared with numpy's before it is timed.
The exit status is 1 if a target is missed.

Example: .venv/bin/python benchmarks/matmul.py --shape 96x40x72
"""

import argparse
import re
import subprocess
import sys
from typing import NamedTuple

import numpy as np
from c_loops import COMPILERS, build, require_tools, warm_cycles

import optab

Shape = tuple[int, int, int]

MCA = "llvm-mca-19"
# With no built-ins, a loop that clears memory stays a loop, and needs no library.
FLAGS = ["-fno-builtin"]
PEAKS = {"neoverse-n1": 8, "cortex-a53": 4}  # f32 multiply-adds a cycle
TARGETS: dict[Shape, dict[str, float]] = {
    (64, 64, 64): {"neoverse-n1": 0.85, "cortex-a53": 0.65},
    (256, 256, 256): {"neoverse-n1": 0.75, "cortex-a53": 0.55},
    (75, 131, 53): {"neoverse-n1": 0.60, "cortex-a53": 0.45},
}
NEAR_PEAK, LEAD = 0.9, 1.2


class Layer(NamedTuple):
    """`peak` is the core's multiply-adds a cycle with `instruction`, by its optimisation guide."""

    shape: Shape
    core: str
    peak: int
    target: float
    dtype: str = "f32"
    instruction: str = "fmla"
    run_time: bool = False  # whether the sizes are `?`


CUBE, WIDE = (256, 256, 256), (48, 1024, 1024)
OUT_OF_ORDER_PEAKS = {
    "cortex-a72": 4,
    "cortex-a76": 8,
    "cortex-x1": 16,
    "neoverse-n1": 8,
    "neoverse-n2": 8,
    "neoverse-v1": 16,
    "neoverse-v2": 16,
    "apple-m1": 16,
}
LAYERS = [
    *(Layer(CUBE, core, peak, 0.90) for core, peak in OUT_OF_ORDER_PEAKS.items()),
    Layer(CUBE, "cortex-a53", 4, 0.70),
    Layer(CUBE, "cortex-a55", 4, 0.75),
    Layer(WIDE, "neoverse-n1", 8, 0.94),
    Layer(WIDE, "cortex-a53", 4, 0.55, run_time=True),
    Layer((32, 32, 32), "neoverse-n1", 8, 0.85),
    Layer(CUBE, "neoverse-n1", 16, 0.85, "f16"),
    Layer(CUBE, "neoverse-n1", 32, 0.80, "i8", "sdot"),
    Layer(CUBE, "neoverse-v2", 128, 0.70, "i8", "smmla"),
]
NUMPY_TYPES = {"f32": np.float32, "f16": np.float16, "i8": np.int8}

# Each compiler is given both orders, and is credited with the better.
MATMUL_LOOPS = (
    """for (int i = 0; i < {m}; i++) for (int j = 0; j < {n}; j++) {{
        float sum = 0;
        for (int p = 0; p < {k}; p++) sum += a[i * {k} + p] * b[p * {n} + j];
        c[i * {n} + j] = sum;
    }}""",
    """for (int i = 0; i < {m}; i++) {{
        for (int j = 0; j < {n}; j++) c[i * {n} + j] = 0;
        for (int p = 0; p < {k}; p++) for (int j = 0; j < {n}; j++) c[i * {n} + j] += a[i * {k} + p] * b[p * {n} + j];
    }}""",
)


def c_functions(m: int, k: int, n: int) -> list[str]:
    head = "void kernel(const float *restrict a, const float *restrict b, float *restrict c)"
    return [f"{head} {{ {loop.format(m=m, k=k, n=n)} }}\n" for loop in MATMUL_LOOPS]


def share_of_peak(program: optab.Program, shape: Shape, core: str, who: str) -> float:
    m, k, n = shape
    # Sums of small whole numbers are exact in any order.
    random = np.random.default_rng(0)
    a, b = (random.integers(-8, 9, sizes).astype(np.float32) for sizes in ((m, k), (k, n)))
    output = np.full((m, n), 99, np.float32)
    cycles = warm_cycles(program, core, "kernel", a, b, output)
    if not np.array_equal(output, a @ b):
        sys.exit(f"{who} is wrong for {m}x{k}x{n} on {core}")
    return m * k * n / PEAKS[core] / cycles


def mca_share(source: str) -> float:
    """Of the N1's two `fmla` a cycle, in the innermost loop that has the most of them.

    A longer loop with as many also packs, and runs for only one tile of each panel.
    """
    loops = re.finditer(r"^(\S+):.*\n(?:[ \t].*\n)*? +b\.\w+ +\1\n", source, re.MULTILINE)
    loop = max((match[0] for match in loops), key=lambda text: (text.count("fmla"), -text.count("\n")))
    trips = 1000
    command = [MCA, "-mtriple=aarch64", "-mcpu=neoverse-n1", f"-iterations={trips}"]
    report = subprocess.run(command, input=loop, text=True, capture_output=True, check=True).stdout
    return loop.count("fmla") * trips / 2 / int(re.findall(r"Total Cycles: +(\d+)", report)[0])


def report(shape: Shape, core: str) -> bool:
    m, k, n = shape
    source = optab.lower("a @ b", {"a": f"{m}x{k}xf32", "b": f"{k}x{n}xf32"}, core=core).source
    ours = share_of_peak(optab.assemble(source), shape, core, "optab")
    gcc, clang = (
        max(share_of_peak(build(compiler, FLAGS, core, loop), shape, core, compiler) for loop in c_functions(*shape))
        for compiler in COMPILERS
    )
    target, lead = TARGETS.get(shape, {}).get(core, 0), ours / max(gcc, clang)
    met = ours >= target and (ours >= NEAR_PEAK or lead >= LEAD)
    mca = "-"
    if core == "neoverse-n1" and target:
        share = mca_share(source)
        mca, met = f"{share:.0%}", met and share >= NEAR_PEAK
    name, goal, verdict = f"{m}x{k}x{n}", f"{target:.0%}" if target else "-", "met" if met else "MISSED"
    print(f"{name:13}{core:12}{ours:7.1%}{goal:>7}{gcc:7.1%}{clang:7.1%}{lead:6.2f}x{mca:>9}  {verdict}")
    return met


def layer_share(layer: Layer) -> float:
    """Of the core's peak, packing included. f16 is summed in f16."""
    m, k, n = layer.shape
    random = np.random.default_rng(0)
    a, b = (random.integers(-2, 3, sizes).astype(NUMPY_TYPES[layer.dtype]) for sizes in ((m, k), (k, n)))
    inputs = {name: f"?x?x{layer.dtype}" if layer.run_time else array for name, array in (("a", a), ("b", b))}
    expression = "i32(a) @ i32(b)" if layer.dtype == "i8" else "a @ b"
    kernel = optab.lower(expression, inputs, core=layer.core, accumulate="f16" if layer.dtype == "f16" else None)
    result = kernel.run(a=a, b=b)
    exact = a.astype(np.float32) @ b.astype(np.float32)
    if layer.instruction not in kernel.source or not np.array_equal(np.asarray(result.output), exact):
        sys.exit(f"optab is wrong for {layer}")
    assert result.cycles
    return m * k * n / layer.peak / result.cycles


def report_layer(layer: Layer) -> bool:
    share = layer_share(layer)
    name = "x".join(map(str, layer.shape)) + " as ?" * layer.run_time
    verdict = "met" if share >= layer.target else "MISSED"
    print(f"{name:19}{layer.dtype:5}{layer.instruction:7}{layer.core:12}{share:7.1%}{layer.target:7.0%}  {verdict}")
    return share >= layer.target


def parse_shape(text: str) -> Shape:
    if not (match := re.fullmatch(r"([1-9]\d*)x([1-9]\d*)x([1-9]\d*)", text)):
        raise argparse.ArgumentTypeError(f"{text!r} is not three sizes, as in 64x64x64")
    return int(match[1]), int(match[2]), int(match[3])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--shape", type=parse_shape, action="append", metavar="MxKxN", help="in place of the usual")
    options = parser.parse_args()
    require_tools(parser, MCA)
    met: list[bool] = []
    if not options.shape:
        print(f"{'Share of peak for the instruction':43}{'optab':>7}{'target':>7}")
        met += map(report_layer, LAYERS)
        print()
    print(f"{'f32 matmul, share of peak':25}{'optab':>7}{'target':>7}{'gcc':>7}{'clang':>7}{'lead':>7} llvm-mca")
    met += [report(shape, core) for shape in options.shape or TARGETS for core in PEAKS]
    return not all(met)


if __name__ == "__main__":
    sys.exit(main())
