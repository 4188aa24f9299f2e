"""Wherever control passes between tiers, between pages or back to Python, the run ends as the interpreter's does."""

import itertools
import os
import sys
import threading
from pathlib import Path
from unittest.mock import Mock, patch

import pytest

import optab
from simulator.execution import engine
from simulator.execution.jit.background import Job
from simulator.execution.jit.installed import InstalledRegions
from simulator.execution.stencils import library
from simulator.execution.stencils.library import Library
from simulator.execution.stencils.pages import Pages
from simulator.execution.thresholds import Thresholds
from simulator.native import disk_cache, loader
from simulator.native.catalog import Catalog
from simulator.native.structs import Array
from simulator.process.process import Process
from simulator.timing import op_templates
from simulator.timing.cores import load_core
from tests.simulator.test_shortcuts import agreed, outcome
from tests.simulator.tiers import INTERPRETER, REGIONS, STENCILS, THREADED, on_host_for, set_tier

CALLS = """
    mov x19, #3000
    loop: mov x0, x19; bl leaf; add x20, x20, x0; tst x19, #63; b.eq rare
    back: subs x19, x19, #1; b.ne loop; b done
    rare: cmp x20, x19; adr x1, far; blr x1; b back
    leaf: str x0, [sp, #-16]!; ldr x1, [sp], #16; add x0, x0, x1, lsl #2; ret
    .balign 4096; far: cinc x21, x21, hi; ret
    done:
"""


def started(source, tier, core=None):
    process = Process(optab.assemble(source).image, core and load_core(core))
    set_tier(process.cpu.thresholds, tier)
    process.start()
    return process


@pytest.mark.parametrize("core", [None, "cortex-a53"])
@pytest.mark.parametrize("last", ["nop", "b.eq 2f", "b.ne 2f", "b 2f", "bl 2f", "str x0, [sp, #-16]", "cbz x1, 1b"])
def test_a_loop_over_the_end_of_a_page(last, core):
    agreed(f"mov x1, #900; b 1f; .balign 4096; .space 4084; 1: add x0, x0, x1; tst x1, #1; {last}\n" + _TAIL, core)


_TAIL = "add x2, x2, #1; 2: subs x1, x1, #1; b.gt 1b"


@pytest.mark.parametrize("core", [None, "neoverse-n1"])
def test_straight_code_longer_than_a_budget(core, monkeypatch):
    monkeypatch.setattr(engine, "_traced_budget", lambda vector_bits: 100)
    agreed("mov x1, #2; 1: .rept 1500; add x0, x0, #3; str x0, [sp, #-16]; .endr; subs x1, x1, #1; b.ne 1b", core)


@pytest.mark.parametrize("limit", [1200, 2047, 2048, 2049, 5003, 20_000])
def test_the_limit_is_exact(limit):
    ending, instructions, *_ = agreed(CALLS, "cortex-a53", limit=limit)
    assert "stopped at the limit" in ending and instructions == limit


@pytest.mark.parametrize("trips", [30, 31, 32, 127, 128, 5000])
@pytest.mark.parametrize("spin", ["b .", "cbz x1, .", "2: ldr x2, [sp, #-16]; cbz x2, 2b"])
def test_a_stuck_run_ends_at_one_count(trips, spin):
    ending, *_ = agreed(f"mov x1, #{trips}; 1: subs x1, x1, #1; b.ne 1b; {'nop;' * (trips % 3 * 700)} {spin}")
    assert "changes nothing" in ending


def test_a_branch_to_itself_is_stopped_the_first_time():
    assert agreed("mov x1, #5000; 1: subs x1, x1, #1; b.ne 1b; b .")[1] == 10_002
    assert agreed("mov x1, #5000; 1: subs x1, x1, #1; b.ne 1b; b .", limit=50_000)[1] == 50_000


