"""Calling Go functions: our own, Go's library's, and those that `lower` writes."""

import os
import random
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

import optab
from optab.cli import main
from tests.go_files import assert_as_go, go_root
from tests.oracles import run, tool

EXAMPLES = Path(__file__).parents[2] / "examples"
LENGTHS = [0, 1, 2, 3, 4, 7, 15, 16, 17, 33, 100]

# func mixed(a int8, b int32, c float32, d complex128, e bool) (x int16, y float64, z bool)
MIXED = """
TEXT ·mixed(SB), $0-57
	MOVB a+0(FP), R0
	MOVW b+4(FP), R1
	ADD R1, R0
	MOVH R0, x+40(FP)
	FMOVS c+8(FP), F0
	FCVTSD F0, F0
	FMOVD d_imag+24(FP), F1
	FADDD F1, F0
	FMOVD F0, y+48(FP)
	MOVBU e+32(FP), R0
	MOVB R0, z+56(FP)
	RET
"""

# Sixteen integers fill the registers, so the next is on the stack.
IN_REGISTERS = """
TEXT ·f<ABIInternal>(SB), $0
	MOVD last+0(FP), R1
	SUB R15, R1, R0
	FADDD F0, F0
	RET
"""


def library(path):
    return optab.Machine(optab.load(go_root() / "src" / path), core=None)


def slice_of(array):
    return array, len(array), len(array)


def number(words):
    return int.from_bytes(words.tobytes(), "little")


def test_abi0_aligns_each_argument_and_result():
    arguments = np.int8(-3), np.int32(-40), np.float32(0.5), 1 + 2j, True
    result = optab.Machine(optab.assemble(MIXED)).call("mixed", *arguments, returns=(np.int16, float, bool))
    assert result.value == (-43, 2.5, True)


def test_abi_internal_uses_registers_first():
    result = optab.Machine(optab.assemble(IN_REGISTERS)).call("f", *range(16), 1.5, 100, returns=(int, float))
    assert result.value == (85, 3.0)


def test_a_function_with_a_stack_check_recurses():
    machine = optab.Machine(optab.load(EXAMPLES / "factorial_arm64.s"))
    assert machine.call("factorial", 20, returns=int).value == 2432902008176640000
    with pytest.raises(optab.Error, match="stack has overflowed"):
        optab.Machine(optab.assemble("TEXT ·f(SB), $8000\nCALL ·f(SB)\nRET"), core=None).call("f")


def test_an_executable_has_a_goroutine_too(tmp_path):
    made = CliRunner().invoke(main, ["asm", str(EXAMPLES / "factorial_arm64.s"), "-o", str(tmp_path / "a")])
    assert made.exit_code == 0, made.output
    assert subprocess.run([tool("qemu-aarch64"), tmp_path / "a"]).returncode == 120


def test_variables_last_between_calls_and_constants_are_loaded():
    machine = optab.Machine(
        optab.assemble(
            "GLOBL pad<>(SB), $3\nGLOBL ·total(SB), $8\nDATA step<>(SB)/8, $·total(SB)\nGLOBL step<>(SB), 8, $8\n"
            "TEXT ·step(SB), $0-8\nMOVD step<>(SB), R0\nFMOVD (R0), F0\nFMOVD $0.1, F1\nFADDD F1, F0\n"
            "FMOVD F0, ·total(SB)\nFMOVD F0, ret+0(FP)\nRET"
        )
    )
    assert [machine.call("step", returns=float).value for _ in range(3)] == [0.1, 0.1 + 0.1, 0.1 + 0.1 + 0.1]


def test_math_big():
    machine, generator = library("math/big/arith_arm64.s"), np.random.default_rng(1)
    for length in LENGTHS:
        x, y, z = generator.integers(0, 1 << 64, (3, length), np.uint64)
        m, a = map(int, generator.integers(0, 1 << 64, 2, np.uint64))
        for name, arguments, sign, expected in [
            ("addVV", (*slice_of(x), *slice_of(y)), 1, number(x) + number(y)),
            ("subVV", (*slice_of(x), *slice_of(y)), -1, number(x) - number(y)),
            ("lshVU", (*slice_of(x), 13), 1, number(x) << 13),
            ("mulAddVWW", (*slice_of(x), m, a), 1, number(x) * m + a),
            ("addMulVVWW", (*slice_of(x), *slice_of(y), m, a), 1, number(x) + number(y) * m + a),
        ]:
            carry = machine.call(name, *slice_of(z), *arguments, returns=np.uint64).value
            assert number(z) + (sign * int(carry) << 64 * length) == expected, (name, length)


@pytest.mark.parametrize(
    ("file", "name", "second", "expected"),
    [
        ("compare", "Compare", slice_of, lambda a, b: (a > b) - (a < b)),
        ("count", "Count", lambda b: [b[0]], lambda a, b: a.count(b[0])),
        ("indexbyte", "IndexByte", lambda b: [b[0]], lambda a, b: a.find(b[0])),
        ("index", "Index", slice_of, bytes.find),
    ],
)
def test_bytealg(file, name, second, expected):
    machine, generator = library(f"internal/bytealg/{file}_arm64.s"), random.Random(1)
    for length in LENGTHS[2:] * 4:
        a = bytes(generator.choices(b"abc", k=length))
        start, size = generator.choice([0, generator.randrange(length - 1)]), generator.randint(1, min(length - 1, 31))
        b = generator.choice([a[start : start + size] + b"b", b"d" * 2, a[:32]])
        arrays = np.frombuffer(a, np.uint8), np.frombuffer(b, np.uint8)
        assert machine.call(name, *slice_of(arrays[0]), *second(arrays[1]), returns=int).value == expected(a, b), (a, b)


@pytest.mark.parametrize("opt", [0, 2])
@pytest.mark.parametrize(
    ("expression", "shapes"),
    [("a @ b", {"a": (9, 7), "b": (7, 19)}), ("g / type * R1", {"g": (3, 1100), "type": (1100,), "R1": (3, 1)})],
)
def test_a_lowered_kernel_is_the_same_in_go(expression, shapes, opt):
    generator = np.random.default_rng(2)
    inputs = {name: generator.random(shape, np.float32) for name, shape in shapes.items()}
    gnu, go = (optab.lower(expression, inputs, core=None, opt=opt, syntax=syntax) for syntax in ("gnu", "go"))
    assert_as_go(go.source)
    assert go.run(**inputs).output.tobytes() == gnu.run(**inputs).output.tobytes()


def test_go_builds_and_runs_a_lowered_kernel(tmp_path):
    source = CliRunner().invoke(main, ["lower", "a / b", "a=5xf32", "b=f32", "--syntax", "go"]).stdout
    assert "// fdiv" in source
    (tmp_path / "kernel_arm64.s").write_text(source, encoding="utf-8")
    (tmp_path / "go.mod").write_text("module example\n\ngo 1.26\n")
    (tmp_path / "main.go").write_text(
        f"package main\n{re.search('^// (func .*)', source, re.M)[1]}\n"
        "func main() {\na, b := []float32{2, 4, 6, 8, 10}, float32(2)\nvar c [5]float32\n"
        "kernel(&a[0], &b, &c[0])\nfor _, x := range c { print(int(x)) }\n}\n"
    )
    run("go", "build", cwd=tmp_path, env=os.environ | {"GOOS": "linux", "GOARCH": "arm64", "CGO_ENABLED": "0"})
    assert subprocess.run([tool("qemu-aarch64"), tmp_path / "example"], capture_output=True).stderr == b"12345"
