"""What the kernels' benchmarks share: plain C loops built by gcc and clang, and the cycles of a warm call."""

import argparse
import shutil
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

import optab

Array = NDArray[Any]

GCC, CLANG = "aarch64-linux-gnu-gcc", "clang-19"
COMPILERS = {"gcc": [GCC], "clang": [CLANG, "--target=aarch64-linux-gnu"]}
# gcc 12 knows the V2 by its code name. It has no M1, for which the widest core without SVE stands.
GCC_NAMES = {"neoverse-v2": "demeter", "apple-m1": "cortex-x1"}


def require_tools(parser: argparse.ArgumentParser, *others: str) -> None:
    if missing := [tool for tool in (GCC, CLANG, *others) if not shutil.which(tool)]:
        parser.error(f"not installed: {', '.join(missing)} (Debian: gcc-aarch64-linux-gnu, clang-19, llvm-19)")


def build(compiler: str, flags: Sequence[str], core: str, source: str, modifiers: str = "") -> optab.Program:
    """`modifiers` follow the core's name, as in `+nosve`."""
    name = GCC_NAMES.get(core, core) if compiler == "gcc" else core
    with tempfile.TemporaryDirectory() as folder:
        code, executable = Path(folder, "loops.o"), Path(folder, "loops")
        compile_ = [*COMPILERS[compiler], "-O3", *flags, f"-mcpu={name}{modifiers}", "-c", "-xc", "-", "-o", str(code)]
        subprocess.run(compile_, input=source, text=True, check=True)
        subprocess.run([GCC, "-static", "-nostdlib", "-Wl,-e,0", code, "-lgcc", "-o", executable], check=True)
        return optab.load(executable)


def warm_cycles(program: optab.Program, core: str, name: str, *arguments: Array | int) -> int:
    """Of the second of two calls."""
    machine = optab.Machine(program, core=core)
    machine.call(name, *arguments)
    cycles = machine.call(name, *arguments).cycles
    assert cycles is not None
    return cycles
