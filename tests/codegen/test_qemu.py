"""A sample of kernels, built by GNU as and ld and run by QEMU, give the bits that our simulator gives."""

import pytest

import optab
from codegen.graph.tensors import DTYPES
from tests.codegen.strategies import ELEMENTWISE, MATMUL_DTYPES, Axis, Call, names_in
from tests.oracles import gnu_link, needs, run
from tests.strategies import thorough

TARGETS = [("cortex-a53", 2), ("neoverse-n1", 2), ("cortex-a53", 0)]


def qemu_output(call, source, size, core, folder):
    """The bytes that `kernel` stores. QEMU plays the same core, so it refuses an instruction that the core lacks."""
    labels = [*call.shapes, "result"]
    sizes = dict.fromkeys(axis.size for axes in call.shapes.values() for axis in axes if axis.at_run_time)
    lines = [source, ".text", ".globl _start", "_start:"]
    lines += [f"ldr x{index}, ={argument}" for index, argument in enumerate([*(f"at_{key}" for key in labels), *sizes])]
    lines += ["bl kernel", "mov x0, #1", "ldr x1, =at_result", f"ldr x2, ={size}", "mov x8, #64", "svc #0"]
    lines += ["mov x0, #0", "mov x8, #93", "svc #0", ".data"]
    for key, array in call.arrays.items():
        lines += [".balign 16", f"at_{key}: .byte {', '.join(map(str, array.tobytes()))}"]
    lines += [".balign 16", f"at_result: .zero {size}", ""]
    return run("qemu-aarch64", "-cpu", core, gnu_link("\n".join(lines), folder))


def assert_same_bits(call, core, opt, folder):
    kernel = optab.lower(call.expression, call.types, core=core, opt=opt)
    ours = kernel.run(**call.arrays).output.tobytes()
    assert ours == qemu_output(call, kernel.source, len(ours), core, folder), call.expression


@pytest.mark.parametrize(("core", "opt"), [*TARGETS, (None, 0)])
@pytest.mark.parametrize("dtype", ["f16", "u8"])
def test_gnu_as_needs_no_flag_for_the_features_of_a_kernel(dtype, core, opt, tmp_path):
    source = optab.lower("a / b", {"a": f"?x{dtype}", "b": dtype}, core=core, opt=opt).source
    run("aarch64-linux-gnu-as", "-o", tmp_path / "kernel.o", input=source.encode())
    assert core != "cortex-a53" or ".arch" not in source


@pytest.mark.parametrize(("core", "opt"), TARGETS)
@pytest.mark.parametrize("dtype", DTYPES)
@needs("qemu-aarch64")
def test_elementwise(dtype, core, opt, tmp_path):
    others = ELEMENTWISE[dtype][1 + TARGETS.index((core, opt)) :: 6]
    for number, expression in enumerate(["a / b", *others]):
        shapes = {key: [Axis(127, at_run_time=number % 2 == 0)] for key in names_in(expression)}
        assert_same_bits(Call(expression, dtype, shapes), core, opt, tmp_path)


@thorough
@pytest.mark.parametrize(("core", "opt"), TARGETS)
@pytest.mark.parametrize(
    ("expression", "dtype"),
    [("f16(a)", "f64"), ("bf16(a)", "i64"), ("f32(a) * f32(u8(a))", "i8"), ("i8(round(a))", "f32")],
)
@needs("qemu-aarch64")
def test_casts(expression, dtype, core, opt, tmp_path):
    assert_same_bits(Call(expression, dtype, {"a": [Axis(127)]}), core, opt, tmp_path)


@pytest.mark.parametrize(("core", "opt"), TARGETS)
@pytest.mark.parametrize("dtype", MATMUL_DTYPES)
@needs("qemu-aarch64")
def test_matmul(dtype, core, opt, tmp_path):
    m, k, n = Axis(11, at_run_time=True), Axis(14), Axis(19)
    call = Call("relu(a @ b + c)", dtype, {"a": [m, k], "b": [k, n], "c": [n]}, special=False)
    assert_same_bits(call, core, opt, tmp_path)


@thorough
@pytest.mark.parametrize(("core", "opt"), TARGETS)
@pytest.mark.parametrize("dtype", ["f16", "f32"])
@needs("qemu-aarch64")
def test_reductions(dtype, core, opt, tmp_path):
    shapes = {"a": [Axis(7), Axis(23, at_run_time=True)]}
    for expression in ["softmax(a)", "sum(a, 0)", "max(a, 1)"]:
        assert_same_bits(Call(expression, dtype, shapes, special=False), core, opt, tmp_path)
