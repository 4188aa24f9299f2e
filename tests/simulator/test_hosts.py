"""Hosts other than this one: our code is compiled for them, and the paths that they would take are run here."""

import ctypes
import mmap
import sys
from random import Random
from types import SimpleNamespace

import llvmlite.binding as llvm
import pytest
import unicorn
from unicorn import arm64_const as arm

import optab
from assembler.elf.reader import read_elf
from common.image import PAGE, round_up
from simulator.execution import arena, engine
from simulator.execution.memory import READ, WRITE, Memory
from simulator.execution.stencils import library, pages
from simulator.native import host, loader
from simulator.native.backend import Backend, Target, this_host
from simulator.native.machine_words import address_of
from simulator.timing.cores import load_core
from tests.oracles import run
from tests.simulator.engines import Optab
from tests.simulator.qemu_steps import Qemu
from tests.simulator.random_programs import program
from tests.simulator.test_random_programs import run_here
from tests.simulator.test_semantics import QEMU_ROWS, UNICORN_ROWS, draw_cases, judge
from tests.simulator.tiers import INTERPRETER, REGIONS, THREADED
from tests.strategies import QUICK, SCALE, thorough

ARM_LINUX = Target("aarch64-unknown-linux-gnu", "generic", "")
OLDEST_X86 = Target("x86_64-unknown-linux-gnu", "x86-64", "")
AVX2 = Target("x86_64-unknown-linux-gnu", "haswell", "+avx2,+fma,+f16c,+sse4.1,+ssse3")
APPLE = Target("arm64-apple-darwin23.0.0", "apple-m1", "")
WINDOWS = Target("x86_64-pc-windows-msvc", "haswell", "+fma,+f16c,+sse4.1,+ssse3")
ROWS = UNICORN_ROWS[::32] if SCALE == 1 else UNICORN_ROWS
NEWER_ROWS = QEMU_ROWS[::32] if SCALE == 1 else QEMU_ROWS


class OtherHost(host.Host):
    patches = False

    def __init__(self, target):
        llvm.initialize_all_targets()
        llvm.initialize_all_asmprinters()
        self.backend = Backend(target)
        self.name = self.backend.name


class ArmHost(OtherHost):
    """Unicorn stands in for the processor, with the arena and the pages' code mapped at their addresses here."""

    STACK, STACK_SIZE, RETURN, LIBRARIES = 1 << 20, 1 << 20, PAGE, 1 << 24

    def __init__(self, folder):
        super().__init__(ARM_LINUX)
        self.folder, self.next = folder, self.LIBRARIES
        self.cpu = unicorn.Uc(unicorn.UC_ARCH_ARM64, unicorn.UC_MODE_ARM)
        self.cpu.mem_map(0, self.STACK + self.STACK_SIZE)
        self.mappings = {}  # They are kept, so that no address is used twice.

    def link(self, code, symbols):
        (self.folder / "a.o").write_bytes(code)
        run("aarch64-linux-gnu-ld", "-N", f"-Ttext={self.next:#x}", "-e", "0", "a.o", cwd=self.folder)
        image = read_elf((self.folder / "a.out").read_bytes(), "a.out")
        (segment,) = image.segments
        self.cpu.mem_map(segment.address, round_up(segment.size))
        self.cpu.mem_write(segment.address, segment.data)
        self.next += round_up(segment.size, 1 << 16)
        return image.symbols

    def shared(self, reserve):
        def reserve_shared(size):
            mapping = reserve(size)
            self.mappings[address_of(mapping)] = mapping
            self.cpu.mem_map_ptr(address_of(mapping), size, READ | WRITE, ctypes.c_void_p(address_of(mapping)))
            return mapping

        return reserve_shared

    def function(self, address):
        def call(base, tables):
            names = arm.UC_ARM64_REG_X0, arm.UC_ARM64_REG_X1, arm.UC_ARM64_REG_LR
            for name, value in zip(names, (base, tables, self.RETURN), strict=True):
                self.cpu.reg_write(name, value)
            self.cpu.reg_write(arm.UC_ARM64_REG_SP, self.STACK + self.STACK_SIZE)
            self.cpu.emu_start(address, self.RETURN)

        return call


def use_host(other, monkeypatch):
    monkeypatch.setattr(library, "host", lambda: other)
    monkeypatch.setattr(library, "_libraries", {})


