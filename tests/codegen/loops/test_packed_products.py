"""Products of packed panels, by every instruction and across the edges of blocks. All their sums are exact."""

import re
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

import optab
from codegen.compiler import compile_expression
from codegen.graph.rewrites import rules_for
from codegen.graph.tensors import DTYPES, parse_type
from codegen.loops import matmul
from optab.kernel import arguments_for, constants_of
from simulator.timing.cores import load_core
from tests.oracles import gnu_link, new_qemu, run
from tests.strategies import QUICK, scaled, thorough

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


@settings(max_examples=3 if QUICK else scaled(30), phases=[Phase.generate])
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


INSTRUCTIONS = [
    ("smmla", "neoverse-v2", "i8", "i8", {}),
    ("sdot", "neoverse-n1", "u8", "i8", {}),
    ("ummla", "neoverse-v2", "u8", "u8", {}),
    ("usmmla", "neoverse-v2", "u8", "i8", {}),
    ("usmmla", "neoverse-n2", "i8", "u8", {}),
    ("sdot", "cortex-a55", "i8", "i8", {}),
    ("udot", "neoverse-n1", "u8", "u8", {}),
    ("udot", "cortex-a55", "i8", "u8", {}),
    ("smlal2", "cortex-a53", "i8", "u8", {}),
    ("umlal2", "cortex-a72", "u8", "u16", {}),
    ("fmlal2", "apple-m1", "f16", "f16", {}),
    ("fcvtl", "neoverse-n1", "f16", "f16", {}),
    ("bfmlalt", "neoverse-v1", "bf16", "bf16", {}),
    ("bfmmla", "neoverse-v2", "bf16", "bf16", {"fast_math": True}),
]


def widened_product(left, right, a, b):
    """The expression, its inputs and its value."""
    wide = "i32" if DTYPES[left].is_integer else "f32"
    arrays = {"a": drawn(a, left), "b": drawn(b, right, 1)}
    return f"{wide}(a) @ {wide}(b)", arrays, MEANINGS[wide](arrays["a"]) @ MEANINGS[wide](arrays["b"])


@pytest.mark.parametrize(("mnemonic", "core", "left", "right", "options"), INSTRUCTIONS[: 2 if QUICK else None])
def test_the_cores_features_choose_the_instruction_and_qemu_agrees(mnemonic, core, left, right, options, tmp_path):
    expression, arrays, wanted = widened_product(left, right, (19, 43), (43, 29))
    output, source = run_strictly(expression, arrays, core, **options)
    np.testing.assert_array_equal(output, wanted)
    assert re.search(rf"^ +{mnemonic} ", source, re.MULTILINE)
    assert "fast_math" in options or not re.search(r"^ +(bfdot|bfmmla) ", source, re.MULTILINE)
    lines = [source, ".text", ".globl _start", "_start:", "ldr x0, =at_a", "ldr x1, =at_b", "ldr x2, =at_result"]
    lines += ["bl kernel", "mov x0, #1", "ldr x1, =at_result", f"ldr x2, ={wanted.nbytes}", "mov x8, #64", "svc #0"]
    lines += ["mov x0, #0", "mov x8, #93", "svc #0", ".data", f"at_result: .zero {wanted.nbytes}"]
    lines += [f"at_{key}: .byte {', '.join(map(str, array.tobytes()))}" for key, array in arrays.items()]
    assert run(*new_qemu(gnu_link("\n".join([*lines, ""]), tmp_path))) == wanted.tobytes()


@thorough
@pytest.mark.parametrize("run_time", [False, True])
@pytest.mark.parametrize(
    ("mnemonic", "core", "left", "right"),
    [("sdot", "cortex-a55", "i8", "i8"), ("usdot", "neoverse-v2", "u8", "i8"), ("usdot", "neoverse-v2", "i8", "u8")],
)
def test_a_matrix_of_bytes_times_a_vector_is_not_packed(mnemonic, core, left, right, run_time):
    expression, arrays, wanted = widened_product(left, right, (13, 191), (191,))
    output, source = run_strictly(expression, arrays, core, run_time=run_time)
    np.testing.assert_array_equal(output, wanted)
    assert mnemonic in source and "panel" not in source


