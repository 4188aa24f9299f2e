"""Sets the cycles of lowered layers beside those of gcc and clang on C, and times `lower` itself.

All run on the same core model with warm caches, and every result is compared with numpy's before it is timed.
The exit status is 1 if a compiler is as fast as optab, or if `lower` takes two seconds.

Example: .venv/bin/python benchmarks/layers.py --core cortex-a53
"""

import argparse
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from c_loops import COMPILERS, Array, build, require_tools, warm_cycles

import optab

CORES = ("cortex-a53", "cortex-a55", "cortex-a72", "neoverse-n1", "neoverse-v2")
LOWER_SECONDS = 2
# -ffast-math lets the compilers vectorise a sum and a maximum, and drop the cases of NaN that optab keeps.
FLAGS = ["-ffast-math"]

QUANTISED = "i8(clamp(round(f32(i32(x) @ i32(w)) * scale), -128, 127))"
ATTENTION = "softmax(q @ k.mT * 0.125, -1) @ v"
MLP = "relu(x @ w1) @ w2"
TIMED = (
    (QUANTISED, {"x": "?x?xi8", "w": "?x?xi8", "scale": "?xf32"}),
    (ATTENTION, dict.fromkeys("qkv", "8x128x64xf32")),
    (ATTENTION, dict.fromkeys("qkv", "?x?x64xf32")),
    (ATTENTION, dict.fromkeys("qkv", "?x?x?xf32")),
    (MLP, {"x": "48x1024xf32", "w1": "1024x4096xf32", "w2": "4096x1024xf32"}),
    (MLP, {"x": "?x1024xf32", "w1": "1024x?xf32", "w2": "?x1024xf32"}),
)

# libm's expf would be a call for each element. This one is inlined and vectorised, and gives up on subnormal results.
SOFTMAX = """
static inline float exponential(float x) {{
    x = __builtin_fmaxf(x, -87);
    float n = __builtin_rintf(x * 1.44269504f), r = x - n * 0.693147181f;
    float p = 0.0416665561f + r * (0.008363173f + r * 0.001392618f);
    p = 1 + r * (1 + r * (0.5f + r * (0.166665778f + r * p)));
    union {{ int bits; float value; }} power = {{((int)n + 127) << 23}};
    return p * power.value;
}}
void kernel(const float *restrict x, float *restrict y) {{
    for (int i = 0; i < {m}; i++, x += {n}, y += {n}) {{
        float most = x[0], sum = 0;
        for (int j = 0; j < {n}; j++) most = __builtin_fmaxf(most, x[j]);
        for (int j = 0; j < {n}; j++) sum += y[j] = exponential(x[j] - most);
        float inverse = 1 / sum;
        for (int j = 0; j < {n}; j++) y[j] *= inverse;
    }}
}}"""
REQUANTISE = """
typedef signed char i8;
void *memset(void *to, int byte, unsigned long n) {{
    for (volatile char *at = to; n--;) *at++ = byte;
    return to;
}}
static inline i8 requantise(int sum, float scale) {{
    return __builtin_fminf(__builtin_fmaxf(__builtin_rintf(sum * scale), -128), 127);
}}
void kernel(const i8 *restrict x, const i8 *restrict w, const float *restrict scale, i8 *restrict y) {{
    static int sums[{n}];
    static i8 turned[{n}][{k}];
    %s
    for (int i = 0; i < {m}; i++, x += {k}, y += {n}) {{
        %s
        for (int j = 0; j < {n}; j++) y[j] = requantise(sums[j], scale[j]);
    }}
}}"""
_DOTS = "for (int j = 0; j < {n}; j++) {{ int s = 0; for (int p = 0; p < {k}; p++) s += x[p] * %s; sums[j] = s; }}"
# Each compiler is credited with the best. The last turns the weights first, so that it can use `sdot`.
QUANTISED_LOOPS = (
    REQUANTISE % ("", _DOTS % "w[p * {n} + j]"),
    REQUANTISE
    % (
        "",
        """for (int j = 0; j < {n}; j++) sums[j] = x[0] * w[j];
        for (int p = 1; p < {k}; p++) for (int j = 0; j < {n}; j++) sums[j] += x[p] * w[p * {n} + j];""",
    ),
    REQUANTISE
    % (
        "for (int p = 0; p < {k}; p++) for (int j = 0; j < {n}; j++) turned[j][p] = w[p * {n} + j];",
        _DOTS % "turned[j][p]",
    ),
)


