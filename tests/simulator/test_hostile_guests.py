"""A guest that misbehaves harms nothing but itself, in either engine."""

import gc
import io
import os
import sys
import tracemalloc
import weakref
from dataclasses import replace
from pathlib import Path
from random import Random

import numpy as np
import pytest

import optab
from common.image import PAGE, RUNTIME_FILE, SourceLine
from simulator.execution.jit import regions
from simulator.execution.memory import READ, WRITE, Memory
from simulator.faults import Fault
from simulator.process.linux import _POLLING
from simulator.process.process import Process
from tests.simulator.test_linux import BRK, GETRANDOM, MMAP, call, machine
from tests.simulator.test_shortcuts import agreed, outcome
from tests.simulator.tiers import INTERPRETER, REGIONS

READ_CALL, WRITE_CALL, READV, WRITEV, MUNMAP, MREMAP, MPROTECT, MADVISE = 63, 64, 65, 66, 215, 216, 226, 233
ENOMEM, EFAULT, EINVAL, EBADF, ENOSYS = -12, -14, -22, -9, -38
TERABYTE = 1 << 40


def each_tier(source):
    return agreed(source)[0]


def at_last(address, body):
    """Runs the body until it is compiled, with x1 on the stack and x2 at a `ret`; and then with both at the address."""
    return f"""
        sub x1, sp, #4096; adr x2, leaf; mov x9, #20; ldr x10, ={address}
        loop: subs x9, x9, #1; csel x1, x10, x1, eq; csel x2, x10, x2, eq; {body}; cbnz x9, loop
        brk #0
        leaf: ret
        .data; data: .quad 0
    """


# Ends that wrap, the guest's last page, a mapped address with high bits, and our own tables, just under the guest's 0.
@pytest.mark.parametrize("address", [0, -1, -8, -4096, -(8 << 20), 2**32 - 4, 2**32 + 0x400000, 2**55 + 0x400000])
@pytest.mark.parametrize("tag", [0, 0x80 << 56])
@pytest.mark.parametrize("access", ["ldr x3, [x1]; ldr x4, [x1, #16]", "stp q0, q1, [x1]; stur x0, [x1, #-8]"])
def test_a_wild_access(address, tag, access):
    assert "bad address" in each_tier(at_last(address ^ tag, access))


@pytest.mark.parametrize(
    ("address", "phrase"),
    [("data", "not executable"), (0, "not mapped"), (4, "not mapped"), (-4, "not mapped"), ("leaf + 2", "alignment")],
)
def test_a_wild_jump(address, phrase):
    assert phrase in each_tier(at_last(address, "blr x2"))


@pytest.mark.parametrize("source", ["f: sub sp, sp, #4096; stp x29, x30, [sp]; bl f", "f: str q0, [sp, #-256]!; b f"])
def test_a_stack_overrun(source):
    assert "stack has overflowed" in each_tier(source)


def test_asking_for_a_terabyte(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"input")))
    guest = machine()
    page, start = call(guest, MMAP, 0, PAGE, 3, 0x22), call(guest, BRK, 0)
    spans = np.array([page, TERABYTE], np.uint64)
    assert call(guest, BRK, TERABYTE) == start
    for number, *arguments, expected in [
        (MMAP, 0, TERABYTE, 3, 0x22, ENOMEM),
        (MMAP, page, TERABYTE, 3, 0x32, ENOMEM),
        (MREMAP, page, PAGE, TERABYTE, 1, ENOMEM),
        (MREMAP, page, TERABYTE, PAGE, 1, EFAULT),
        (MPROTECT, page, TERABYTE, 7, ENOMEM),
        (MADVISE, page, TERABYTE, 4, ENOMEM),
        (READ_CALL, 0, page, TERABYTE, EFAULT),
        (WRITE_CALL, 1, page, TERABYTE, EFAULT),
        (GETRANDOM, page, TERABYTE, EFAULT),
        (READV, 0, spans, 1, EFAULT),
        (WRITEV, 1, spans, 1, EFAULT),
        (WRITEV, 1, spans, TERABYTE, EINVAL),
    ]:
        assert call(guest, number, *arguments) == expected, number


def test_only_the_runtime_reaches_its_private_calls():
    guest = machine()
    assert {call(guest, number) for number in range(0x7000, 0x7020)} == {ENOSYS}
    beside = optab.assemble("f: mov x8, #0x7000; svc #0; ret; bl printf")
    assert optab.Machine(beside, core=None).call("f", returns=np.int64).value == ENOSYS


