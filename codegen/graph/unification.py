"""Finds which of an expression's `?` sizes are one size."""

from collections.abc import Mapping
from itertools import count

from codegen.graph.expression import parse
from codegen.graph.inference import SizesTied
from codegen.graph.nodes import Constant, Input, Node
from codegen.graph.sizes import Size, Unknown
from codegen.graph.tensors import TensorType

Types = Mapping[str, TensorType]


def parse_unified(text: str, inputs: Types, constants: Mapping[str, Constant]) -> tuple[Node, Types]:
    """The graph, and the inputs with their unknowns numbered in order of first appearance.

    A `?` that has to equal a fixed size becomes that size.
    """
    indices = count()
    inputs = {
        key: type_.substituted({unknown: Unknown(next(indices)) for unknown in type_.unknowns})
        for key, type_ in inputs.items()
    }
    while True:
        inputs = _substituted(inputs, {unknown: Unknown(index) for index, unknown in enumerate(unknowns_of(inputs))})
        try:
            return parse(text, {**constants, **{key: Input(key, type_) for key, type_ in inputs.items()}}), inputs
        except SizesTied as tie:
            one, other = tie.sizes
            inputs = _substituted(inputs, {other: one} if isinstance(one, int) else {one: other})


def unknowns_of(inputs: Types) -> list[Unknown]:
    """Each once, in order of first appearance."""
    return list(dict.fromkeys(unknown for type_ in inputs.values() for unknown in type_.unknowns))


def _substituted(inputs: Types, sizes: Mapping[Size, Size]) -> Types:
    return {key: type_.substituted(sizes) for key, type_ in inputs.items()}
