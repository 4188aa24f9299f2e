"""The scheduler, judged by the timing model."""

from contextlib import nullcontext

import numpy as np
import pytest

import optab
from codegen.backend import finish
from codegen.emit.frames import Parameter
from codegen.graph.tensors import parse_type
from codegen.machine.builder import Builder
from codegen.machine.instructions import Bank, Register
from codegen.machine.pointers import Pointer, to_stack
from simulator.timing.cores import load_core

A53 = load_core("cortex-a53")


def powers(core, opt=2, chains=8, in_order=False):
    """y = x ** 16, as one chain of dependent instructions after another."""
    code = Builder(core, opt)
    parameters = [Parameter(name, parse_type(f"{4 * chains}xf32"), Register(Bank.GENERAL)) for name in "xy"]
    x, y = (Pointer(code, each.name, each.register) for each in parameters)
    with code.in_order() if in_order else nullcontext():
        for chain in range(chains):
            value = code.define("ldr", Register(Bank.VECTOR).spelled("q#"), x.at(16 * chain, 16))
            for _ in range(4):
                code.define("fmul", *[value.spelled("v#.4s")] * 3)
            code.consume("str", value.spelled("q#"), y.at(16 * chain, 16))
    return finish(code, "kernel", "a test", parameters, "gnu")


def warm_cycles(source):
    x, y = np.full(32, 2, np.float32), np.zeros(32, np.float32)
    machine = optab.Machine(optab.assemble(source), core="cortex-a53")
    machine.call("kernel", x, y)
    assert (y == 65536).all()
    return machine.call("kernel", x, y).cycles


def test_independent_chains_hide_each_others_latency():
    assert warm_cycles(powers(A53)) < warm_cycles(powers(A53, opt=0)) / 2


@pytest.mark.parametrize("options", [{"opt": 0}, {"in_order": True}])
def test_an_order_can_be_kept(options):
    assert powers(A53, **options) == powers(None)


@pytest.mark.parametrize(("slow", "fast"), [("fmul", "fadd"), ("fadd", "fmul")])
def test_what_the_core_file_makes_slow_starts_first(slow, fast):
    timing = A53.classes[slow]
    timing = timing._replace(cost=timing.cost._replace(latency=30))
    code = Builder(A53._replace(classes={**A53.classes, slow: timing}))
    one = code.vector_constant(np.float32(1).tobytes()).spelled("s#")
    for mnemonic in (fast, slow):
        result = code.define(mnemonic, Register(Bank.VECTOR).spelled("s#"), one, one)
        code.consume("str", result.spelled("s#"), to_stack(code, 4).at(0, 4))
    source = finish(code, "kernel", "a test", [], "gnu")
    assert source.index(slow) < source.index(fast)


def test_scheduling_causes_no_spill():
    assert "sp" not in powers(A53, chains=100)
