"""`sum`, `max`, `softmax` and transposes against numpy. OPTAB_SAMPLES multiplies the number of examples."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import optab
from codegen.graph.tensors import DTYPES
from tests.codegen.strategies import COMPLEX, FLOATS, Axis, Call, broadcasting_to, names_in
from tests.codegen.test_properties import assert_passes
from tests.strategies import QUICK, scaled, thorough

FORMS = ("{0}(a{1})", "{0}(a * b{1})", "{0}(a.T{1})", "{0}(a{1}) + {0}(b - a{1})", "{0}(a{1}) * c")
targets = st.fixed_dictionaries(
    {
        "core": st.sampled_from(["cortex-a53", "neoverse-n1", "neoverse-v2", "cortex-a72", None]),
        "opt": st.sampled_from([2, 2, 2, 0]),
    }
)


@st.composite
def shapes(draw):
    sizes = [
        *draw(st.lists(st.sampled_from([2, 3, 7, 1, 5, 0]), max_size=2)),
        draw(st.sampled_from([37, 67, 16, 3, 1])),
    ]
    return [Axis(size, draw(st.booleans())) for size in draw(st.permutations(sizes))]


@st.composite
def reductions(draw, op, dtypes):
    shape, dtype = draw(shapes()), draw(st.sampled_from(dtypes))
    if op == "max":  # numpy has no maximum of nothing.
        shape = [axis._replace(at_run_time=axis.at_run_time or not axis.size) for axis in shape]
    numbers = st.integers(-len(shape), len(shape) - 1)
    axes = draw(numbers | st.none() | st.lists(numbers, unique_by=lambda each: each % len(shape)).map(tuple))
    arguments = f", {axes}" + ("" if op == "softmax" else draw(st.sampled_from(["", ", keepdims=True"])))
    form = FORMS[0] if dtype == "bool" else draw(st.sampled_from(FORMS))
    expression = form.format(op, arguments)
    given = {"a": shape, "b": draw(broadcasting_to(shape)), "c": []}
    # A sum near overflow would come out differently in each order.
    special = dtype not in (*FLOATS, *COMPLEX) or (op != "sum" and draw(st.booleans()))
    return Call(expression, dtype, {key: given[key] for key in names_in(expression)}, draw(st.integers(0, 99)), special)


@pytest.mark.parametrize(
    ("op", "dtypes"),
    [
        ("sum", [name for name in DTYPES if name != "bool"]),
        ("max", [name for name in DTYPES if name not in COMPLEX]),
        ("softmax", FLOATS),
    ],
)
@settings(max_examples=2 if QUICK else scaled(20))
@given(data=st.data(), target=targets)
def test_reductions_agree_with_numpy(op, dtypes, data, target):
    assert_passes(data.draw(reductions(op, dtypes)), target)


@settings(max_examples=2 if QUICK else scaled(12))
@given(data=st.data(), shape=shapes(), target=targets)
def test_transposes_agree_with_numpy(data, shape, target):
    order = data.draw(st.permutations(range(len(shape))))
    forms = ["transpose(a, {})", "transpose(a - b, {})", "transpose(transpose(a + b, {0}), {0})"]
    expression = data.draw(st.sampled_from(forms)).format(order)
    given = {"a": shape, "b": data.draw(broadcasting_to(shape))}
    dtype = data.draw(st.sampled_from(["u8", "f16", "f32", "i64", "c128"]))
    assert_passes(Call(expression, dtype, {key: given[key] for key in names_in(expression)}), target)


@thorough
@pytest.mark.parametrize(
    ("expression", "meaning"),
    [
        ("sum(a, (0, -1), True)", lambda a, b: a.sum((0, -1), keepdims=True)),
        ("max(a, axis=1) + sum(b)", lambda a, b: a.max(1) + b.sum()),
        ("sum(a * b, -1) * sum(a, 2)", lambda a, b: (a * b).sum(-1) * a.sum(2)),
        ("a @ b.mT - max(a @ b.mT, -1, True)", lambda a, b: a @ b.T - (a @ b.T).max(-1, keepdims=True)),
        ("(a @ b.mT).mT", lambda a, b: (a @ b.T).swapaxes(1, 2)),
        ("transpose(a @ b.mT, (2, 0, 1))", lambda a, b: (a @ b.T).transpose(2, 0, 1)),
        ("transpose(a, (1, 2, 0)).mT @ b.T", lambda a, b: a.transpose(1, 0, 2) @ b.T),
        ("transpose(a, (2, 0, 1)) @ b", lambda a, b: a.transpose(2, 0, 1) @ b),
        ("i32(sum(i8(a), 0))", lambda a, b: a.sum(0)),
    ],
)
@pytest.mark.parametrize("constant", [False, True])
def test_expressions_mean_what_they_do_in_numpy(expression, meaning, constant):
    random = np.random.default_rng(0)
    a, b = (random.integers(-9, 10, shape).astype(np.float32) for shape in ((3, 5, 19), (5, 19)))
    inputs, constants = ({"b": b}, {"a": a}) if constant else ({"a": a, "b": b}, {})
    output = optab.lower(expression, inputs, constants=constants, core=None).run(**inputs).output
    assert np.array_equal(output, meaning(a, b))


@thorough
@pytest.mark.parametrize("dtype", FLOATS)
def test_softmax_keeps_masked_large_and_tiny_values(dtype):
    gaps = np.array([0, -np.inf, -1, -10, -16, -88, -96, -104, -720, -744])
    x = np.stack([gaps, gaps + 1024, np.zeros(10)]).astype(DTYPES[dtype].numpy)
    assert optab.check(lower="softmax(x)", inputs={"x": x}, core=None).passed == 1
    output = optab.lower("softmax(x)", {"x": x}, core=None).run(x=x).output
    powers = np.exp(x[0].astype(np.float64))
    assert ((output[0] == 0) == ((powers / powers.sum()).astype(x.dtype) == 0)).all()


@pytest.mark.parametrize(
    ("expression", "message"),
    [
        ("sum(a, 2)", "no such axis: 3x0xi32 has 2 dimensions"),
        ("sum(a, (0, -2))", "given twice"),
        ("sum(a, 0.5)", "a whole number"),
        ("sum(a, 0, 1)", "True or False"),
        ("sum(a, dim=0)", r"write sum\(x, axis, keepdims\)"),
        ("sum(3)", "no tensor"),
        ("max(a, a)", r"write maximum\(x, y\)"),
        ("max(a)", "no maximum of no elements"),
        ("softmax(a)", r"write f32\(a\)"),
        ("sum(a == a)", r"write \w+\(a == a\)"),
        ("transpose(a, (0,))", "each of the 2 axes"),
        ("sum(a, 0).mT", "last two axes"),
    ],
)
def test_bad_axes_and_dtypes_are_refused_at_their_place(expression, message):
    with pytest.raises(optab.Error, match=rf"<expression>:1:\d+: error: .*{message}"):
        optab.lower(expression, {"a": "3x0xi32"})
