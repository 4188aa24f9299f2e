"""Sets the warm simulated cycles of elementwise kernels beside those of gcc -O3 and clang -O3 on the plain C loop.

Example: .venv/bin/python benchmarks/elementwise.py --core neoverse-n1 --only i32
"""

import argparse
import sys
from collections.abc import Iterator
from statistics import geometric_mean
from typing import NamedTuple

import numpy as np
from c_loops import COMPILERS, Array, build, require_tools, warm_cycles

import optab
from codegen.graph.tensors import DTYPES
from simulator.timing.cores import core_names, cores_with

# No fusing, which would change the results; and no errno, which would keep square roots scalar.
FLAGS = ["-ffp-contract=off", "-fno-math-errno", "-fwrapv", "-ffreestanding", "-Wno-absolute-value"]
CORES = [name for name in core_names() if name != "simple"]
TARGET = 1.05
RUN_TIME_SIZE = 1003

PRELUDE = """
#include <stdint.h>
typedef int8_t i8; typedef int16_t i16; typedef int32_t i32; typedef int64_t i64;
typedef uint8_t u8; typedef uint16_t u16; typedef uint32_t u32; typedef uint64_t u64;
typedef _Float16 f16; typedef float f32; typedef double f64; typedef _Bool bool;
typedef float _Complex c64; typedef double _Complex c128; typedef u16 bf16;
typedef union { u32 bits; f32 value; } word;
static inline f32 wide(bf16 x) { return (word){.bits = (u32)x << 16}.value; }
static inline bf16 narrow(f32 x) { u32 u = (word){.value = x}.bits; return (u + 0x7fff + (u >> 16 & 1)) >> 16; }
#define relu6(x) ({ __auto_type y = (x); y < 0 ? 0 : y > 6 ? 6 : y; })
#define div_no_nan(x, y) ((y) == 0 ? 0 : (x) / (y))
#define sqrt(x) _Generic(x, f32: __builtin_sqrtf, f64: __builtin_sqrt)(x)
#define round(x) _Generic(x, f32: __builtin_rintf, f64: __builtin_rint)(x)
#define fma(x, y, z) _Generic(x, f32: __builtin_fmaf, f64: __builtin_fma)(x, y, z)
#define abs(x) _Generic(x, f32: __builtin_fabsf(x), f64: __builtin_fabs(x), default: x < 0 ? -x : x)
#define maximum(x, y) _Generic(x, f32: __builtin_fmaxf(x, y), f64: __builtin_fmax(x, y), default: x > y ? x : y)
#define minimum(x, y) _Generic(x, f32: __builtin_fminf(x, y), f64: __builtin_fmin(x, y), default: x < y ? x : y)
#define clamp(x, low, high) __builtin_fminf(__builtin_fmaxf(x, low), high)
#define saturated(x, low, high) ({ __auto_type y = _Generic(x, f32: (i32)x, f64: (i64)x); \\
    y < low ? low : y > high ? high : y; })
/* Neither compiler vectorises a call of expf, so they get the usual polynomial, inline. */
static inline f32 exp(f32 x) {
    x = clamp(x, -104, 89);
    f32 n = round(x * 1.44269504f), r = fma(n, -1.42860677e-6f, fma(n, -0.693145752f, x)), p = 1.39336e-3f;
    p = fma(fma(fma(fma(p, r, 8.36317e-3f), r, 4.16665e-2f), r, 0.16666577f), r, 0.5f);
    i32 half = (i32)n >> 1, rest = (i32)n - half;
    return fma(fma(p, r, 1.0f), r, 1.0f) * (word){(half + 127) << 23}.value * (word){(rest + 127) << 23}.value;
}
"""


class Case(NamedTuple):
    expression: str
    dtype: str
    a: str = "1024"  # the sizes of a, and of the result
    b: str = "1024"
    in_c: str = ""  # if C spells it differently
    result: str = ""  # the dtype, if a cast changes it

    def __str__(self) -> str:
        return f"{self.expression:<34} {self.dtype:<5} {self.a:>6} {self.b:>6}"


