"""Kernels for SVE: against numpy, against those for Advanced SIMD, and under QEMU, at each vector length."""

import os
import re
import subprocess

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import optab
from isa.registers import VECTOR_LENGTHS
from simulator.timing.cores import load_core
from tests.codegen.c_callers import build_caller
from tests.codegen.strategies import (
    ELEMENTWISE,
    FLOATS,
    INTEGERS,
    Axis,
    Call,
    elementwise_calls,
    matmul_calls,
    names_in,
)
from tests.codegen.test_properties import assert_passes
from tests.oracles import needs, new_qemu, run
from tests.strategies import QUICK, scaled, thorough

REALS = (*FLOATS, *INTEGERS, "bool")
CORES = ("neoverse-v1", "neoverse-n2", "neoverse-v2")
LENGTH = Axis(203, at_run_time=True)
LAYER_OPS = ("abs(a) + round(b)", "maximum(a, b) - minimum(a, 3)", "fma(a, b, -b * 3)")
# Every product is live until the sum is known, which is more than the registers hold.
TERMS = [f"(a * {factor})" for factor in range(3, 40)]
CROWDED = f"({' + '.join(TERMS)}) - {' - '.join(TERMS)}"

targets = st.sampled_from(
    [*({"core": core} for core in CORES), *({"core": None, "vector_bits": bits} for bits in VECTOR_LENGTHS)]
).map(lambda target: target | {"sve": True})


def uses_only_sve(kernel):
    return "ld1" in kernel.source and not re.search(r"\b[vq]\d+\b", kernel.source)


def along_one_axis(expression, dtype):
    return Call(expression, dtype, {key: [LENGTH] for key in names_in(expression)})


def assert_same_bits(call, core, **options):
    ours, theirs = (optab.lower(call.expression, call.types, core=core, sve=sve, **options) for sve in (True, False))
    assert uses_only_sve(ours), call
    assert ours.run(**call.arrays).output.tobytes() == theirs.run(**call.arrays).output.tobytes(), call


@settings(max_examples=scaled(12 if QUICK else 60))
@given(call=st.sampled_from(list(ELEMENTWISE)).flatmap(elementwise_calls), target=targets)
def test_elementwise_kernels_agree_with_numpy(call, target):
    assert_passes(call, target)


@settings(max_examples=scaled(4 if QUICK else 20))
@given(call=matmul_calls("f32"), target=targets)
def test_products_agree_with_numpy(call, target):
    assert_passes(call, target)


@thorough
@pytest.mark.parametrize("dtype", REALS)
def test_ops_and_casts_give_the_bits_of_advanced_simd(dtype):
    """V1 has no SVE2, which gives some instructions other forms."""
    expressions = [
        *ELEMENTWISE[dtype][REALS.index(dtype) % 4 :: 4],
        *LAYER_OPS * (dtype != "bool"),
        *["exp(a)"] * (dtype in FLOATS),
    ]
    casts = [each for each in REALS[REALS.index(dtype) % 3 :: 3] if each != "bf16" or dtype not in ("i64", "u64")]
    for index, expression in enumerate([*expressions, *(f"{each}(a)" for each in casts)]):
        assert_same_bits(along_one_axis(expression, dtype), "neoverse-v1" if index % 3 == 0 else None)


@pytest.mark.parametrize("expression", ["a / 16 + b", "b - a * a"])
def test_an_op_is_fused_with_one_on_a_broadcast_operand(expression):
    assert_passes(Call(expression, "i8", {"a": [], "b": [LENGTH]}), {"core": None, "sve": True})


def test_fast_math_gives_the_bits_of_advanced_simd():
    assert_same_bits(along_one_axis("a - b * (a / sqrt(b))", "f32"), None, fast_math=True)


@thorough
def test_bf16_is_rounded_on_a_core_without_its_instructions(tmp_path):
    features = sorted(each for each in load_core("neoverse-v1").features if "bf16" not in each and each != "base")
    (tmp_path / "core.toml").write_text(f'extends = "neoverse-v1"\nfeatures = {features}\n')
    for expression, dtype in (("a / b", "bf16"), ("bf16(a)", "f32"), ("bf16(a)", "f64")):
        assert_same_bits(along_one_axis(expression, dtype), tmp_path / "core.toml")


