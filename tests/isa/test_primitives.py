"""The table of primitives holds for every row, and a gap in it or in an engine shows at once."""

import runpy
from random import Random

import pytest

from isa import primitives
from isa.effects import effects
from isa.forms import forms_of
from isa.primitives import Kind, Primitive
from isa.values import constant
from optab.sampling import draw_word
from simulator.execution import interpreter
from simulator.execution.jit import primitives as lowering
from tests.simulator.states import nodes_of
from tests.strategies import BASE_ROWS

WIDTHS = {Kind.BITS: range(1, 513), Kind.FLOAT: (16, 32, 64), Kind.TRUTH: (1,), Kind.FLAGS: (4,)}


def test_rows_use_every_primitive_and_with_the_kinds_that_it_declares():
    used, random = set(), Random(0)
    for form in (form for row in BASE_ROWS for form in forms_of(row)):
        for node in nodes_of(effects(draw_word(form, random))):
            used.add(node.op)
            for value, kind in zip((node, *node.inputs), (node.op.gives, *node.op.takes), strict=False):
                assert value.bits in WIDTHS[kind], f"{node.op} in {form}"
    assert used == set(Primitive)


def test_semantics_cannot_use_what_is_no_primitive():
    with pytest.raises(TypeError, match="'fcadd' is not a member"):
        constant(0, 32).apply("fcadd", 1)


def test_semantics_cannot_give_a_primitive_too_few_inputs():
    with pytest.raises(TypeError, match="fma takes 3 inputs, not 2"):
        constant(0, 32).apply(Primitive.FMA, 1)


@pytest.mark.parametrize("engine", [interpreter, lowering], ids=["interpreter", "JIT"])
def test_an_engine_that_lacks_a_primitive_cannot_be_imported(engine, monkeypatch):
    class Grown(list):
        def __getattr__(self, name):
            return Primitive[name]

    monkeypatch.setattr(primitives, "Primitive", Grown([*Primitive, "fcadd"]))
    with pytest.raises(NotImplementedError, match=r"lacks these primitives: fcadd$"):
        runpy.run_path(engine.__file__)