def cases() -> Iterator[Case]:
    spread = {
        "a * b": "f16 f32 f64 i8 u8 i16 i32 i64 c64 c128",
        "a / b": "f16 f32 f64 i8 u8 i16 u16 i32 u32 i64 u64 c64 c128",
        "a + b": "f32 u8 i64 c64",
        "a * b + a": "f32 i16 i32 i64",
        "a % b": "u8 i16 i32 u64",
        "a == b": "i8 i32 i64",
        "a * 3": "f32 i32 i64",
        "a / 7": "i8 u8 i16 i32 u32 i64 u64",
        "a / 7 + b": "i32",
        "a / 8": "i32 i64",
        "a % 10": "u8 i16 i32 u32 i64",
        "a % 6 == 0": "u8 i32 u32 u64",
        "relu6(a / b)": "f32 i32",
        "relu6(a)": "f32 i8 i64",
        "sqrt(a)": "f32 f64",
        "div_no_nan(a, b)": "f32",
        "abs(a)": "f32 f64 i8 i32 i64",
        "round(a)": "f32 f64",
        "maximum(a, b)": "f32 f64 u8 i32 i64",
        "minimum(a, b)": "f32 i16",
        "fma(a, b, a)": "f32 f64",
        "exp(a / 4)": "f32",
    }
    yield from (Case(expression, dtype) for expression, dtypes in spread.items() for dtype in dtypes.split())
    yield from (Case(f"a {op} b", "bf16", in_c=f"narrow(wide(a) {op} wide(b))") for op in "*/")
    yield Case("a / b", "bool", in_c="(f32)a / (f32)b")
    casts = {
        "f32": "f16 f64 i8 u8 i16 i32",  # clang 19 rounds i64 twice, which is faster and wrong.
        "f64": "f32 i32 i64",
        "f16": "f32 u8",
        "i8": "f32 i32 i64",
        "u8": "f32 i16",
        "i16": "i8",
        "i32": "f32 f64 i8 u16 i64",
        "i64": "f64 i32",
    }
    for new, dtypes in casts.items():
        for old in dtypes.split():
            # In C, a float out of range is undefined. SIMD saturates it anyway, but only at the float's width.
            saturates = DTYPES[old].is_float and DTYPES[new].is_integer and DTYPES[new].size < DTYPES[old].size
            in_c = "saturated(a, {}, {})".format(*DTYPES[new].limits) if saturates else "a"
            yield Case(f"{new}(a)", old, in_c=in_c, result=new)
    yield Case("f32(a)", "bf16", in_c="wide(a)", result="f32")
    yield Case("bf16(a)", "f32", in_c="a == a ? narrow(a) : 0x7fc0", result="bf16")
    yield Case("f32(a) * f32(b)", "i8", in_c="(f32)a * (f32)b", result="f32")
    yield Case("i32(a) * i32(b)", "i16", in_c="a * b", result="i32")
    yield Case("i16(a) + i16(b)", "u8", in_c="a + b", result="i16")
    yield Case("i8(clamp(round(a * b), -128, 127))", "f32", in_c="saturated(round(a * b), -128, 127)", result="i8")
    shapes = [
        ("?", "?"),
        ("24", "24"),
        ("1024", "1"),
        ("32x64", "64"),
        ("32x64", "32x1"),
        ("256x4", "4"),
        ("256x3", "3"),
    ]
    for a, b in shapes:
        yield from (Case(expression, dtype, a, b) for expression, dtype in (("a * b", "f32"), ("a / b", "i32")))
    yield from (Case("a * b.T", dtype, "32x32", "32x32", "a * b") for dtype in ("f32", "i64"))


def shape_of(sizes: str) -> tuple[int, ...]:
    return tuple(RUN_TIME_SIZE if size == "?" else int(size) for size in sizes.split("x"))


def result_dtype(case: Case) -> str:
    return case.result or ("bool" if "==" in case.expression else "f32" if case.dtype == "bool" else case.dtype)


