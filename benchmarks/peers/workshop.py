"""Builds the programs, and measures whole processes."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[2]
PROGRAMS = ROOT / "benchmarks" / "programs"
OPTAB = (sys.executable, "-m", "optab")
QEMU, MCA = "qemu-aarch64", "llvm-mca-19"
GCC, AS, LD, OBJCOPY, OBJDUMP = (f"aarch64-linux-gnu-{name}" for name in ("gcc", "as", "ld", "objcopy", "objdump"))
COMPILE = (GCC, "-O2")


class Measured(NamedTuple):
    output: bytes
    seconds: float
    mebibytes: float


class FirstAndWarm(NamedTuple):
    first: Measured
    warm: Measured

    @property
    def mebibytes(self) -> float:
        return max(self.first.mebibytes, self.warm.mebibytes)


@dataclass
class Workshop:
    folder: Path
    cpu_time: bool = False
    peaks: list[float] = field(default_factory=list)  # MiB, of everything that `optab` below has run

    def compile(self, source: Path) -> Path:
        executable = self.folder / source.stem
        if not executable.exists():
            self.measure(*COMPILE, "-static", "-o", executable, source, "-lm")
        return executable

    def measure(self, *command: object, cache: str | None = None) -> Measured:
        """One run, which must succeed."""
        words = list(map(str, command))
        if not shutil.which(words[0]):
            sys.exit(f"{words[0]} is not installed; docs/performance.md lists what is needed")
        environment = {**os.environ, "OPTAB_CACHE": cache or str(self.folder / "cache")}
        environment.pop("PYTHONDONTWRITEBYTECODE", None)  # An installed package has its bytecode.
        with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
            start = time.perf_counter()
            child = subprocess.Popen(words, stdout=output, stderr=errors, env=environment, cwd=ROOT)
            _, status, usage = os.wait4(child.pid, 0)
            elapsed = time.perf_counter() - start
            child.returncode = os.waitstatus_to_exitcode(status)
            output.seek(0)
            errors.seek(0)
            if child.returncode:
                message = errors.read(2000).decode(errors="replace")
                sys.exit(f"{' '.join(words)} gave status {child.returncode}:\n{message}")
            seconds = usage.ru_utime + usage.ru_stime if self.cpu_time else elapsed
            return Measured(output.read(), seconds, usage.ru_maxrss / 1024)

    def best(self, *command: object, repeats: int, cache: str | None = None) -> Measured:
        return min((self.measure(*command, cache=cache) for _ in range(repeats)), key=lambda run: run.seconds)

    def optab(self, *arguments: object, expected: bytes | None = None, repeats: int = 1) -> FirstAndWarm:
        """A run with an empty disk cache, then the best of `repeats` with what that run left."""
        with tempfile.TemporaryDirectory(dir=self.folder) as cache:
            first = self.measure(*OPTAB, *arguments, cache=cache)
            runs = FirstAndWarm(first, self.best(*OPTAB, *arguments, cache=cache, repeats=repeats))
        if expected is not None:
            for run in runs:
                require_same(run.output, expected, f"optab {' '.join(map(str, arguments))}")
        self.peaks.append(runs.mebibytes)
        return runs


def require_same(output: bytes, expected: bytes, who: str) -> None:
    """A wrong answer's time means nothing, so it ends the benchmark."""
    if output != expected:
        at = next(at for at in count() if output[at : at + 1] != expected[at : at + 1])
        sys.exit(f"from byte {at}, {who} gave {output[at : at + 16]!r}, and its peer {expected[at : at + 16]!r}")