@pytest.mark.parametrize("operation", ["dc cvac", "dc cvau", "dc civac", "dc cvap", "dc cvadp", "ic ivau"])
def test_a_cache_operation_needs_a_readable_address(operation):
    guest = optab.Machine(
        optab.assemble(f"f: adr x1, f; {operation}, x1; {operation}, x0; ret\ng: {operation}, xzr"), None
    )
    guest.call("f", np.zeros(1))
    for function in "fg":
        with pytest.raises(optab.Error, match="at 0x0, which is not mapped"):
            guest.call(function, 0)


def test_wild_arguments_to_any_call_give_a_result_or_a_fault(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"12 words\n" * 99)))
    random, endings = Random(0), set()
    image = optab.assemble('svc #0; nop; .data; text: .asciz "%d %s %*d %n %9$f"').image
    image = replace(image, lines={image.text_address: SourceLine(RUNTIME_FILE, 1, "")})  # It may make private calls.
    for number in [*Process(image, None).linux._calls, *_POLLING, *range(0x7000, 0x7014)]:
        process = Process(image, None)
        wild = [0, 0, 1, 1, 2, 3, 10, 0x32, 1000, PAGE, 2**31, 2**32 - PAGE, TERABYTE, 2**63, -1, -PAGE]
        wild += [image.symbols["text"], image.text_address, process.stack_bottom, process.stack_top - 4] * 2
        for _ in range(60):
            process.restart()
            process.cpu.pc, process.cpu[8] = image.text_address, number
            for register in (*range(6), 31):
                process.cpu[register] = random.choice(wild)
            try:
                process.run(10)
                endings.add("went on")
            except Fault as fault:
                endings.add(fault.status)
            assert 0 <= process.memory.used <= process.memory.limit
    assert {"went on", 139} <= endings


def test_a_long_write_is_not_copied_whole(monkeypatch):
    guest, size = machine(), 64 << 20
    start = call(guest, MMAP, 0, size, 3, 0x22)
    with open(os.devnull, "w") as sink:
        monkeypatch.setattr(sys, "stdout", sink)
        tracemalloc.start()
        written = call(guest, WRITE_CALL, 1, start, size)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    assert (written, peak < size // 8) == (size, True)


def test_streams_that_python_has_closed_are_closed_to_the_guest(monkeypatch):
    closed, guest, buffer = io.StringIO(), machine(), np.zeros(8, np.uint8)
    closed.close()
    for name in ("stdin", "stdout", "stderr"):
        monkeypatch.setattr(sys, name, closed)
    assert [call(guest, READ_CALL, 0, buffer, 8), call(guest, WRITE_CALL, 1, buffer, 8)] == [EBADF, EBADF]
    assert call(guest, 4000) == -38


def test_warnings_of_unknown_calls_end(capsys):
    guest = machine()
    assert {call(guest, number) for number in range(1000, 1300)} == {-38}
    assert capsys.readouterr().err.count("warning") == 100


@pytest.mark.skipif(sys.platform != "linux", reason="counts Linux's mappings")
def test_holes_in_guest_memory_do_not_use_up_the_hosts_mappings():
    memory, start, maps = Memory(), 1 << 30, Path("/proc/self/maps")
    memory.map(start, 64 << 20, READ | WRITE)
    before = maps.read_text().count("\n")
    for hole in range(2000):
        memory.unmap(start + 2 * PAGE * hole, PAGE)
    assert maps.read_text().count("\n") - before < 100


@pytest.mark.parametrize("core", [None, "cortex-a53"])
@pytest.mark.parametrize(
    ("limit", "most"), [("thresholds.Thresholds.most_words", 6), ("thresholds.Thresholds.pages", 1)]
)
def test_forgetting_code_and_compiling_it_in_batches_change_nothing(core, limit, most, monkeypatch):
    loop = "mov x1, #2{}; 1: add x0, x0, x1; str x0, [sp, #-16]; subs x1, x1, #1; b.ne 1b; b 2f; .balign 2048; 2:"
    image = optab.assemble(
        f"mov x2, #2; again: {''.join(map(loop.format, range(6)))} subs x2, x2, #1; b.ne again; ret"
    ).image
    expected, forgotten, forget = outcome(image, INTERPRETER, core), [], Memory.forget_code
    monkeypatch.setattr(f"simulator.execution.{limit}", most)
    monkeypatch.setattr(regions, "_LARGEST_BATCH", 1)
    monkeypatch.setattr(Memory, "forget_code", lambda memory: forgotten.append(forget(memory)))
    assert outcome(image, INTERPRETER if "words" in limit else REGIONS, core) == expected
    assert forgotten


def test_a_machines_memory_goes_with_it():
    guest = optab.Machine(optab.assemble("f: ret"))
    guest.call("f", np.zeros(8))
    memory = weakref.ref(guest._process.memory)
    gc.disable()
    try:
        del guest
        assert memory() is None
    finally:
        gc.enable()
