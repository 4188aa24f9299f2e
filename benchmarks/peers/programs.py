"""The programs that are measured: their sizes, and how each is built and run."""

from argparse import Namespace
from collections.abc import Iterable
from pathlib import Path

from platformdirs import user_cache_path

from benchmarks.debian import unpacked
from benchmarks.peers.workshop import ROOT, Workshop

PROGRAMS = ROOT / "benchmarks" / "programs"
WORK = user_cache_path("optab-bench")

# The Debian package of each library that a large program links. The cross compiler has libm and libstdc++.
LARGE: dict[str, dict[str, str]] = {
    "libm": {},
    "libstdcxx": {},
    "lua": {"lua5.4": "liblua5.4-dev"},
    "mpfr": {"mpfr": "libmpfr-dev", "gmp": "libgmp-dev"},
    "sqlite": {"sqlite3": "libsqlite3-dev"},
    "zlib": {"z": "zlib1g-dev"},
    "zstd": {"zstd": "libzstd-dev"},
}
# The argument at which a small program takes QEMU about ten seconds.
SMALL = {
    "bignum": 500,
    "bytecode": 500,
    "division": 500,
    "glibc": 600,
    "hashing": 700,
    "mandelbrot": 600,
    "nbody": 600,
    "pixels": 450,
    "recursion": 450,
    "sgemm": 700,
    "sort": 450,
}
# The same for the programs that use SVE.
SCALABLE = {"stencil": 150, "strings": 400}
LONG = dict.fromkeys(LARGE, 100) | SMALL
SHORT = 1  # The argument at which a large program takes QEMU 0.1 to 0.5 s.
LOOPS = "loops"
NAMES = (*LARGE, LOOPS, *SMALL, *SCALABLE)


def chosen(names: Iterable[str], options: Namespace) -> list[str]:
    return [name for name in names if name in (options.programs or NAMES)]


def built(shop: Workshop, name: str) -> Path:
    if name in SMALL:
        return shop.compile(PROGRAMS / f"{name}.c")
    if name in SCALABLE:
        return shop.compile(PROGRAMS / "sve" / f"{name}.c", "-march=armv9-a")
    if name == LOOPS:
        source = shop.folder / f"{name}.s"
        source.write_text(_loops_in_a_row(loops=2000, trips=300))
        return shop.compile(source, "-nostdlib")
    (source,) = (PROGRAMS / "large").glob(f"{name}.c*")
    flags = []
    for library, package in LARGE[name].items():
        usr = unpacked(WORK, package) / "usr"
        flags += [
            f"-I{usr}/include",
            f"-I{usr}/include/aarch64-linux-gnu",
            f"{usr}/lib/aarch64-linux-gnu/lib{library}.a",
        ]
    return shop.compile(source, *flags)


def run_words(executable: Path, argument: int, core: str = "none", *flags: object) -> tuple[object, ...]:
    """optab's arguments."""
    return "run", executable, "--core", core, "--max-instructions", 0, *flags, "--", argument


def _loops_in_a_row(loops: int, trips: int) -> str:
    """Each loop is warm enough to tempt a compiler, and too short to repay it. Writes an eight-byte checksum."""
    lines = [".globl _start", "_start: mov x2, #1"]
    for loop in range(loops):
        # Either step loses no bit of x2, so every trip counts in the checksum.
        step = f"eor x2, x1, x2, ror #{1 + loop % 63}" if loop % 2 else f"add x2, x2, x1, lsl #{loop % 59}"
        lines += [f"mov x1, #{trips}", f"1: {step}", "subs x1, x1, #1", "b.ne 1b"]
    write = ["str x2, [sp, #-16]!", "mov x0, #1", "mov x1, sp", "mov x2, #8", "mov x8, #64", "svc #0"]
    return "\n".join([*lines, *write, "mov x0, #0", "mov x8, #93", "svc #0", ""])
