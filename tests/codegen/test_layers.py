"""Whole layers, each as one kernel, and the workspace that they need."""

import numpy as np
import pytest

import optab
from tests.strategies import thorough

MLP = "relu(x @ w1) @ w2"
RUN_TIME_MLP = {"x": "3x8xf32", "w1": "8x?xf32", "w2": "?x5xf32"}


def small_integers(dtype, **shapes):
    random = np.random.default_rng(0)
    return {key: random.integers(-4, 5, shape).astype(dtype) for key, shape in shapes.items()}


@thorough
@pytest.mark.parametrize("core", ["cortex-a53", "neoverse-n1", "neoverse-v2"])
def test_the_quantised_layer(core):
    random = np.random.default_rng(0)
    x, w = (random.integers(-128, 128, shape, np.int8) for shape in ((13, 70), (70, 21)))
    inputs = {"x": x, "w": w, "scale": random.uniform(0.001, 0.004, 21).astype(np.float32)}
    kernel = optab.lower("i8(clamp(round(f32(i32(x) @ i32(w)) * scale), -128, 127))", inputs, core=core)
    expected = np.rint((x.astype(np.int32) @ w).astype(np.float32) * inputs["scale"]).clip(-128, 127)
    assert np.array_equal(kernel.run(**inputs).output, expected.astype(np.int8))


@thorough
@pytest.mark.parametrize("type_", ["2x19x16xf32", "?x?x16xf32"])
def test_attention(type_):
    q, k, v = np.random.default_rng(0).standard_normal((3, 2, 19, 16), np.float32)
    kernel = optab.lower("softmax(q @ k.mT * 0.125, -1) @ v", dict.fromkeys("qkv", type_), core="neoverse-n1")
    powers = np.exp(q.astype(np.float64) @ k.swapaxes(1, 2) / 8)
    expected = powers / powers.sum(-1, keepdims=True) @ v
    np.testing.assert_allclose(kernel.run(q=q, k=k, v=v).output, expected, atol=2e-6)


@thorough
@pytest.mark.parametrize(("hidden", "size"), [(4096, 4096), ("?", 4096), ("?", 0)])
def test_the_mlp(hidden, size):
    inputs = small_integers(np.float32, x=(17, 8), w1=(8, size), w2=(size, 5))
    kernel = optab.lower(MLP, {"x": "17x8xf32", "w1": f"8x{hidden}xf32", "w2": f"{hidden}x5xf32"}, core="neoverse-n1")
    assert "kernel_workspace_size:" in kernel.source
    assert np.array_equal(kernel.run(**inputs).output, np.maximum(inputs["x"] @ inputs["w1"], 0) @ inputs["w2"])


@pytest.mark.parametrize(("rows", "takes_workspace"), [(255, False), (256, True)])
def test_only_what_the_stack_cannot_hold_changes_the_signature(rows, takes_workspace):
    source = optab.lower("(a + a) @ b", {"a": f"{rows}x256xf32", "b": "256xf32"}, opt=0).source
    assert ("workspace" in source) == takes_workspace


def test_a_softmax_works_in_its_output():
    assert "workspace" not in optab.lower("softmax(a @ b)", dict.fromkeys("ab", "?x?xf32"), opt=0).source


@pytest.mark.parametrize("syntax", ["gnu", "go", "apple"])
def test_a_caller_can_size_the_workspace_and_put_it_anywhere(syntax):
    source = optab.lower(MLP, RUN_TIME_MLP, opt=0, name="mlp", syntax=syntax).source
    machine = optab.Machine(optab.assemble(source), core=None)
    x, w1, w2 = small_integers(np.float32, x=(3, 8), w1=(8, 11), w2=(11, 5)).values()
    nbytes = machine.call("mlp_workspace_size", 11, returns=int).value
    output, workspace = np.empty((3, 5), np.float32), np.empty(nbytes + 1, np.uint8)[1:]
    assert not machine.call("mlp", x, w1, w2, output, 11, workspace).warnings
    assert np.array_equal(output, np.maximum(x @ w1, 0) @ w2)


@pytest.mark.parametrize(
    ("size_function", "status"),
    [("mov x0, #4096; ret", "passed"), ("mov x0, #64; ret", "failed"), ("mov x0, #-1; ret", "failed")],
)
def test_a_kernel_is_held_to_the_workspace_that_it_asks_for(size_function, status, tmp_path):
    source = optab.lower(MLP, RUN_TIME_MLP, opt=0).source.replace("kernel_workspace_size", "unused")
    (tmp_path / "mine.s").write_text(f"{source}kernel_workspace_size: {size_function}\n")
    (case,) = optab.check(lower=MLP, inputs=RUN_TIME_MLP, size=9, kernel=tmp_path / "mine.s", core=None, opt=0).cases
    assert case.status == status
    assert status == "passed" or "workspace" in case.reason
