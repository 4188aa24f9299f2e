"""What is our own choice in the guest's Linux. tests/test_programs.py compares the rest with QEMU."""

import numpy as np
import pytest
from click.testing import CliRunner

import optab
from isa.features import FEATURES, hwcaps
from optab.cli import main
from simulator.process.process import Process
from simulator.timing.cores import load_core

PROGRAM = "call: mov x8, x6; svc #0; ret"
BRK, MMAP, OPENAT, CLOCK_GETTIME, GETRANDOM = 214, 222, 56, 113, 278


def call(machine, number, *arguments):
    return machine.call("call", *arguments, *[0] * (6 - len(arguments)), number, returns=int).value


def machine(**options):
    return optab.Machine(optab.assemble(PROGRAM), None, **options)


def auxiliary_vector(core):
    process = Process(optab.assemble(PROGRAM).image, core and load_core(core))
    process.start()
    start = process.registers()["sp"] + 24  # Past argc and the two null pointers.
    pairs = np.frombuffer(process.memory.read(start, (process.stack_top - start) & -16), "<u8").reshape(-1, 2).tolist()
    entries = dict(pairs[: pairs.index([0, 0])])
    return entries[16], process.memory.read(entries[25], 16)


def test_hwcap_follows_the_core_and_the_random_bytes_do_not():
    (small, first), (large, second) = auxiliary_vector("cortex-a53"), auxiliary_vector("neoverse-n1")
    assert (small, large) == (0x8FB, 0x1011_9FFB)
    assert auxiliary_vector(None)[0] == auxiliary_vector("simple")[0] == hwcaps(FEATURES)[0]
    assert first == second != bytes(16)


def test_random_bytes_differ_between_calls_but_not_between_runs():
    def draws():
        guest, buffer = machine(), np.zeros(16, np.uint8)
        return [(call(guest, GETRANDOM, buffer, 16), buffer.tobytes()) for _ in range(2)]

    first = draws()
    assert first == draws()
    assert first[0] != first[1]


@pytest.mark.parametrize("core", [None, "cortex-a53"])
def test_the_clock_counts_cycles(core):
    source = f"f: mov x2, #500; 1: udiv x3, x2, x2; subs x2, x2, #1; b.ne 1b; mov x8, #{CLOCK_GETTIME}; svc #0; ret"
    time = np.zeros(2, np.int64)
    result = optab.Machine(optab.assemble(source), core).call("f", 1, time)
    assert time[0] == 0
    assert 0 <= (result.cycles or result.instructions) - time[1] < 30


def test_memory_past_the_limit_is_refused_to_the_guest():
    guest = machine(max_memory=32 << 20)
    assert [call(guest, MMAP, 0, size, 3, 0x22) > 0 for size in (16 << 20, 16 << 20, 1 << 40)] == [True, False, False]
    start = call(guest, BRK, 0)
    assert [call(guest, BRK, start + size) - start for size in (16 << 20, 1 << 62, 100)] == [0, 0, 100]


def test_an_array_is_never_laid_over_the_guests_own_mapping():
    guest, hint = machine(), 1 << 30
    assert call(guest, MMAP, hint, 16 << 20, 3, 0x22) == hint
    with pytest.raises(optab.Error, match="has mapped the addresses"):
        call(guest, GETRANDOM, np.zeros(8, np.uint8), 8)


def test_a_guest_opens_no_host_file(tmp_path):
    path = tmp_path / "file"
    path.write_text("text")
    assert call(machine(), OPENAT, -100, np.frombuffer(bytes(path) + b"\0", np.uint8)) == -13


def test_an_unknown_call_warns_once(capsys):
    guest = machine()
    assert [call(guest, 4000), call(guest, 4000)] == [-38, -38]
    assert capsys.readouterr().err.count("system call 4000") == 1


def test_a_called_function_has_its_thread_local_data():
    source = """
        f: mrs x0, tpidr_el0; ldr x0, [x0, :tprel_lo12:mine]; ret
        .section .tdata, "awT"; .balign 8; mine: .quad 77
    """
    assert optab.Machine(optab.assemble(source)).call("f", returns=int).value == 77


@pytest.mark.parametrize("name", ["missing/out.json", "."])
def test_a_bad_json_path_is_refused_before_the_run(name, tmp_path):
    done = CliRunner().invoke(main, ["run", "-", "--json", str(tmp_path / name)], input="brk #0")
    assert done.exit_code == 2
    assert "cannot write it" in done.stderr
    assert "breakpoint" not in done.stderr


def test_run_takes_include_folders_and_definitions(tmp_path):
    (tmp_path / "part.s").write_text("main: mov x0, #STATUS; ret\n")
    done = CliRunner().invoke(main, ["run", "-", "-I", str(tmp_path), "-D", "STATUS=9"], input='.include "part.s"')
    assert done.exit_code == 9