@thorough
@pytest.mark.parametrize("run_time", [False, True])
@pytest.mark.parametrize(
    ("core", "left", "right", "constants"),
    [
        ("neoverse-n1", "f32", "f32", ""),
        ("cortex-a53", "f32", "f32", "a"),
        ("cortex-a55", "u8", "i8", ""),
        ("neoverse-v2", "i8", "i8", "b"),
    ],
)
def test_sums_carry_over_between_blocks(core, left, right, constants, run_time):
    expression, arrays, wanted = widened_product(left, right, (63, 203), (203, 111))
    with patch.object(matmul, "_MOST_SCRATCH", 8 << 10):
        output, source = run_strictly(expression, arrays, core, constants=tuple(constants), run_time=run_time)
    np.testing.assert_array_equal(output, wanted)
    assert all(f"{name}, in blocks of" in source for name in ("rows", "columns", "terms"))


@pytest.mark.parametrize("dtype", ["i8", "f32"])
def test_a_constant_is_packed_while_lowering_and_held_once(dtype):
    expression, arrays, wanted = widened_product(dtype, dtype, (1, 64), (64, 48))
    output, source = run_strictly(expression, arrays, "neoverse-n1", constants=("b",))
    np.testing.assert_array_equal(output, wanted)
    assert "panel" not in source
    assert 8 * len(re.findall(r"0x[0-9a-f]{16}\b", source.partition(".rodata")[2])) == arrays["b"].nbytes


@pytest.mark.parametrize(("core", "total"), [("neoverse-n1", 2048), ("cortex-a53", 2080)])
def test_accumulate_sums_in_f16_where_the_core_can(core, total):
    arrays = {"a": np.array([2048] + [1] * 32, np.float16), "b": np.ones((33, 5), np.float16)}
    assert run_strictly("a @ b", arrays, core, accumulate="f16", opt=0)[0].tolist() == [total] * 5


@thorough
@pytest.mark.parametrize(
    ("expression", "dtype", "accumulate", "mnemonic"),
    [
        ("a @ b", "f16", "f16", "fmla"),
        ("i32(a) @ i32(b)", "i8", None, "sdot"),
        ("f32(a) @ f32(b)", "f16", None, "fmla"),
    ],
)
def test_check_passes_a_right_kernel_and_fails_one_that_drops_a_term(expression, dtype, accumulate, mnemonic, tmp_path):
    inputs, path = {"a": f"9x200x{dtype}", "b": f"200x13x{dtype}"}, tmp_path / "kernel.s"
    options = {"core": "neoverse-n1", "accumulate": accumulate}
    source = optab.lower(expression, inputs, **options).source
    last = list(re.finditer(rf"^ +{mnemonic} .*$", source, re.MULTILINE))[-1]
    for text, status in ((source, "passed"), (source[: last.start()] + source[last.end() :], "failed")):
        path.write_text(text)
        assert optab.check(lower=expression, inputs=inputs, kernel=path, **options).cases[0].status == status
    if accumulate:
        path.write_text(source)
        assert optab.check(lower=expression, inputs=inputs, kernel=path, core="neoverse-n1").failed


@thorough
def test_products_in_one_kernel_share_their_buffers():
    types = dict.fromkeys("ab", "?x?xi8") | dict.fromkeys("cd", "512x512xi8")
    source = optab.lower("i32(i8(i32(i8(i32(a) @ i32(b))) @ i32(c))) @ i32(d)", types, core="neoverse-n1").source
    assert not re.search(r"^ +mla ", source, re.MULTILINE)  # which one with no room would fall back on
