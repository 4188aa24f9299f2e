"""Layers in Go's syntax, built by Go and run by QEMU, give the bits that our simulator gives for GNU's syntax."""

import os
import re

import numpy as np

import optab
from codegen.graph.tensors import parse_type
from tests.oracles import needs, run
from tests.strategies import thorough

SIZE = 19  # of each `?`. A kernel here has at most one.
QUANTISED = "i8(clamp(round(f32(i32(a) @ i32(b)) * 0.01), -128, 127))"
KERNELS = [
    (QUANTISED, "9x?xi8", "?x21xi8", {"core": "cortex-a53"}),
    (QUANTISED, "9x?xu8", "?x21xi8", {"core": "neoverse-n1"}),
    (QUANTISED, "16x?xu8", "?x24xi8", {"core": "neoverse-v2"}),
    ("f32(a) @ f32(b)", "9x13xf16", "13x11xf16", {"core": "neoverse-v2"}),
    ("a @ b", "9x13xbf16", "13x11xbf16", {"core": "neoverse-v2"}),
    ("a @ b", "16x16xbf16", "16x16xbf16", {"core": "neoverse-v2", "fast_math": True}),
    ("a @ b", "9x13xf16", "13x11xf16", {"core": "neoverse-n1", "accumulate": "f16"}),
    ("softmax(a @ b.mT * 0.125) @ b", "5x8xf32", "?x8xf32", {"core": "neoverse-n1"}),
    ("bf16(max(a, 0)) + bf16(sum(exp(b), 1))", "5x?xf64", "?x7xf16", {"core": "cortex-a72"}),
    ("i16(exp(a @ b * 0.001) * 99)", "5x?xf32", "?x23xf32", {"core": "neoverse-v2", "sve": True}),
]


def go_call(kernel, name, arrays, output):
    """Statements that call the kernel and write its result."""

    def pointer(nbytes, data=b""):
        return f"unsafe.Pointer(&append([]byte{{{', '.join(map(str, data))}}}, make([]byte, {nbytes})...)[0])"

    types = re.findall(r"\w+ (\*?\w+)", re.search(rf"// func {name}\((.*)\)", kernel.source)[1])
    values = [*(pointer(0, array.tobytes()) for array in arrays), "result", SIZE]
    values.append(pointer(f"{name}_workspace_size({SIZE})"))
    arguments = ", ".join(f"({type_})({value})" for type_, value in zip(types, values, strict=False))
    write = f"syscall.Write(1, unsafe.Slice((*byte)(result), {output.nbytes}))"
    return f"{{ result := {pointer(output.nbytes)}; {name}({arguments}); {write} }}"


@thorough
@needs("go")
@needs("qemu-aarch64")
def test_go_builds_and_runs_each_kind_of_layer(tmp_path):
    random = np.random.default_rng(0)
    declarations, calls, expected = [], [], b""
    for index, (expression, *types, options) in enumerate(KERNELS):
        name, inputs = f"kernel{index}", dict(zip("ab", types, strict=True))
        fixed = {key: parse_type(text.replace("?", str(SIZE))) for key, text in inputs.items()}
        arrays = {key: random.integers(-5, 6, each.shape).astype(each.dtype.numpy) for key, each in fixed.items()}
        output = optab.lower(expression, inputs, **options).run(**arrays).output
        kernel = optab.lower(expression, inputs, name=name, syntax="go", **options)
        (tmp_path / f"{name}_arm64.s").write_text(kernel.source, encoding="utf-8")
        declarations += re.findall(r"^// (func .*)", kernel.source, re.MULTILINE)
        calls.append(go_call(kernel, name, arrays.values(), output))
        expected += output.tobytes()
    lines = ["package main", 'import ("syscall"; "unsafe")', *declarations, "func main() {", *calls, "}"]
    (tmp_path / "main.go").write_text("\n".join(lines))
    (tmp_path / "go.mod").write_text("module kernels\ngo 1.21\n")
    run("go", "build", "-o", "main", cwd=tmp_path, env=os.environ | {"GOARCH": "arm64", "GOOS": "linux"})
    assert run("qemu-aarch64", "-cpu", "max,sve128=on", tmp_path / "main") == expected
