"""Random programs that crowd the registers, built by GNU's and Go's tools, against a model in numpy."""

import os
import random
import re
from functools import cache

import numpy as np
import pytest

from codegen.backend import finish
from codegen.emit.frames import Parameter
from codegen.graph.sizes import Unknown, evaluate
from codegen.graph.tensors import parse_type
from codegen.machine.builder import Builder
from codegen.machine.instructions import Bank, Register
from codegen.machine.pointers import Pointer, to_constant, to_stack
from common.errors import Error
from simulator.timing.cores import load_core
from tests.oracles import needs, run

SIZES = [3, 0, 5, 1, 2, 7, 11, 4, 6, 9]  # with the output, three more than the argument registers
WORDS = 512
MASK = 2**64 - 1
SEEDS = range(12)


def vector(register):
    return register.spelled("v#.4s")


class Program:
    """Each statement adds its instructions, and returns a function that does the same to `self.values`."""

    def __init__(self, seed):
        self.random = rng = random.Random(seed)
        self.code = code = Builder(load_core(rng.choice(["cortex-a53", "neoverse-n1"])), rng.choice([0, 2, 2, 2]))
        self.parameters = [Parameter(f"n{n}", None, Register(Bank.GENERAL)) for n in range(len(SIZES))]
        for index, parameter in enumerate(self.parameters):
            code.bind(Unknown(index), parameter.register)
        self.parameters.insert(
            rng.choice([0, 9]), output := Parameter("out", parse_type("u64"), Register(Bank.GENERAL))
        )
        to_stack(code, rng.choice([0, 5000, 250_000]))
        self.scratch = to_stack(code, 32)
        self.values = {}
        self.generals = [self._new_general() for _ in range(rng.choice([4, 20, 40]))]
        self.vectors = [self._new_vector() for _ in range(rng.choice([6, 28, 50]))]
        steps = [self.store_pair(), *self.statements(0)]
        pointer = Pointer(code, "out", output.register)
        for index, register in enumerate(self.vectors + self.generals):
            whole = register.spelled("q#" if register.bank is Bank.VECTOR else "x#")
            code.consume("str", whole, pointer.at(16 * index, 16))
        self.perform(steps)

    def expected(self):
        parts = [self.values[each].tobytes() for each in self.vectors]
        parts += [self.values[each].to_bytes(16, "little") for each in self.generals]
        return b"".join(parts).ljust(8 * WORDS, b"\0")

    def _new_general(self):
        value = self.random.getrandbits(64)
        register = self.code.materialize(value)
        self.values[register] = value
        return register

    def _new_vector(self):
        data = self.random.randbytes(16)
        register = self.code.define("ldr", Register(Bank.VECTOR).spelled("q#"), to_constant(self.code, data).at(0, 16))
        self.values[register] = np.frombuffer(data, np.uint32)
        return register

    def statements(self, depth):
        kinds = [self.add, self.add, self.by_lane, self.constant, self.size, self.select, self.store_pair]
        kinds += [self.load_pair, self.cross] + [lambda: self.loop(depth), lambda: self.skip(depth)] * (depth < 2)
        return [self.random.choice(kinds)() for _ in range(self.random.randint(4, 50 if depth == 0 else 12))]

    def perform(self, steps):
        for step in steps:
            step()

    def assign(self, register, compute):
        return lambda: self.values.update({register: compute(self.values)})

    def add(self):
        d, n, m = self.random.choices(self.vectors, k=3)
        self.code.define("add", vector(d), vector(n), vector(m))
        return self.assign(d, lambda v: v[n] + v[m])

    def by_lane(self):
        d, n, m = self.random.choices(self.vectors, k=3)
        self.code.update("mla", d.spelled("v#.8h"), n.spelled("v#.8h"), m.spelled("v#.h[5]"))
        return self.assign(d, lambda v: (v[d].view("u2") + v[n].view("u2") * v[m].view("u2")[5]).view("u4"))

    def constant(self):
        d = self.random.choice(self.vectors)
        immediates = [b"\7", b"\0\3", b"\xff\xff\x12\xff", b"\0\0\xc0\x3f", b"\xff\0\0\0\xff\xff\0\0"]
        data = self.random.choice([*immediates, np.float64(-0.125).tobytes(), self.random.randbytes(4)])
        self.code.define("add", vector(d), vector(d), vector(self.code.vector_constant(data)))
        return self.assign(d, lambda v: v[d] + np.frombuffer(data * (16 // len(data)), np.uint32))

    def size(self):
        d = self.random.choice(self.generals)
        a, b = map(Unknown, self.random.choices(range(len(SIZES)), k=2))
        size = self.random.choice([a, -a, a * b * 12 - 5000, 8 * a - b, -70000, 2**63, a * a + 1, -(2**40) - 1])
        self.code.offset(d, d, size)
        return self.assign(d, lambda v: v[d] + evaluate(size, SIZES) & MASK)

    def select(self):
        d, n, m = self.random.choices(self.generals, k=3)
        self.code.consume("cmp", n.x, m.x)
        below = self.code.define("cset", Register(Bank.GENERAL).x, "lo")
        self.code.define("add", d.x, d.x, below.x)
        return self.assign(d, lambda v: v[d] + (v[n] < v[m]) & MASK)

    def cross(self):
        d, n = self.random.choice(self.generals), self.random.choice(self.vectors)
        lane = self.code.define("mov", Register(Bank.GENERAL).x, n.spelled("v#.d[1]"))
        self.code.define("eor", d.x, d.x, lane.x)
        return self.assign(d, lambda v: v[d] ^ int(v[n].view("u8")[1]))

    def store_pair(self):
        a, b = self.random.choices(self.vectors, k=2)
        self.code.consume("stp", a.spelled("q#"), b.spelled("q#"), self.scratch.at(0, 16))
        return self.assign("scratch", lambda v: np.concatenate([v[a], v[b]]))

    def load_pair(self):
        a, b = self.random.sample(self.vectors, 2)
        self.code.add("ldp", (a.spelled("q#"), b.spelled("q#"), self.scratch.at(0, 16)), 2)
        return lambda: self.values.update({a: self.values["scratch"][:4], b: self.values["scratch"][4:]})

    def loop(self, depth):
        count = self.random.choice([0, 3, Unknown(self.random.randrange(len(SIZES)))])
        step = self.random.randint(1, 3)
        with self.code.loop(count, "trips", step):
            steps = self.statements(depth + 1)
        return lambda: self.perform(steps * (evaluate(count, SIZES) // step))

    def skip(self, depth):
        n = self.random.choice(self.generals)
        self.code.consume("tst", n.x, "#4")
        with self.code.skip_if("eq"):
            steps = self.statements(depth + 1)
        return lambda: self.perform(steps if self.values[n] & 4 else [])

    def call(self, name, output):
        sizes = iter(SIZES)
        return f"{name}({', '.join(output if each.type else str(next(sizes)) for each in self.parameters)})"


@cache
def programs():
    return {f"f{seed}": Program(seed) for seed in SEEDS}


def sources(syntax):
    return [finish(program.code, name, "a test", program.parameters, syntax) for name, program in programs().items()]


def assert_outputs(output):
    size = 8 * WORDS
    for index, (name, program) in enumerate(programs().items()):
        assert output[index * size : (index + 1) * size] == program.expected(), name


def test_gnu_functions_compute_what_was_built(tmp_path):
    source = "".join(sources("gnu"))
    assert "// spill" in source
    assert not re.search(r"\b[xw](18|27|28|29|30)\b", source)
    (tmp_path / "kernels.s").write_text(source)
    lines = ["#include <stdio.h>", f"long out[{len(SEEDS)}][{WORDS}];"]
    for name, program in programs().items():
        lines.append(f"void {name}({', '.join('long *' if each.type else 'long' for each in program.parameters)});")
    calls = [program.call(name, f"out[{n}]") + ";" for n, (name, program) in enumerate(programs().items())]
    (tmp_path / "main.c").write_text(
        "\n".join([*lines, "int main() {", *calls, "fwrite(out, sizeof out, 1, stdout); }"])
    )
    run("aarch64-linux-gnu-gcc", "-static", "-O1", "main.c", "kernels.s", "-o", "main", cwd=tmp_path)
    assert_outputs(run("qemu-aarch64", tmp_path / "main"))


@needs("go")
def test_go_functions_compute_what_was_built(tmp_path):
    texts = sources("go")
    for index, text in enumerate(texts):
        (tmp_path / f"kernel{index}_arm64.s").write_text(text)
    (tmp_path / "go.mod").write_text("module kernels\ngo 1.21\n")
    lines = ["package main", 'import ("syscall"; "unsafe")', f"var out [{len(SEEDS)}][{WORDS}]uint64"]
    lines += [*re.findall(r"^// (func .*)", "".join(texts), re.MULTILINE), "func main() {"]
    lines += [program.call(name, f"&out[{n}][0]") for n, (name, program) in enumerate(programs().items())]
    lines += ["syscall.Write(1, unsafe.Slice((*byte)(unsafe.Pointer(&out)), unsafe.Sizeof(out)))", "}"]
    (tmp_path / "main.go").write_text("\n".join(lines))
    run("go", "build", "-o", "main", cwd=tmp_path, env=os.environ | {"GOARCH": "arm64", "GOOS": "linux"})
    assert_outputs(run("qemu-aarch64", tmp_path / "main"))


def test_a_frame_past_the_limit_is_refused():
    code = Builder()
    to_stack(code, 256 << 10)
    with pytest.raises(Error, match="256 KiB"):
        finish(code, "kernel", "a test", [], "gnu")
