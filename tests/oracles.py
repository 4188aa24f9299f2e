"""The outside programs that judge us. A test that needs a missing one skips and says why."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from benchmarks.debian import unpacked
from isa.features import FEATURES, architecture, extensions, version

ARCH = "+".join([architecture(version(FEATURES)), *extensions(FEATURES)])


def tool(name):
    return shutil.which(name) or pytest.skip(f"{name} is not installed")


def needs(name):
    """A mark that skips before the test has done any work for the tool to judge."""
    return pytest.mark.skipif(not shutil.which(name), reason=f"{name} is not installed")


def shared_data(relative):
    root = os.environ.get("OPTAB_DATA") or pytest.skip("OPTAB_DATA does not name the reference data folder")
    return Path(root) / relative


def from_debian(*packages, **options):
    """The root of arm64 packages that .ci/run has fetched."""
    work = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "optab-ci", "debian")
    if not list(work.glob(f"*/{'+'.join(packages)}")):
        pytest.skip(f"Debian's arm64 {' and '.join(packages)} must be fetched first; see .ci/run")
    return unpacked(work, *packages, **options)


def run(name, *arguments, **options):
    """The tool's standard output, as bytes."""
    done = subprocess.run([tool(name), *map(str, arguments)], capture_output=True, **options)
    assert done.returncode == 0, done.stderr.decode(errors="replace")[:4000]
    return done.stdout


def gnu_link(source, folder):
    """The path of the static executable that GNU as and ld make of `source`."""
    folder = Path(folder)
    run("aarch64-linux-gnu-as", f"-march={ARCH}", "-o", folder / "gnu.o", input=source.encode())
    run("aarch64-linux-gnu-ld", "-static", "-o", folder / "gnu", folder / "gnu.o")
    return folder / "gnu"


def gnu_text(source):
    """The text section that GNU as makes of `source`, not relocated."""
    with tempfile.TemporaryDirectory() as folder:
        run("aarch64-linux-gnu-as", f"-march={ARCH}", "-o", "gnu.o", input=source.encode(), cwd=folder)
        run("aarch64-linux-gnu-objcopy", "-O", "binary", "-j", ".text", "gnu.o", "text", cwd=folder)
        return Path(folder, "text").read_bytes()


def new_qemu(executable, vector_bits=128):
    """The command that runs a program on QEMU 10, which has every instruction of the table and gets SVE right."""
    return [tool("qemu-execve-aarch64"), "-cpu", f"max,sve-default-vector-length={vector_bits // 8}", str(executable)]


def qemu(executable, *arguments, stdin=b""):
    """The program's standard output, and its status as a shell gives it."""
    command = ["sh", "-c", 'ulimit -c 0; exec "$@"', "sh", tool("qemu-aarch64"), executable, *arguments]
    done = subprocess.run(command, input=stdin, capture_output=True)
    return done.stdout, done.returncode if done.returncode >= 0 else 128 - done.returncode
