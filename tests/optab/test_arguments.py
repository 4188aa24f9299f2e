"""Structs, tables, strings and vectors from Python, judged by what gcc and clang compile."""

import pickle
from itertools import count
from random import Random

import numpy as np
import pytest

import optab
from tests.oracles import run
from tests.strategies import QUICK, SCALE

C_TYPES = {"i1": "signed char", "u2": "unsigned short", "i4": "int", "i8": "long"}
C_TYPES |= {"f2": "_Float16", "f4": "float", "f8": "double"}
FAMILIES = [
    [*C_TYPES, "v8", "v16", "complex", "pointer", "table", "text", "null"],
    ["i1", "u2", "i4", "i8", "pointer"],
    ["f2"],
    ["f4", "complex"],
    ["f8", "v8"],
    ["v8"],
    ["v16"],
    ["i1", "f2", "f4", "v16"],
]
COMPILERS = {
    "gnu": ["aarch64-linux-gnu-gcc"],
    "apple": ["clang-19", "--target=arm64-apple-macos11", "-ffreestanding"],
}


class Function:
    """A C function with random parameters, which lists every number that it can reach, and negates its arrays."""

    def __init__(self, name, random, kinds):
        self.name, self.random, self.kinds, self.serial = name, random, kinds, count(1)
        self.expected, self.arrays, self.statements = [], [], []
        parameters = [self.parameter(f"a{index}", f"a{index}", 0) for index in range(random.choice([2, 9, 14]))]
        self.values = [value for _, value in parameters]
        declared = "".join(f"{text}, " for text, _ in parameters)
        self.source = f"void {name}({declared}double *out) {{ {' '.join(self.statements)} }}\n"

    def numbers(self, dtype, *paths):
        values = np.array([next(self.serial) % 100 for _ in paths], dtype)
        values *= -1 if values.dtype.kind == "i" else 1
        self.statements += [f"*out++ = {path};" for path in paths]
        self.expected += values.tolist()
        return values

    def array(self, path):
        array = self.numbers("i4", f"{path}[0]")
        self.statements.append(f"{path}[0] *= -1;")
        self.arrays.append((array, -array))
        return array

    def parameter(self, name, path, depth):
        """Its declaration and its value."""
        kind, shape = self.random.choice(self.kinds), self.random.random()
        if depth < 2 and shape < 0.3:
            joint = self.random.choice([".", ".", "->"])
            names = [f"m{index}" for index in range(self.random.randint(1, 4))]
            members = [self.parameter(each, path + joint + each, depth + 1) for each in names]
            text, value = "".join(f"{text}; " for text, _ in members), optab.struct(*[each for _, each in members])
            return f"struct {{ {text}}} {'*' * (joint == '->')}{name}", optab.by_value(value) if joint == "." else value
        if kind in C_TYPES and depth and shape < 0.4:
            return f"{C_TYPES[kind]} {name}[3]", optab.by_value(self.numbers(kind, *(f"{path}[{i}]" for i in range(3))))
        if kind in C_TYPES:
            return f"{C_TYPES[kind]} {name}", self.numbers(kind, path)[0]
        if kind in ("v8", "v16"):
            lanes = [f"{path}[{lane}]" for lane in range(int(kind[1:]) // 4)]
            return f"{kind} {name}", optab.vector(self.numbers("f4", *lanes))
        if kind == "complex":
            return f"float _Complex {name}", self.numbers("f4", f"__real__ {path}", f"__imag__ {path}").view("c8")[0]
        if kind == "pointer":
            return f"int *{name}", self.array(path)
        if kind == "table":
            return f"int **{name}", [self.array(f"{path}[{index}]") for index in range(2)]
        if kind == "text":
            self.statements.append(f"*out++ = {path}[1]; *out++ = {path}[2];")
            self.expected += [0xA9, 0]
            return f"const unsigned char *{name}", self.random.choice(["é", "é".encode()])
        self.statements.append(f"*out++ = !{path};")
        self.expected.append(1)
        return f"void *{name}", None


@pytest.mark.parametrize("syntax", COMPILERS)
def test_random_arguments_arrive_as_the_compiler_expects(syntax):
    random = Random(0)
    families = FAMILIES * (2 if QUICK else 12 * SCALE)
    functions = [Function(f"f{number}", random, kinds) for number, kinds in enumerate(families)]
    source = "".join(f"typedef float v{size} __attribute__((vector_size({size})));\n" for size in (8, 16))
    source += "".join(function.source for function in functions)
    compiled = run(*COMPILERS[syntax], "-O1", "-w", "-S", "-o-", "-xc", "-", input=source.encode())
    machine = optab.Machine(optab.assemble(compiled.decode(), syntax), None)
    for function in functions:
        out = np.zeros(len(function.expected))
        assert machine.call(function.name, *function.values, out).warnings == [], function.source
        assert out.tolist() == function.expected, function.source
        assert all(array == negated for array, negated in function.arrays), function.source


PROGRAM = optab.assemble("""
where:  ret
first:  ldr x0, [x0]; ret
spoil:  ldr x1, [x0]; str xzr, [x0]; mov x0, x1; ret
apart:  ldp x0, x1, [x0]; sub x0, x1, x0; ret
""")


@pytest.fixture
def machine():
    return optab.Machine(PROGRAM, None)


@pytest.mark.parametrize("make", [lambda: optab.struct(1, 2), lambda: [None], lambda: "1234567", lambda: b"1234567"])
def test_a_new_struct_table_or_string_is_still_warm(make):
    machine = optab.Machine(PROGRAM)
    assert [machine.call("first", make()).caches["l1d"]["misses"] for _ in range(2)] == [1, 0]


def test_each_call_starts_from_the_structs_own_members(machine):
    state = pickle.loads(pickle.dumps(optab.struct(7)))
    assert [machine.call("spoil", state, returns=int).value for _ in range(2)] == [7, 7]


def test_pointers_to_one_object_alias_in_the_guest(machine):
    x, shared, ring = np.zeros(64, np.int32), optab.struct(1), []
    ring.append(ring)
    assert machine.call("apart", [x[3:], x[::-1]], returns=int).value == 4 * (63 - 3)
    assert machine.call("apart", [x, optab.pointer(x, 5)], returns=int).value == 5
    assert machine.call("apart", optab.struct(shared, shared), returns=int).value == 0
    assert machine.call("first", ring, returns=int).value == machine.call("first", ring, returns=int).value != 0


def test_a_table_may_have_thousands_of_pointers(machine):
    rows = np.zeros((3000, 5), np.float32)
    assert machine.call("apart", [*rows[:, :4], *map(np.copy, rows[:1000])], returns=int).value == 20


def test_a_string_is_read_only(machine):
    with pytest.raises(optab.Error, match="byte 0 of argument 1, which has 9 and is read-only"):
        machine.call("spoil", "12345678")


def nested(depth):
    return optab.struct(nested(depth - 1)) if depth else None


@pytest.mark.parametrize(
    ("make", "phrase"),
    [
        (lambda: [np.zeros(1), 2], "argument 1 is a list, and so a table of pointers"),
        (lambda: optab.struct(1, [optab.struct({})]), "member 1 of entry 1 of member 2 of argument 1 is a dict"),
        (lambda: optab.struct(), "no members"),
        (lambda: optab.struct(1 << 64), "64 bits"),
        (lambda: "\ud800", "surrogate"),
        (lambda: nested(17), "argument 1 is nested past the limit of 16"),
        (lambda: optab.struct(*[optab.by_value(np.zeros(1 << 16))] * 3), "limit of 1 MiB"),
        (lambda: optab.struct(optab.by_value(np.zeros(2, object))), "numbers"),
        (lambda: optab.by_value(np.zeros(2)), "only as a struct's member"),
        (lambda: optab.pointer(np.zeros(2), 17), "from 0 to 16 bytes"),
        (lambda: optab.pointer(np.zeros(4)[::2], 0), "contiguous"),
        (lambda: optab.by_value(3), "not int"),
        (lambda: optab.vector(np.zeros(4)), "8 or 16 bytes"),
        (lambda: optab.vector([1.0, 2.0]), "not list"),
    ],
)
def test_a_bad_argument_is_an_error(make, phrase, machine):
    with pytest.raises(optab.Error, match=phrase):
        machine.call("where", make())
    assert machine.call("where", nested(16)).warnings == []


def test_go_takes_pointers_to_structs_and_refuses_what_it_has_no_type_for():
    go = optab.assemble(
        "TEXT ·f(SB), $0-16\nMOVD p+0(FP), R19\nMOVD 8(R19), R0\nMOVBU (R0), R0\nMOVD R0, r+8(FP)\nRET\n"
    )
    machine = optab.Machine(go, None)
    result = machine.call("f", optab.struct(np.int8(1), "A"), returns=int)
    assert (result.value, result.warnings) == (65, [])
    for value in (optab.vector(np.zeros(2)), optab.by_value(optab.struct(1))):
        with pytest.raises(optab.Error, match="argument 1 cannot be passed to a Go function"):
            machine.call("f", value)
