"""Sets the cycles of lowered kernels beside their targets, and beside gcc and clang on the plain C loop.

All run on the same core model with warm caches, and every result is compared with numpy's before it is timed.
The exit status is 1 if a target is missed.

Example: .venv/bin/python benchmarks/codegen.py --shape 96x40x72
"""

import argparse
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any, NamedTuple

# This file's folder would come first, and its name would hide the package `codegen`.
sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

import numpy as np
from numpy.typing import NDArray

import optab

Array = NDArray[Any]
Shape = tuple[int, int, int]

GCC, CLANG, MCA = "aarch64-linux-gnu-gcc", "clang-19", "llvm-mca-19"
COMPILERS = ([GCC], [CLANG, "--target=aarch64-linux-gnu"])
PEAKS = {"neoverse-n1": 8, "cortex-a53": 4}  # f32 multiply-adds a cycle
TARGETS: dict[Shape, dict[str, float]] = {
    (64, 64, 64): {"neoverse-n1": 0.85, "cortex-a53": 0.65},
    (256, 256, 256): {"neoverse-n1": 0.75, "cortex-a53": 0.55},
    (75, 131, 53): {"neoverse-n1": 0.60, "cortex-a53": 0.45},
}
NEAR_PEAK, LEAD, ELEMENTWISE_SLACK = 0.9, 1.2, 1.05
LENGTH = 1024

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
C_TYPES = {"f32": "float", "f64": "double", "i32": "int", "i16": "short", "u8": "unsigned char", "i64": "long"}
NUMPY_TYPES = {"f32": "float32", "f64": "float64", "i32": "int32", "i16": "int16", "u8": "uint8", "i64": "int64"}
ELEMENTWISE = [
    *(("a / b", dtype) for dtype in C_TYPES),
    *(("a * b", dtype) for dtype in ("f32", "i32", "u8")),
    ("a * b + a", "i16"),
    ("a / 7 + b", "i32"),
]


class Case(NamedTuple):
    expression: str
    a: Array
    b: Array
    expected: Array
    c_type: str
    loops: list[str]


def cycles_of(program: optab.Program, case: Case, core: str, who: str) -> int:
    output = np.full_like(case.expected, 99)
    machine = optab.Machine(program, core=core)
    machine.call("kernel", case.a, case.b, output)
    if not np.array_equal(output, case.expected):
        sys.exit(f"{who} is wrong for {case.expression} on {core}")
    cycles = machine.call("kernel", case.a, case.b, output).cycles
    assert cycles is not None
    return cycles


def compiled(compiler: list[str], case: Case, loop: str, core: str) -> optab.Program:
    pointer = f"{case.c_type} *restrict"
    source = f"void kernel(const {pointer} a, const {pointer} b, {pointer} c) {{ {loop} }}\n"
    with tempfile.TemporaryDirectory() as folder:
        unit, executable = str(Path(folder, "kernel.o")), str(Path(folder, "kernel"))
        # With no built-ins, a loop that clears memory stays a loop, and needs no library.
        options = ["-O3", "-fno-builtin", f"-mcpu={core}", "-xc", "-c", "-", "-o", unit]
        subprocess.run([*compiler, *options], input=source.encode(), check=True)
        subprocess.run([GCC, "-static", "-nostdlib", "-Wl,-e,kernel", unit, "-o", executable], check=True)
        return optab.load(executable)


def lowered(case: Case, core: str) -> str:
    return optab.lower(case.expression, {"a": case.a, "b": case.b}, core=core).source


def measure(case: Case, core: str) -> list[int]:
    """The cycles of optab, gcc and clang."""
    ours = cycles_of(optab.assemble(lowered(case, core)), case, core, "optab")
    theirs = (
        min(cycles_of(compiled(compiler, case, loop, core), case, core, compiler[0]) for loop in case.loops)
        for compiler in COMPILERS
    )
    return [ours, *theirs]


def matmul_case(m: int, k: int, n: int) -> Case:
    # Sums of small whole numbers are exact in any order.
    random = np.random.default_rng(0)
    a, b = (random.integers(-8, 9, shape).astype(np.float32) for shape in ((m, k), (k, n)))
    return Case("a @ b", a, b, a @ b, "float", [loop.format(m=m, k=k, n=n) for loop in MATMUL_LOOPS])