class Layer(NamedTuple):
    name: str
    expression: str
    inputs: Mapping[str, Array]
    expected: Array
    c_functions: Sequence[str]


def softmax(m: int, n: int) -> Layer:
    x = np.random.default_rng(0).normal(0, 3, (m, n)).astype(np.float32)
    powers = np.exp(x.astype(np.float64) - x.max(-1, keepdims=True))
    expected = (powers / powers.sum(-1, keepdims=True)).astype(np.float32)
    return Layer(f"softmax {m}x{n}", "softmax(x, -1)", {"x": x}, expected, [SOFTMAX.format(m=m, n=n)])


def quantised(m: int, k: int, n: int) -> Layer:
    random = np.random.default_rng(0)
    x, w = (random.integers(-128, 128, shape, np.int8) for shape in ((m, k), (k, n)))
    scale = random.uniform(0.001, 0.002, n).astype(np.float32)
    expected = np.rint((x.astype(np.int32) @ w).astype(np.float32) * scale).clip(-128, 127).astype(np.int8)
    functions = [loops.format(m=m, k=k, n=n) for loops in QUANTISED_LOOPS]
    return Layer(f"quantised {m}x{k}x{n}", QUANTISED, {"x": x, "w": w, "scale": scale}, expected, functions)


LAYERS: Sequence[Callable[[], Layer]] = (
    lambda: softmax(64, 64),
    lambda: softmax(8, 1000),
    lambda: softmax(256, 10),
    lambda: quantised(48, 64, 48),
    lambda: quantised(32, 256, 128),
)


def cycles_of(program: optab.Program, layer: Layer, core: str, who: str) -> int:
    output = np.full_like(layer.expected, 99)
    cycles = warm_cycles(program, core, "kernel", *layer.inputs.values(), output)
    if not np.allclose(output, layer.expected, rtol=1e-5, atol=0):
        sys.exit(f"{who} is wrong for {layer.name} on {core}")
    return cycles


def compare(layer: Layer, core: str) -> bool:
    source = optab.lower(layer.expression, layer.inputs, core=core).source
    ours = cycles_of(optab.assemble(source), layer, core, "optab")
    gcc, clang = (
        min(cycles_of(build(compiler, FLAGS, core, text), layer, core, compiler) for text in layer.c_functions)
        for compiler in COMPILERS
    )
    lead = min(gcc, clang) / ours
    print(f"{layer.name:22}{core:12}{ours:9,}{gcc:10,}{clang:10,}{lead:7.2f}x  {'met' if lead > 1 else 'MISSED'}")
    return lead > 1


def time_lowering(expression: str, types: Mapping[str, str], cores: Sequence[str]) -> bool:
    def seconds(core: str) -> float:
        start = time.process_time()
        optab.lower(expression, types, core=core)
        return time.process_time() - start

    slowest = max(map(seconds, cores))
    verdict = "met" if slowest < LOWER_SECONDS else "MISSED"
    print(f"{slowest:4.2f} s  {verdict:7}{expression}\n{'':15}{' '.join(map('='.join, types.items()))}")
    return slowest < LOWER_SECONDS


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--core", action="append", help="in place of the usual; gcc and clang must know its name")
    cores = parser.parse_args().core or CORES
    require_tools(parser)
    print(f"{'Cycles':34}{'optab':>9}{'gcc':>10}{'clang':>10}{'lead':>8}")
    met = [compare(layer(), core) for layer in LAYERS for core in cores]
    print("\nThe CPU time of `lower`, on the core for which it is longest")
    met += [time_lowering(expression, types, cores) for expression, types in TIMED]
    return not all(met)


if __name__ == "__main__":
    sys.exit(main())
