"""Builds the programs, and measures whole processes."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

ROOT = Path(__file__).resolve().parents[2]
OPTAB = (sys.executable, "-m", "optab")
QEMU, MCA = "qemu-aarch64", "llvm-mca-19"
NEW_QEMU = "qemu-execve-aarch64"  # QEMU 10, as conda-forge names it.
GCC, GXX = "aarch64-linux-gnu-gcc", "aarch64-linux-gnu-g++"
AS, LD, OBJCOPY, OBJDUMP = (f"aarch64-linux-gnu-{name}" for name in ("as", "ld", "objcopy", "objdump"))
OPTIMISE = "-O2"


class Measured(NamedTuple):
    output: bytes
    seconds: float
    mebibytes: float


class EmptyAndLater(NamedTuple):
    """A run with an empty disk cache, and one with what that run left."""

    empty: Measured
    later: Measured


@dataclass(eq=False)
class Workshop:
    folder: Path
    cpu_time: bool = False
    peaks: list[tuple[float, str]] = field(default_factory=list)  # optab's own MiB in each run, and the command

    def compile(self, source: Path, *flags: object) -> Path:
        executable = self.folder / source.stem
        if not executable.exists():
            compiler = GXX if source.suffix == ".cc" else GCC
            self.measure(compiler, OPTIMISE, "-static", "-o", executable, source, *flags, "-lm")
        return executable

    def measure(self, *command: object, cache: Path | None = None) -> Measured:
        """One run, which must succeed."""
        words = list(map(str, command))
        if not shutil.which(words[0]):
            sys.exit(f"{words[0]} is not installed; docs/performance.md lists what is needed")
        environment = {**os.environ, "OPTAB_CACHE": str(cache or self.folder / "cache")}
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

    def optab(
        self, *arguments: object, cache: Path | None = None, expected: bytes | None = None, guest_bytes: int = 0
    ) -> Measured:
        """One run, whose output is compared and whose memory, less `guest_bytes`, is noted."""
        run = self.measure(*OPTAB, *arguments, cache=cache)
        command = " ".join(word.name if isinstance(word, Path) else str(word) for word in ("optab", *arguments))
        if expected is not None:
            require_same(run.output, expected, command)
        self.peaks.append((run.mebibytes - guest_bytes / 2**20, command))
        return run

    def empty_and_later(self, *arguments: object, repeats: int = 1, **options: Any) -> EmptyAndLater:
        """The later run is the best of `repeats`. The options are those of `optab`."""
        with self.new_cache() as cache:
            empty, *later = (self.optab(*arguments, cache=cache, **options) for _ in range(1 + repeats))
        return EmptyAndLater(empty, best(later))

    @contextmanager
    def new_cache(self, copy_of: Path | None = None) -> Iterator[Path]:
        with tempfile.TemporaryDirectory(dir=self.folder) as cache:
            if copy_of:
                shutil.copytree(copy_of, cache, dirs_exist_ok=True)
            yield Path(cache)


def best(runs: Iterable[Measured]) -> Measured:
    return min(runs, key=lambda run: run.seconds)


def peak(runs: Iterable[Measured]) -> float:
    return max(run.mebibytes for run in runs)


def require_same(output: bytes, expected: bytes, who: str) -> None:
    """A wrong answer's time means nothing, so it ends the benchmark."""
    if output != expected:
        at = next(at for at in count() if output[at : at + 1] != expected[at : at + 1])
        sys.exit(f"from byte {at}, {who} gave {output[at : at + 16]!r}, and its peer {expected[at : at + 16]!r}")