def elementwise_case(expression: str, dtype: str) -> Case:
    # With positive operands, numpy's floor division truncates as C's does.
    a, b = np.random.default_rng(0).integers(1, 100, (2, LENGTH)).astype(NUMPY_TYPES[dtype])
    expected = eval(expression if dtype.startswith("f") else expression.replace("/", "//"), {"a": a, "b": b})
    element = re.sub(r"\b[ab]\b", r"\g<0>[i]", expression)
    return Case(expression, a, b, expected, C_TYPES[dtype], [f"for (int i = 0; i < {LENGTH}; i++) c[i] = {element};"])


def mca_share(source: str) -> float:
    """Of the N1's two `fmla` a cycle, in the innermost loop that has the most of them."""
    loops = re.finditer(r"^(\S+):.*\n(?:[ \t].*\n)*? +b\.\w+ +\1\n", source, re.MULTILINE)
    loop = max((match[0] for match in loops), key=lambda text: text.count("fmla"))
    trips = 1000
    command = [MCA, "-mtriple=aarch64", "-mcpu=neoverse-n1", f"-iterations={trips}"]
    report = subprocess.run(command, input=loop, text=True, capture_output=True, check=True).stdout
    return loop.count("fmla") * trips / 2 / int(re.findall(r"Total Cycles: +(\d+)", report)[0])


def verdict(met: bool) -> str:
    return "met" if met else "MISSED"


def report_matmul(shape: Shape, core: str) -> bool:
    case = matmul_case(*shape)
    ours, gcc, clang = (np.prod(shape) / PEAKS[core] / cycles for cycles in measure(case, core))
    target, lead = TARGETS.get(shape, {}).get(core, 0), ours / max(gcc, clang)
    met = bool(ours >= target and (ours >= NEAR_PEAK or lead >= LEAD))
    mca = "-"
    if core == "neoverse-n1" and target:
        share = mca_share(lowered(case, core))
        mca, met = f"{share:.0%}", met and share >= NEAR_PEAK
    name, goal = "x".join(map(str, shape)), f"{target:.0%}" if target else "-"
    print(f"{name:13}{core:12}{ours:7.1%}{goal:>7}{gcc:7.1%}{clang:7.1%}{lead:6.2f}x{mca:>9}  {verdict(met)}")
    return met


def report_elementwise(expression: str, dtype: str, core: str) -> bool:
    ours, gcc, clang = measure(elementwise_case(expression, dtype), core)
    met = ours <= ELEMENTWISE_SLACK * min(gcc, clang)
    print(f"{expression:10}{dtype:5}{core:12}{ours:7}{gcc:7}{clang:7}{min(gcc, clang) / ours:6.2f}x  {verdict(met)}")
    return met


def parse_shape(text: str) -> Shape:
    if not (match := re.fullmatch(r"([1-9]\d*)x([1-9]\d*)x([1-9]\d*)", text)):
        raise argparse.ArgumentTypeError(f"{text!r} is not three sizes, as in 64x64x64")
    return int(match[1]), int(match[2]), int(match[3])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--shape", type=parse_shape, action="append", metavar="MxKxN", help="in place of the usual")
    parser.add_argument("--only", choices=["matmul", "elementwise"])
    options = parser.parse_args()
    if missing := [tool for tool in (GCC, CLANG, MCA) if not shutil.which(tool)]:
        parser.error(f"not installed: {', '.join(missing)} (Debian: gcc-aarch64-linux-gnu, clang-19, llvm-19)")
    met = []
    if options.only != "elementwise":
        print(f"{'f32 matmul, share of peak':25}{'optab':>7}{'target':>7}{'gcc':>7}{'clang':>7}{'lead':>7} llvm-mca")
        met += [report_matmul(shape, core) for shape in options.shape or TARGETS for core in PEAKS]
    if options.only != "matmul":
        print(f"{f'{LENGTH} elements, cycles':27}{'optab':>7}{'gcc':>7}{'clang':>7}{'lead':>7}")
        met += [report_elementwise(expression, dtype, core) for expression, dtype in ELEMENTWISE for core in PEAKS]
    return not all(met)


if __name__ == "__main__":
    sys.exit(main())