@pytest.fixture(params=["arm", "oldest x86"])
def other_host(request, monkeypatch, tmp_path):
    if request.param == "arm":
        other = ArmHost(tmp_path)
        monkeypatch.setattr(engine, "_DISPATCHER_TYPE", other.function)
        for module in (arena, pages):
            monkeypatch.setattr(module, "reserve", other.shared(module.reserve))
    elif request.param == "avx2" and "+avx2" in this_host().features:
        other = OtherHost(AVX2)
    else:  # Or, where this is no x86, its own kind with no optional feature.
        triple = this_host().triple
        other = OtherHost(Target(triple, "x86-64" if triple.startswith("x86") else "generic", ""))
        monkeypatch.setattr(loader, "load", lambda code: None)
    use_host(other, monkeypatch)
    monkeypatch.setenv("OPTAB_CACHE", str(tmp_path / "cache"))


def test_instructions_give_the_same_results_on_another_host(other_host):
    verdicts = judge(ROWS, tiers=(THREADED, REGIONS)).values()
    for verdict in verdicts:
        verdict.check()
    assert sum(len(verdict.native) == 2 for verdict in verdicts) > len(ROWS) // 2


@thorough
@pytest.mark.parametrize(
    ("other_host", "bits"), [("arm", 256), ("oldest x86", 128), ("avx2", 512)], indirect=["other_host"]
)
def test_scalable_vectors_give_the_same_results_on_a_host_with_shorter_ones(other_host, bits):
    verdicts = judge(NEWER_ROWS, tiers=(THREADED, REGIONS), oracle=Qemu, vector_bits=bits).values()
    for verdict in verdicts:
        verdict.check()
    assert sum(len(verdict.native) == 2 for verdict in verdicts) > len(NEWER_ROWS) // 2


@pytest.mark.parametrize("seed", range(2 * SCALE))
def test_a_program_gives_the_same_results_and_cycles_on_another_host(other_host, seed):
    core = load_core("neoverse-n1")
    image = optab.assemble(program(Random(seed), core)).image
    (interpreted, _), (compiled, _) = run_here(image, core, INTERPRETER), run_here(image, core, REGIONS, hot=16)
    assert compiled.cpu.interpreted < compiled.cpu.instructions
    assert compiled.registers() == interpreted.registers()
    assert compiled.cpu.timing.accounts() == interpreted.cpu.timing.accounts()


@pytest.mark.parametrize("target", [APPLE, WINDOWS, OLDEST_X86], ids=lambda target: target.triple)
def test_compiled_code_needs_no_library(target, monkeypatch, tmp_path):
    other, listings = OtherHost(target), []

    def list_symbols(code, symbols):
        (tmp_path / "a.o").write_bytes(code)
        listings.append(run("llvm-nm-19", tmp_path / "a.o").decode())
        return dict.fromkeys(symbols, PAGE)

    monkeypatch.setattr(other, "link", list_symbols)
    use_host(other, monkeypatch)
    monkeypatch.setenv("OPTAB_CACHE", str(tmp_path / "cache"))
    Optab(draw_cases(ROWS)[0]).compile(REGIONS)
    if not QUICK:
        Optab(draw_cases(NEWER_ROWS, vector_bits=256)[0], 256).compile(REGIONS)
    assert all(any(name in listing for listing in listings) for name in ("dispatch", "word_", "region_"))
    assert [line for listing in listings for line in listing.splitlines() if " U " in line] == []


@pytest.mark.parametrize(("platform", "page"), [("linux", 16 << 10), ("linux", 64 << 10), ("darwin", 16 << 10)])
@pytest.mark.parametrize("pages", [1, 5, 37])
def test_unmapping_clears_just_those_pages_whatever_the_hosts_are(platform, page, pages, monkeypatch):
    monkeypatch.setattr(arena, "sys", SimpleNamespace(platform=platform, maxsize=sys.maxsize))
    monkeypatch.setattr(mmap, "PAGESIZE", page)
    memory, start = Memory(), 1 << 30
    memory.map(start, 64 * PAGE, READ | WRITE)
    memory.write(start, b"\1" * 64 * PAGE)
    memory.unmap(start + 3 * PAGE, pages * PAGE)
    memory.map(start, 64 * PAGE, READ)
    assert memory.read(start, 64 * PAGE) == b"\1" * 3 * PAGE + bytes(pages * PAGE) + b"\1" * (61 - pages) * PAGE