@thorough
@pytest.mark.parametrize(
    ("expression", "types", "is_scalable"),
    [
        ("relu(a @ b + c)", {"a": "?x?xf32", "b": "?x?xf32", "c": "?xf32"}, True),
        ("exp(a @ b / 64)", {"a": "?x?xf32", "b": "?x?xf32"}, True),
        ("exp(exp(a @ b / 256) / 64)", {"a": "?x?xf32", "b": "?x?xf32"}, True),
        ("i8(a @ b.T)", {"a": "5x9xf32", "b": "3x9xf32"}, True),
        ("a.T @ b.T", {"a": "9x5xf32", "b": "3x9xf32"}, False),
        ("a @ a", {"a": "4x4xf64"}, False),
        ("a + a.T", {"a": "4x4xf32"}, False),
        ("a * a", {"a": "4xc64"}, False),
        ("bf16(a)", {"a": "4xi64"}, False),
    ],
)
def test_what_has_no_lowering_for_sve_is_left_to_advanced_simd(expression, types, is_scalable):
    kernel = optab.lower(expression, types, core=None, sve=True)
    assert uses_only_sve(kernel) == is_scalable
    assert optab.check(lower=expression, inputs=types, size=21, core=None, sve=True, vector_bits=256).passed


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"core": "neoverse-n1"}, "neoverse-n1 has no SVE"),
        ({"core": None, "opt": 0}, "-O 0"),
        ({"core": None, "syntax": "apple"}, "no Mac runs SVE"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(optab.Error, match=message):
        optab.lower("a", {"a": "f32"}, sve=True, **options)


@thorough
@pytest.mark.parametrize("expression", ["x @ w + c", "x @ w.T * c", "w @ x.T", "x @ c"])
def test_products_take_constants(expression):
    x, w = np.random.default_rng(0).integers(-3, 4, (2, 19, 19)).astype(np.float32)
    kernel = optab.lower(expression, {"x": x}, constants={"w": w, "c": w[0]}, core=None, sve=True)
    assert uses_only_sve(kernel)
    assert kernel.run(x=x, vector_bits=256).output.tolist() == eval(expression, {"x": x, "w": w, "c": w[0]}).tolist()


def test_run_takes_a_vector_length_unless_an_input_has_that_name():
    a = np.ones(512, np.float32)
    kernel = optab.lower("a + a", {"a": a}, core=None, sve=True)
    assert kernel.run(a=a, vector_bits=2048).instructions < kernel.run(a=a).instructions / 4
    assert optab.lower("-vector_bits", {"vector_bits": a}).run(vector_bits=a).output[0] == -1


M, K, N = Axis(15, True), Axis(37, True), Axis(71, True)


@thorough
@pytest.mark.parametrize(
    ("call", "sizes"),
    [
        (Call("relu(a @ b + c)", "f32", {"a": [M, K], "b": [K, N], "c": [N]}, special=False), [15, 37, 71]),
        (Call("a @ b.T * 2", "f32", {"a": [M, K], "b": [N, K]}, special=False), [15, 37, 71]),
        (Call("i8(clamp(round(exp(a) * b), -128, 127))", "bf16", {"a": [M, N], "b": [N]}), [15, 71]),
        (along_one_axis("a / 7 + a % b", "i16"), [203]),
        (along_one_axis(CROWDED, "f32"), [203]),
    ],
)
@needs("qemu-execve-aarch64")
def test_qemu_gives_the_same_bits(call, sizes, tmp_path):
    kernel = optab.lower(call.expression, call.types, core=None, sve=True)
    expected = {bits: kernel.run(**call.arrays, vector_bits=bits).output.tobytes() for bits in (128, 512, 2048)}
    program = build_caller(kernel, call.arrays, sizes, len(expected[128]), tmp_path)
    assert {bits: subprocess.check_output(new_qemu(program, bits)) for bits in expected} == expected


@thorough
@needs("go")
@needs("qemu-execve-aarch64")
def test_a_go_program_can_call_a_kernel_that_spills_vectors(tmp_path):
    a = np.arange(75, dtype=np.float32) / np.float32(7)
    kernel = optab.lower(CROWDED, {"a": a}, core=None, sve=True, syntax="go")
    assert "spill" in kernel.source
    (tmp_path / "kernel_arm64.s").write_text(kernel.source)
    (tmp_path / "go.mod").write_text("module kernels\ngo 1.21\n")
    (tmp_path / "main.go").write_text("""package main
        import ("syscall"; "unsafe")
        func kernel(a, result *float32)
        func main() {
            var a, result [75]float32
            for i := range a { a[i] = float32(i) / 7 }
            kernel(&a[0], &result[0])
            syscall.Write(1, unsafe.Slice((*byte)(unsafe.Pointer(&result)), 300))
        }""")
    run("go", "build", "-o", "main", cwd=tmp_path, env=os.environ | {"GOARCH": "arm64", "GOOS": "linux"})
    expected = optab.lower(CROWDED, {"a": a}, core=None).run(a=a).output.tobytes()
    assert all(subprocess.check_output(new_qemu(tmp_path / "main", bits)) == expected for bits in (128, 384, 2048))
