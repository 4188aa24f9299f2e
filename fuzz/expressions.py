"""Tensor expressions: what is lowered assembles, and gives what numpy does."""

import math
import re
from contextlib import suppress
from functools import cache
from random import Random

import optab
from codegen.graph.tensors import parse_type
from fuzz.confinement import confined
from fuzz.target import Target
from fuzz.text import TextMutator
from simulator.timing.cores import core_names

_DTYPES = ["f16", "bf16", "f32", "f64", "i8", "i16", "i32", "i64", "u8", "u16", "u32", "u64", "bool", "c64", "c128"]
_SHAPES = ("", "1x", "3x", "17x", "?x", "3x3x", "?x?x", "4x?x", "5x1x", "2x3x3x", "0x", "3x0x", "100000x", "512x512x")
_OPERATORS = [f"({{}} {symbol} {{}})" for symbol in ("+", "-", "*", "/", "%", "@", "==")]
_FUNCTIONS = (
    *("-{}", "({}).T", "sqrt({})", "rsqrt({})", "reciprocal({})", "relu({})", "relu6({})"),
    *("clamp({}, 1, 5)", "clamp({}, {}, {})", "div_no_nan({}, {})", "mul_no_nan({}, {})"),
)
_NUMBERS = ("0", "1", "2", "3", "7", "10", "64", "127", "-1", "-3", "-128", "0.5", "255", "1e30", "2147483647")
_OTHER_PYTHON = ("**", "//", " if ", " else ", "lambda:", "True", "None", "[0]", ".real", "'a'", "*a", "a=", ":=")
_MOST_CHECKED, _UNKNOWN_SIZE = 400, 5


def check_expression(data: bytes) -> None:
    """The first line has the inputs, and a word for each option. The rest is the expression."""
    head, _, expression = data.decode(errors="surrogateescape").partition("\n")
    words = head.split()
    inputs = dict(word.split("=", 1) for word in words if "=" in word)
    core = next((word for word in words if word in core_names()), None)
    opt, syntax = 0 if "O0" in words else 2, "go" if "go" in words else "gnu"
    with confined():
        try:
            kernel = optab.lower(expression, inputs, core=core, opt=opt, syntax=syntax, fast_math="fast" in words)
        except optab.Error:
            return
        optab.assemble(kernel.source)
        if _is_small(inputs):
            _compare_with_numpy(expression, inputs, opt)


def _is_small(inputs: dict[str, str]) -> bool:
    """Even if the inputs broadcast against each other."""
    extents = [extent for text in inputs.values() for extent in parse_type(text).shape]
    return (
        math.prod(max(extent, 1) if isinstance(extent, int) else _UNKNOWN_SIZE for extent in extents) <= _MOST_CHECKED
    )


def _compare_with_numpy(expression: str, inputs: dict[str, str], opt: int) -> None:
    with suppress(optab.Error):
        report = optab.check(lower=expression, inputs=inputs, size=_UNKNOWN_SIZE, core=None, opt=opt)
        assert not report.failed, report.cases[0].reason


def _expression(random: Random, depth: int) -> str:
    if depth == 0:
        return random.choice("ab")
    form = random.choice(random.choice((_OPERATORS, _OPERATORS, _FUNCTIONS)))
    operands = [_expression(random, random.randrange(depth)) for _ in range(form.count("{}"))]
    if len(operands) > 1 and "@" not in form and random.random() < 0.4:
        operands[random.choice((0, -1, -1))] = random.choice(_NUMBERS)
    return form.format(*operands)


def _lowering(random: Random) -> bytes:
    dtype, shape, expression = random.choice(_DTYPES), random.choice(_SHAPES), _expression(random, random.randint(1, 3))
    shapes = {"a": shape, "b": random.choice((shape, random.choice(_SHAPES)))}
    used = [name for name in shapes if re.search(rf"\b{name}\b", expression)]
    options = random.sample(("O0", "go", "fast", *core_names()), 2)
    return " ".join([*(f"{name}={shapes[name]}{dtype}" for name in used), *options, f"\n{expression}"]).encode()


@cache
def expression_seeds() -> list[bytes]:
    return [_lowering(Random(seed)) for seed in range(30)]


_mutate_lowering = TextMutator(
    expression_seeds,
    ["**", "//", "if", "else", "lambda", "not", "True", "None", "[0]", ".real", "'a'", "*a", "a=", ":=", ",", "..."],
)


def mutate_expression(data: bytes, random: Random) -> bytes:
    return _lowering(random) if random.random() < 0.5 else _mutate_lowering(data, random)


EXPRESSIONS = Target(check_expression, expression_seeds, mutate_expression)
