"""Arithmetic on run-time sizes is that of the numbers they stand for."""

import operator

from hypothesis import given
from hypothesis import strategies as st

from codegen.graph.sizes import Unknown, evaluate

VALUES = [7, 0, 1000003]


def combined(children):
    operators = st.sampled_from([operator.add, operator.sub, operator.mul])
    return st.builds(lambda op, a, b: (op(a[0], b[0]), op(a[1], b[1])), operators, children, children)


LEAVES = [(Unknown(index), value) for index, value in enumerate(VALUES)] + [(n, n) for n in (-3, 0, 1, 16)]
SIZES = st.recursive(st.sampled_from(LEAVES), combined, max_leaves=8)


@given(SIZES)
def test_a_size_evaluates_to_its_number(pair):
    size, number = pair
    assert evaluate(size, VALUES) == number


def test_equal_sizes_are_one_key():
    m, n = Unknown(0), Unknown(1)
    assert len({(m + 1) * n - n, n * m}) == 1
    assert {m + n - m, m - m + 4} == {n, 4}
