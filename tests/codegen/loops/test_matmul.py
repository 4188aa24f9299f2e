"""Every way of computing a product. Small whole numbers make the sums exact in any order."""

import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import optab
from codegen.graph.tensors import DTYPES
from simulator.timing.cores import load_core
from tests.codegen.harness import run_in_unicorn

CORES = ["cortex-a53", "neoverse-n1"]
EXTENTS = st.sampled_from([0, 1, 1, 2, 3, 4, 5, 7, 8, 9, 13, 16, 17, 23, 35])
EPILOGUES = ["{}", "{}", "{} + bias", "relu({} - c) * 2", "{} + d.T"]


def whole_numbers(shapes, dtype):
    random = np.random.default_rng(0)
    return {name: random.integers(-3, 4, shape).astype(DTYPES[dtype].numpy) for name, shape in shapes.items()}


def expected(expression, arrays):
    dtype = next(iter(arrays.values())).dtype
    exact = {name: array.astype(np.float64) for name, array in arrays.items()}
    return np.asarray(eval(expression, {"relu": lambda x: np.maximum(x, 0)}, exact)).astype(dtype)


def assert_exact(expression, shapes, dtype, core, opt=2, run_time=False):
    arrays = whole_numbers(shapes, dtype)
    sizes = {name: ["?" if run_time and size != 1 else str(size) for size in shape] for name, shape in shapes.items()}
    types = {name: "x".join([*each, dtype]) for name, each in sizes.items()}
    kernel = optab.lower(expression, types, core=core, opt=opt)
    output, wanted = kernel.run(**arrays).output, expected(expression, arrays)
    assert output.shape == wanted.shape
    np.testing.assert_array_equal(output.astype(np.float64), wanted.astype(np.float64))
    return kernel.source


@st.composite
def products(draw):
    m, k, n = (draw(EXTENTS) for _ in range(3))
    batches = st.sampled_from([(), (), (), (2,), (1,), (3, 1), (3, 2)])
    left = (*draw(batches), m, k) if draw(st.integers(0, 5)) else (k,)
    right = (*draw(batches), k, n) if draw(st.integers(0, 5)) else (k,)
    result = (np.empty(left, bool) @ np.empty(right, bool)).shape
    shapes, operands = {"bias": result[-1:], "c": result, "d": result[::-1]}, []
    for name, shape in (("a", left), ("b", right)):
        transposed = draw(st.booleans())
        shapes[name] = shape[::-1] if transposed else shape
        operands.append(name + ".T" * transposed)
    expression = draw(st.sampled_from(EPILOGUES)).format(" @ ".join(operands))
    return expression, {name: shape for name, shape in shapes.items() if re.search(rf"\b{name}\b", expression)}


@settings(max_examples=25, deadline=None)
@given(
    products(),
    st.sampled_from(["f32", "f64", "i32", "f16", "bf16"]),
    st.sampled_from(CORES),
    st.sampled_from([0, 2, 2, 2]),
    st.sampled_from([False, False, True]),
)
def test_any_product_is_numpys(product, dtype, core, opt, run_time):
    assert_exact(*product, dtype, core, opt, run_time)


@pytest.mark.parametrize("core", CORES)
@pytest.mark.parametrize("dtype", ["f32", "f64", "f16"])
def test_a_transposed_right_factor_is_packed(dtype, core):
    assert "panel" in assert_exact("a @ b.T", {"a": (33, 11), "b": (23, 11)}, dtype, core)


@pytest.mark.parametrize("core", CORES)
def test_one_kernel_serves_every_size(core):
    kernel = optab.lower("a @ b", {"a": "?x?xf32", "b": "?x?xf32"}, core=core)
    for m, k, n in [(9, terms, 19) for terms in (0, 1, 3, 4, 7, 8, 14)] + [(0, 5, 3), (3, 5, 0), (15, 9, 31)]:
        arrays = whole_numbers({"a": (m, k), "b": (k, n)}, "f32")
        np.testing.assert_array_equal(kernel.run(**arrays).output, arrays["a"] @ arrays["b"])


@pytest.mark.parametrize("dtype", ["f16", "bf16"])
@pytest.mark.parametrize("opt", [0, 2])
def test_halves_are_summed_in_f32(dtype, opt):
    # In either narrow type, 2048 + 1 is 2048.
    a = np.array([2048] + [1] * 32, DTYPES[dtype].numpy)
    b = np.ones((33, 5), DTYPES[dtype].numpy)
    assert optab.lower("a @ b", {"a": a, "b": b}, opt=opt).run(a=a, b=b).output.tolist() == [2080] * 5


@pytest.mark.parametrize("shapes", [("64xf32", "64xf32"), ("64x64xf32", "64xf32"), ("64xf32", "64x64xf32")])
def test_vectors_use_whole_registers(shapes):
    assert re.search(r"fmla +v\d+\.4s", optab.lower("a @ b", dict(zip("ab", shapes, strict=True))).source)


@pytest.mark.parametrize(("core", "share", "peak"), [("neoverse-n1", 0.85, 8), ("cortex-a53", 0.65, 4)])
def test_share_of_peak_in_simulated_cycles(core, share, peak):
    arrays = whole_numbers({"a": (64, 64), "b": (64, 64)}, "f32")
    assert optab.lower("a @ b", arrays, core=core).run(**arrays).cycles * peak * share <= 64**3


@pytest.mark.parametrize("core", CORES)
@pytest.mark.parametrize(
    ("expression", "a", "b"),
    [
        ("a @ b", (15, 12), (12, 24)),
        ("a @ b", (17, 13), (13, 19)),
        ("a.T @ b.T", (9, 18), (7, 9)),
        ("a @ b", (9, 35), (35,)),
    ],
)
def test_nothing_is_read_past_the_arrays(expression, a, b, core):
    arrays = whole_numbers({"a": a, "b": b}, "f32")
    np.testing.assert_array_equal(run_in_unicorn(expression, arrays, 2, load_core(core)), expected(expression, arrays))


def test_a_panel_leaves_room_for_later_temporaries():
    types = {"a": "240x2000xf32", "b": "2000x64xf32", "c": "64x192xf32", "d": "192x8xf32"}
    assert "fmla" in optab.lower("a @ b @ c @ d", types).source  # a frame past 256 KiB is refused
