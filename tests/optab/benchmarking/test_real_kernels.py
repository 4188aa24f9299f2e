"""Kernels of the kinds that people tune, each timed in one line. numpy judges what that call computes."""

import shlex

import numpy as np
import pytest

import optab
from optab.calls.call import Call
from optab.program import load_files
from tests.optab.benchmarking.kernels import EXAMPLES
from tests.oracles import from_debian


def arrays_after(row, program):
    """Those of the row's call, which must take the row's cycles."""
    call, machine = Call(row["call"]), optab.Machine(program, row["core"])
    values, arrays = call.arguments(row["vary"])
    assert [machine.call(call.function, *values).cycles for _ in range(2)][-1] == row["cycles"]
    assert row["warnings"] == []
    return arrays.values()


@pytest.fixture
def libavcodec():
    return from_debian("libavcodec-dev") / "usr/lib/aarch64-linux-gnu/libavcodec.a"


def test_a_packed_gemm_that_takes_a_struct_of_pointers(bench):
    source = EXAMPLES / "kernels" / "gemm_8x8.s"
    line = "--call 'gemm(struct(f32[k, 8], f32[k, 8], f32[8, 8], 32, k))' --vary k=64 --core neoverse-v2"
    (row,) = bench(source, *shlex.split(line)).rows
    a, b, c = arrays_after(row, optab.load(source))
    np.testing.assert_allclose(c, a.T.astype(float) @ b, atol=1e-5)
    assert (row["limit"], row["loop"]["bounds"]["pipes"]) == ("pipes", 16 / 4)  # Sixteen fmla on four pipes.


def test_a_routine_of_libavcodec(bench, libavcodec):
    line = "--call 'ff_put_pixels16_xy2_neon(u8[h, 32], u8[h + 1, 32], 32, h)' --vary h=16 --core cortex-a55"
    (row,) = bench(libavcodec, *shlex.split(line)).rows
    target, source = arrays_after(row, load_files([str(libavcodec)], entries=["ff_put_pixels16_xy2_neon"]))
    pairs = source[:, :16].astype(int) + source[:, 1:17]
    np.testing.assert_array_equal(target[:, :16], (pairs[:-1] + pairs[1:] + 2) >> 2)
    other = "ff_h264_idct_add_neon(u8[4, 16], i16[16], 16)"
    assert bench(libavcodec, "--call", other, *shlex.split(line)).rows[1] == row
