"""Products of packed panels, by every instruction and across the edges of blocks. All their sums are exact."""

from unittest.mock import patch

import numpy as np
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

import optab
from codegen.compiler import compile_expression
from codegen.graph.rewrites import rules_for
from codegen.graph.tensors import DTYPES, parse_type
from codegen.loops import matmul
from optab.kernel import arguments_for, constants_of
from simulator.timing.cores import load_core
from tests.strategies import scaled

CORES = ["cortex-a53", "cortex-a55", "cortex-a72", "neoverse-n1", "neoverse-v2", "apple-m1", "simple"]
PAIRS = [
    *((left, right, "i32") for left in ("i8", "u8") for right in ("i8", "u8")),
    *[("i16", "i8", "i32"), ("u8", "u16", "i32"), ("i8", "u16", "i32"), ("i32", "i8", "i32")],
    *[("f16", "f16", "f32"), ("bf16", "bf16", "f32"), ("f16", "bf16", "f32"), ("f32", "f16", "f32")],
    *((each, each, each) for each in ("f16", "bf16", "f32", "f64", "i32")),
]
LINES = st.sampled_from([0, 1, 2, 3, 5, 8, 11, 15, 16, 17, 23, 31, 47, 63, 97, 110])
TERMS = st.sampled_from([0, 1, 2, 3, 7, 8, 9, 16, 21, 35, 64, 70, 131])
EPILOGUES = ["{}", "{}", "{} + bias", "i8(clamp(round(f32({}) * f32(bias)), -128, 127))", "f64({})"]
MEANINGS = {name: lambda x, dtype=dtype: x.astype(dtype.numpy) for name, dtype in DTYPES.items()}
MEANINGS |= {"clamp": np.clip, "round": np.rint, "transpose": np.transpose}


def drawn(shape, dtype, seed=0):
    """Integers take their whole range, as they wrap alike in any order."""
    low, high = DTYPES[dtype].limits if DTYPES[dtype].is_integer else (-3, 3)
    return np.random.default_rng(seed).integers(low, high + 1, shape).astype(DTYPES[dtype].numpy)


def run_strictly(expression, arrays, core, *, constants=(), run_time=False, fast_math=False, opt=2, **options):
    """The result and the source. It fails on a stray access, or on a register that is not kept."""
    inputs = {name: array for name, array in arrays.items() if name not in constants}
    names = {dtype.numpy_name: name for name, dtype in DTYPES.items()}
    types = {
        name: parse_type("x".join([*("?" if run_time and n != 1 else str(n) for n in x.shape), names[x.dtype.name]]))
        for name, x in inputs.items()
    }
    fixed = constants_of({name: arrays[name] for name in constants})
    function = compile_expression(
        expression, types, opt, core=load_core(core), constants=fixed, rules=rules_for(fast_math), **options
    )
    arguments, output = arguments_for(function, inputs)
    assert not optab.Machine(optab.assemble(function.source), "none").call(function.name, *arguments).warnings
    return output, function.source


@st.composite
def cases(draw):
    left, right, result = draw(st.sampled_from(PAIRS))
    m, k, n = draw(LINES), draw(TERMS), draw(LINES)
    batches = st.sampled_from([(), (), (), (2,), (3, 1)])
    arrays, operands = {}, []
    for name, dtype, matrix in (("a", left, (m, k)), ("b", right, (k, n))):
        shape = (*draw(batches), *matrix) if draw(st.integers(0, 7)) else (k,)
        axes = draw(st.permutations(range(len(shape))))
        arrays[name] = np.ascontiguousarray(drawn(shape, dtype, len(arrays)).transpose(np.argsort(axes)))
        operands.append(f"{result}(transpose({name}, {tuple(axes)}))")
    wide = "int32" if result == "i32" else "float64"
    sums = np.asarray(np.matmul(*(eval(each, dict(MEANINGS), arrays).astype(wide) for each in operands)))
    epilogue = draw(st.sampled_from(EPILOGUES))
    if "bias" in epilogue:
        arrays["bias"] = drawn(sums.shape[-1:], result)
    with np.errstate(all="ignore"):
        wanted = eval(epilogue.format("sums"), dict(MEANINGS), arrays | {"sums": MEANINGS[result](sums)})
    return epilogue.format(" @ ".join(operands)), arrays, np.asarray(wanted)


@settings(max_examples=scaled(12), deadline=None, phases=[Phase.generate])
@given(
    cases(),
    st.sampled_from(CORES),
    st.sampled_from([0, 8 << 10, 8 << 10, 8 << 10, 20 << 10, 128 << 10]),
    st.fixed_dictionaries(
        {
            "constants": st.sampled_from(["", "", "", "a", "b", "b", "ab"]).map(tuple),
            "run_time": st.booleans(),
            "fast_math": st.booleans(),
            "accumulate": st.sampled_from([None, "f16"]),
            "opt": st.sampled_from([2] * 7 + [0]),
        }
    ),
)
def test_any_product_is_numpys(case, core, room, options):
    expression, arrays, wanted = case
    with patch.object(matmul, "_MOST_SCRATCH", room):  # Little room makes small blocks.
        output, _ = run_strictly(expression, arrays, core, **options)
    assert (output.shape, output.dtype) == (wanted.shape, wanted.dtype)
    np.testing.assert_array_equal(output.astype(np.float64), wanted.astype(np.float64))