def c_function(name: str, case: Case) -> str:
    rows, columns = ["1", *case.a.replace("?", "n").split("x")][-2:]
    b_rows, b_columns = ["1", *case.b.replace("?", "n").split("x")][-2:]
    i, j = "0" if b_rows == "1" else "i", "0" if b_columns == "1" else "j"
    b_index = f"j * {rows} + i" if ".T" in case.expression else f"{i} * {b_columns} + {j}"
    element = case.dtype
    return f"""
void {name}(const {element} *restrict x, const {element} *restrict y, {result_dtype(case)} *restrict z, long n) {{
    for (long i = 0; i < {rows}; i++)
        for (long j = 0; j < {columns}; j++) {{
            {element} a = x[i * {columns} + j], b = y[{b_index}];
            z[i * {columns} + j] = {case.in_c or case.expression};
        }}
}}"""


def random_array(sizes: str, dtype: str, rng: np.random.Generator) -> Array:
    """Values for which C defines every result: no divisor is 0 or -1."""
    values: Array = rng.uniform(2, 100, shape_of(sizes))
    if DTYPES[dtype].is_complex:
        values = values + 1j * rng.uniform(-100, 100, values.shape)
    return values.astype(DTYPES[dtype].numpy)


def measure(program: optab.Program, core: str, name: str, case: Case) -> tuple[int, Array]:
    rng = np.random.default_rng(0)
    a, b = (random_array(sizes, case.dtype, rng) for sizes in (case.a, case.b))
    output = np.zeros(a.shape, DTYPES[result_dtype(case)].numpy)
    return warm_cycles(program, core, name, a, b, output, a.size), output


def measure_ours(core: str, case: Case, sve: bool) -> tuple[int, Array]:
    types = {"a": f"{case.a}x{case.dtype}", "b": f"{case.b}x{case.dtype}"}
    return measure(optab.assemble(optab.lower(case.expression, types, core=core, sve=sve).source), core, "kernel", case)


def compare(core: str, sve: bool, chosen: list[Case]) -> Iterator[float]:
    """Prints a line for each case, and yields our cycles over the better compiler's.

    With `sve`, the compilers use SVE where they like, and ours is the better of the kernels with and without --sve.
    """
    source = PRELUDE + "".join(c_function(f"loop{index}", case) for index, case in enumerate(chosen))
    programs = [build(compiler, FLAGS, core, source, "" if sve else "+nosve") for compiler in COMPILERS]
    print(f"{core + ', with SVE' * sve:<54} {'optab':>7}", *(f"{name:>7}" for name in COMPILERS), "  ratio")
    for index, case in enumerate(chosen):
        ours, result = min((measure_ours(core, case, each) for each in {False, sve}), key=lambda each: each[0])
        theirs = [measure(program, core, f"loop{index}", case) for program in programs]
        for _, expected in theirs:
            # Complex results and `exp` are not rounded exactly, by anyone.
            inexact = DTYPES[case.dtype].is_complex or "exp" in case.expression
            slack = 8 * np.finfo(result.dtype).eps * abs(expected) if inexact else None
            if not np.all(result == expected if slack is None else abs(result - expected) <= slack):
                sys.exit(f"the results differ: {case}")
        ratio = ours / min(cycles for cycles, _ in theirs)
        print(
            case, f"{ours:>7}", *(f"{cycles:>7}" for cycles, _ in theirs), f"{ratio:>7.2f}" + " slow" * (ratio > TARGET)
        )
        yield ratio


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--core", action="append", help="default: every built-in core that models a real one")
    parser.add_argument("--only", default="", metavar="TEXT", help="only the cases whose line has this text")
    options = parser.parse_args()
    require_tools(parser)
    chosen = [case for case in cases() if options.only in str(case)]
    if not chosen:
        parser.error(f"no case has {options.only!r}")
    cores = options.core or CORES
    targets = [(core, False) for core in cores] + [(core, True) for core in cores if core in cores_with("sve")]
    ratios = np.array([ratio for core, sve in targets for ratio in compare(core, sve, chosen)])
    slow = int(np.sum(ratios > TARGET))
    mean = geometric_mean(ratios)
    print(f"{slow} of {len(ratios)} over {TARGET}; worst {ratios.max():.2f}; geometric mean {mean:.2f}")
    sys.exit(slow > 0)


if __name__ == "__main__":
    main()
