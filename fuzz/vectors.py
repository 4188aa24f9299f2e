"""Vector files, through to their verdicts."""

import json
import math
from contextlib import suppress
from functools import cache
from random import Random
from typing import Any

import optab
from fuzz.confinement import confined, replaced, saved
from fuzz.target import Target
from fuzz.text import EDGES, TextMutator
from optab.checking.webnn import OPERATORS

_TYPES = ("float32", "float16", "int32", "uint8", "int8", "int64", "uint64", "uint32", "float64", "int4")
_OPTIONS: dict[str, dict[str, Any]] = {
    "clamp": {"minValue": -1, "maxValue": 2},
    "gemm": {"alpha": 2, "beta": 0.5, "aTranspose": True},
}
_ODD_NUMBERS = [-1, 0.5, -0.0, 1e-320, 1e39, -1e308, math.nan, math.inf, "NaN", "-Infinity", "9007199254740995n"]
_ODD_VALUES = [
    *(None, True, "", "a", "c", "9" * 5000 + "n", "\ud800", "\u0663n", *_ODD_NUMBERS),
    *([], {}, [[]], [0], [1], [4], [2, 0], [2, 1], [1, 2, 2], [[1, 2], [3]], [[1, 2], [3, 4]], [1] * 70),
    *([1 << 20, 1 << 20], [0, 1 << 63], [0, 1 << 28, 1 << 28, 1 << 28]),
]
_SHAPES = [[0], [], [3], [1, 1], [3, 3], [0, 0], [2, 0], [0, 2], [2, 1, 1], [1] * 8, [0, 1 << 28, 1 << 28, 1 << 28]]
_MOST_ELEMENTS = 1024


def check_vectors(data: bytes) -> None:
    path = saved("vectors.json", data)
    with replaced("codegen", "optab.checking", MAX_ELEMENTS=_MOST_ELEMENTS), confined(), suppress(optab.Error):
        optab.check(path, core=None, opt=0)


def _both_layouts(op: str, dtype: str) -> list[dict[str, Any]]:
    names, options = OPERATORS[op].parameters, _OPTIONS.get(op, {})
    old = {"shape": [2, 2], "data": [1, 2, 3, 4], "type": dtype}
    new = {"data": [1, 2, 3, 4], "descriptor": {"shape": [2, 2], "dataType": dtype}, "constant": True}
    old_c, new_c = ({"c": old}, {"c": "a"}) if op == "gemm" else ({}, {})
    arguments = [*({name: name} for name in names), {"options": options | new_c}]
    operators = [
        {"name": op, "arguments": arguments, "outputs": "t"},
        {"name": "add", "arguments": [{"a": "t"}, {"b": "t"}], "outputs": ["out"]},
    ]
    graph = {"inputs": dict.fromkeys(names, new), "operators": operators, "expectedOutputs": {"out": new}}
    return [
        {"name": f"{op} case", "inputs": dict.fromkeys(names, old), "options": options | old_c, "expected": old},
        {"name": "case", "graph": graph},
    ]


@cache
def vector_seeds() -> list[bytes]:
    tests = [test for op in OPERATORS for dtype in _TYPES[:3] for test in _both_layouts(op, dtype)]
    return [json.dumps({"tests": [test]}).encode() for test in tests]


def _places(value: Any) -> list[tuple[Any, Any]]:
    """Each container and key."""
    keys = value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    return [place for key in keys for place in [(value, key), *_places(value[key])]]


def change_value(data: bytes, random: Random) -> bytes:
    document = json.loads(data)
    places = _places([document])
    numbers = [(container, key) for container, key in places if isinstance(container[key], int | float)]
    if numbers and random.random() < 0.4:
        container, key = random.choice(numbers)
        container[key] = random.choice(random.choice((EDGES, _ODD_NUMBERS)))
        return json.dumps(document).encode()
    (container, key), (other, other_key) = random.choice(places), random.choice(places)
    kinds = (_ODD_VALUES, _ODD_VALUES, EDGES, [*_TYPES, *OPERATORS], [json.loads(json.dumps(other[other_key]))])
    if random.random() < 0.1:
        del container[key]
    else:
        container[key] = random.choice(random.choice(kinds))
    return json.dumps(document).encode()


_change_text = TextMutator(vector_seeds, ["//", "/*", "*/", "NaN", "Infinity", "null", "\\u", *_TYPES])


def mutate_vectors(data: bytes, random: Random) -> bytes:
    if random.random() < 0.1:
        return data.replace(random.choice(_TYPES[:3]).encode(), random.choice(_TYPES).encode())
    if random.random() < 0.15:  # A single number fills any shape.
        shapes = (b"%r" % random.choice(_SHAPES) for _ in range(2))
        data = data.replace(b"[1, 2, 3, 4]", random.choice((b"0", b"3", b"[]")))
        return data.replace(b"[2, 2]", next(shapes), random.choice((1, -1))).replace(b"[2, 2]", next(shapes))
    with suppress(ValueError, RecursionError):  # It is no longer plain JSON.
        if random.random() < 0.7:
            return change_value(data, random)
    return _change_text(data, random)


VECTORS = Target(check_vectors, vector_seeds, mutate_vectors)
