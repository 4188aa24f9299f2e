"""C programs for Armv9, with SVE2 and signed return addresses, must print what they print under QEMU 10."""

import subprocess

import pytest

from tests.oracles import new_qemu
from tests.strategies import thorough
from tests.test_programs import COMPILERS, FOLDER, PROGRAMS, QUICK, SUPPORT, assembly, build, link, simulate

__all__ = ["assembly"]

ARMV9 = ("-march=armv9-a+sve2+i8mm+bf16", "-mbranch-protection=standard")
WITH_INTRINSICS = sorted(f"sve/{path.stem}" for path in (FOLDER / "sve").glob("*.c"))
LENGTHS = (128,) if QUICK else (128, 512)


def assert_all_print_what_qemu_prints(binary, *others, lengths=LENGTHS):
    """Each of the others is a list of files that make the same program."""
    for bits in lengths:
        theirs = subprocess.run(new_qemu(binary, bits), capture_output=True)
        for files in ([binary], *others):
            assert simulate(*files, "--vector-bits", bits) == (theirs.stdout, theirs.returncode)


@pytest.mark.parametrize("compiler", ["gcc"] if QUICK else COMPILERS)
@pytest.mark.parametrize("program", ["sve/calls"] if QUICK else PROGRAMS + WITH_INTRINSICS)
def test_a_program_runs_as_source_and_as_a_glibc_binary(program, compiler, assembly, tmp_path):
    source = assembly(compiler, program, "-O3", *ARMV9)
    binary = link(
        compiler, tmp_path / "binary", "-static", *ARMV9, source, assembly(compiler, "support", "-O1", *ARMV9)
    )
    assert_all_print_what_qemu_prints(binary, [source, assembly(compiler, "support", *SUPPORT, *ARMV9)])


@thorough
@pytest.mark.parametrize("compiler", COMPILERS)
def test_faults_signals_and_threads_keep_the_scalable_registers(compiler, assembly, tmp_path):
    """From 1024 bits, they pass the room that a signal's frame reserves."""
    build(assembly(compiler, "kernel/scalable", "-O2", *ARMV9), "-f", "obj", "-o", tmp_path / "ours.o")
    binary = link(compiler, tmp_path / "binary", "-static", tmp_path / "ours.o")
    assert_all_print_what_qemu_prints(binary, lengths=LENGTHS if compiler == "clang" else (256, 2048))
