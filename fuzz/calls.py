"""CALL: a wrong one gets a caret, and a right one gives arguments that a machine takes."""

from functools import cache
from io import BytesIO

import numpy as np

import optab
from fuzz.confinement import confined, saved
from fuzz.target import Target
from fuzz.text import TextMutator
from optab.calls.call import Call
from optab.calls.syntax import CallError

_MEMORY = 4 << 20
_SEEDS = [
    b"saxpy(n, f32(2), f32[n], f32[n]) -> f32",
    b"f(4 * n + 1, (n + 7) // 8 * 8, 1 << k, -n % 3, n**2 & ~1, 1.5, f16(1 / n), i32(-1), bool(1), f64(-inf))",
    b"f(zeros(f32[n, k]), random(u8[n], 0, 65), random(bf16[k], -2, 2.5), full(c64[2], 1), array('x.npy'))",
    b"f(u8[n] + 3, 2 + i16[n, k] - 1, x := f64[n, k], x[1:, ::-2], x.T, x + 8)",
    b"f(struct(i32(3), f32[n], struct(None, 'text'), [u8[k], b'\\xff', [None]]), [], vector(f32[4]))",
    b"f(by_value(struct(f32(1), by_value(f32[2]))), by_value(struct(n, vector(u8[8]), u64[1])))",
]
_OTHER_PYTHON = ["lambda", "if", "for", "not", "True", "...", "*", "**", "=", ":=", "f'{n}'", "1j", "{}", "()", "->"]


@cache
def _program() -> optab.Program:
    file = BytesIO()
    np.save(file, np.arange(6, dtype=np.int16).reshape(2, 3).T)
    saved("x.npy", file.getvalue())
    return optab.assemble("f: ret")


def check_call(data: bytes) -> None:
    program = _program()
    with confined():
        try:
            call = Call(data.decode(errors="surrogateescape"))
            vary = dict.fromkeys(call.names[:4], 5)
            call.check(vary, _MEMORY)
        except CallError as error:
            assert str(error).endswith("^") and str(error).replace("\n", "", 2).isprintable()
            return
        values, _ = call.arguments(vary, max_memory=_MEMORY)
        try:
            assert optab.Machine(program, None).call("f", *values, returns=call.returns).warnings == []
        except optab.Error as error:
            assert "a struct past the limit" in str(error)  # Only laying it out shows its size.


CALLS = Target(check_call, lambda: _SEEDS, TextMutator(lambda: _SEEDS, _OTHER_PYTHON))
