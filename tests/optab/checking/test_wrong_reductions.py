"""`check` passes right kernels for `sum`, `max` and `softmax`, and fails those that are wrong in one element."""

import numpy as np
import pytest

import optab
from codegen.graph.tensors import parse_type
from tests.strategies import thorough


def outcome(folder, expression, types, kernel_expression=None, old="", new="", opt=0, **options):
    source = optab.lower(kernel_expression or expression, types, opt=opt, **options).source
    assert old in source
    (folder / "mine.s").write_text(source.replace(old, new))
    (case,) = optab.check(lower=expression, inputs=types, kernel=folder / "mine.s", core=None, opt=0, size=21).cases
    return case


@thorough
@pytest.mark.parametrize("opt", [0, 2])
@pytest.mark.parametrize(
    ("expression", "types"),
    [
        ("sum(a * a, 0)", {"a": "?x9xbf16"}),
        ("max(-a)", {"a": "3x?xi8"}),
        ("softmax(a * 0.5, 0)", {"a": "?x5xf16"}),
        ("softmax(q @ k.mT * 0.125, -1) @ v", dict.fromkeys("qkv", "?x8xf32")),
        ("(a - sum(a, -1, True) / 9) / max(abs(a))", {"a": "4x9xf64"}),
    ],
)
def test_a_right_kernel_passes(expression, types, opt, tmp_path):
    case = outcome(tmp_path, expression, types, opt=opt)
    assert case.status == "passed", case.reason


@thorough
@pytest.mark.parametrize(
    ("expression", "wrong", "type_", "hidden"),
    [
        ("sum(a)", "sum(a * mask)", "20000xf32", 0),
        ("sum(a)", "sum(a * mask)", "20000xbf16", 0),
        ("max(a)", "max(a + (mask - 1))", "200xf32", -np.inf),
        ("softmax(a)", "exp(a - max(a + (mask - 1))) / sum(exp(a - max(a + (mask - 1))))", "200xf64", -np.inf),
    ],
)
def test_one_element_left_out_fails(expression, wrong, type_, hidden, tmp_path):
    mask = np.ones(parse_type(type_).shape, parse_type(type_).dtype.numpy)
    mask[77] = hidden
    case = outcome(tmp_path, expression, {"a": type_}, wrong, constants={"mask": mask})
    assert case.status == "failed"


@pytest.mark.parametrize(
    ("expression", "wrong", "old", "new"),
    [
        ("max(a)", None, "fmax ", "fmaxnm "),
        ("max(a)", "relu(max(a))", "", ""),
        ("softmax(a)", "exp(a) / sum(exp(a))", "", ""),
        ("sum(a)", "f32(sum(f16(a)))", "", ""),
    ],
)
def test_a_kernel_that_is_right_only_on_mild_inputs_fails(expression, wrong, old, new, tmp_path):
    assert outcome(tmp_path, expression, {"a": "?xf32"}, wrong, old, new).status == "failed"