def test_a_loop_over_more_pages_than_there_is_room_for_ends_up_native(monkeypatch):
    monkeypatch.setattr(Thresholds, "pages", 2)
    process = started(f"mov x1, #500; 1: {'b 2f; .balign 4096; 2:' * 20} subs x1, x1, #1; b.ne 1b", STENCILS)
    with patch.object(Pages, "translate", autospec=True, side_effect=Pages.translate) as translate:
        process.run()
    assert translate.call_count < 100 and process.cpu.interpreted < 100


@pytest.mark.parametrize(
    ("owner", "name", "tier"),
    [
        (Pages, "_protect", STENCILS),
        (Catalog, "file", THREADED),
        (Library, "_link", THREADED),
        (Array, "append", STENCILS),
        (Catalog, "file", INTERPRETER),
        (InstalledRegions, "forget", REGIONS),
    ],
)
def test_a_call_after_ctrl_c_gives_the_right_answer(owner, name, tier, monkeypatch, tmp_path):
    """The interrupt comes just after the third time that some step of making code or ops has been taken."""

    def counts(machine):
        result = machine.call("f")
        return result.registers, result.instructions

    def interrupting(*arguments, **options):
        done = usual(*arguments, **options)
        if next(times) == 2:
            raise KeyboardInterrupt
        return done

    program = optab.assemble(f"f: mov x29, x30; {'add x9, x9, #1;' * 40} {CALLS} ret x29")
    expected, times = counts(optab.Machine(program, "cortex-a53")), itertools.count()
    disk_cache.flush()
    monkeypatch.setenv("OPTAB_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(library, "_libraries", {})
    monkeypatch.setattr(op_templates, "_opened", {})
    machine = optab.Machine(program, "cortex-a53")
    cpu = machine._process.cpu
    set_tier(cpu.thresholds, tier)
    usual = getattr(owner, name)
    with on_host_for(tier):
        if tier != INTERPRETER:
            cpu.engine()
        with patch.object(owner, name, interrupting), pytest.raises(KeyboardInterrupt):
            for step in range(4):
                cpu.set_breakpoints({4 + 4 * step})  # Which drops the native code.
                counts(machine)
        assert counts(machine) == expected
        assert sum(each.executed for each in cpu.timing.accounts().values()) == expected[1]
        disk_cache.flush()
        library._libraries.clear()
        assert counts(optab.Machine(program, "cortex-a53")) == expected


def test_regions_are_compiled_where_no_thread_can_be_started(monkeypatch):
    expected = agreed(CALLS, "cortex-a53")
    monkeypatch.setattr(threading.Thread, "start", Mock(side_effect=RuntimeError("can't start new thread")))
    process = started(CALLS, REGIONS, "cortex-a53")
    process.cpu.thresholds.background = True
    process.run()
    assert (process.cpu.instructions, process.registers(), process.cpu.timing.accounts()) == expected[1:]


def test_flags_and_counts_pass_between_regions_and_stencils():
    agreed(CALLS, "neoverse-n1")


def test_a_jump_into_the_middle_of_a_block():
    block = "add x0, x0, x1;" * 4
    agreed(f"mov x1, #2000; 1: and x2, x1, #3; adr x3, 2f; add x3, x3, x2, lsl #2; br x3; 2: {block} {_TAIL}")


def test_code_that_rewrites_itself_now_and_then():
    source = """
        mov x1, #4096; mov x2, #7; mov x3, #0x22; mov x8, #222; svc #0
        mov x19, x0; ldr w20, model; ldr w4, model + 4; str w4, [x19, #4]; mov x21, #6
        again: str w20, [x19]; add w20, w20, #1 << 10; mov x22, #900
        1: blr x19; str x22, [x19, #64]; subs x22, x22, #1; b.ne 1b
        subs x21, x21, #1; b.ne again; b done
        model: add x9, x9, #1; ret
        done:
    """
    assert agreed(source, "cortex-a53")[2]["x9"] == 900 * sum(range(1, 7))


def test_a_feature_that_the_core_lacks_is_refused_though_it_has_a_stencil():
    source = "mov x1, #900; 1: subs x1, x1, #1; b.ne 1b; sdot v0.4s, v1.16b, v2.16b"
    assert agreed(source)[0] == 0
    assert "lacks the dotprod feature" in agreed(source, "cortex-a53")[0]


def test_fpcr_changes_in_a_hot_loop():
    body = "and x2, x1, #7; lsl x2, x2, #22; msr fpcr, x2; scvtf d1, x1; fdiv d2, d0, d1; fadd d3, d3, d2; mrs x3, fpsr"
    agreed(f"fmov d0, #1.0; mov x1, #300; 1: {body}; eor x4, x4, x3; subs x1, x1, #1; b.ne 1b", "cortex-a53")


def test_reading_fpsr_stays_in_native_code():
    process = started("mov x1, #9000; 1: mrs x2, fpsr; msr fpsr, x2; mrs x3, fpcr; subs x1, x1, #1; b.ne 1b", STENCILS)
    process.run()
    assert process.cpu.interpreted < 10


@pytest.mark.parametrize("arrives_at", [0, 7000, 20_000])
def test_nothing_depends_on_when_regions_arrive(arrives_at):
    image = optab.assemble(CALLS).image
    process, released, compile = started(CALLS, REGIONS, "cortex-a53"), threading.Event(), Job.run
    process.cpu.thresholds.background = True
    engine_of = process.cpu.engine()

    def release_once_due():
        if process.cpu.instructions >= arrives_at and engine_of._job:
            released.set()
            engine_of._job.join()
        return False

    with patch.object(Job, "run", lambda job: released.wait(60) and compile(job)):
        process.advance(lambda: process.cpu.run(pauses=release_once_due))
    assert engine_of._regions.entries
    expected = outcome(image, INTERPRETER, "cortex-a53")
    assert (process.cpu.instructions, process.registers(), process.cpu.timing.accounts()) == expected[1:]


def test_an_error_in_the_compiling_thread_is_not_lost():
    process = started(CALLS, REGIONS)
    with patch.object(Job, "_objects", side_effect=optab.Error("no room")), pytest.raises(optab.Error, match="no room"):
        process.run()


def test_a_full_library_gives_way_to_a_new_one(monkeypatch):
    monkeypatch.setattr(library, "_libraries", {})
    monkeypatch.setattr(library.disk_cache, "load", lambda key: None)
    process = started(CALLS, STENCILS)
    first = process.cpu.engine().library
    monkeypatch.setattr(library.Library, "is_full", property(lambda self: self is first and self.generation > 4))
    process.run()
    assert process.cpu.engine().library is not first
    assert process.registers() == agreed(CALLS)[2]


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's list of mappings")
def test_host_memory_is_never_writable_and_executable_at_once():
    def both():
        return {line for line in Path("/proc/self/maps").read_text().splitlines() if line.split()[1][1:3] == "wx"}

    def protect(*arguments, **options):
        done = usual(*arguments, **options)
        assert both() <= before
        return done

    before, usual = both(), loader.protect  # Unicorn has such memory.
    with patch.object(loader, "protect", protect):
        process = started(CALLS, REGIONS)
        process.run()
    assert both() <= before and process.cpu.engine()._regions.entries


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_process_that_forks_while_compiling_can_compile_in_the_child():
    process = started(CALLS.replace("3000", "3001"), REGIONS)
    process.cpu.thresholds.background = True
    process.advance(lambda: process.cpu.run(pauses=lambda: bool(process.cpu.engine()._job)))
    if (child := os.fork()) == 0:
        try:
            process.cpu.thresholds.background = False
            os._exit(process.run() + (not process.cpu.engine()._regions.entries))
        finally:
            os._exit(2)
    assert os.waitpid(child, 0)[1] == 0
