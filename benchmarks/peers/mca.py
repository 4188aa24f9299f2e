"""Timed instructions a second, beside llvm-mca's."""

import json
import math
import re
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path
from statistics import geometric_mean

from benchmarks.peers.emulators import run_program
from benchmarks.peers.report import Goal, print_heading, print_row
from benchmarks.peers.workshop import COMPILE, MCA, OPTAB, PROGRAMS, QEMU, Workshop

USUAL_CORES = ("cortex-a53", "neoverse-n1")
USUAL_PROGRAMS = ("bytecode", "sgemm", "sort")
MILLION = 10**6
MCA_INSTRUCTIONS = MILLION
# LLVM refuses a few of gcc's spellings, such as a sign-extended `movi`.
MCA_FLAGS = ("-mtriple=aarch64", "-all-views=false", "-summary-view", "-skip-unsupported-instructions=parse-failure")
# llvm-mca gives a call 100 cycles, which would lower its rate for no work done.
INSTRUCTION_BUT_CALL = re.compile(r"^\t(?!blr?\t)[a-z].*\n", re.MULTILINE)


def timed(shop: Workshop, options: Namespace) -> Iterator[Goal]:
    print_heading(
        "With timing",
        *("Program", "Core", "Million instructions", "llvm-mca, M/s", "optab, M/s", "First run, M/s", "x llvm-mca"),
        "MiB",
    )
    sources = [PROGRAMS / f"{name}.c" for name in options.programs or USUAL_PROGRAMS]
    percents = {source: _percent_for(shop, source, options.timed_millions) for source in sources}
    for core in options.cores or USUAL_CORES:
        shop.measure(*OPTAB, "run", shop.compile(sources[0]), "--core", core, "--", 1)  # Compiles the timing model.
        ratios = [_compare(shop, source, percent, core) for source, percent in percents.items()]
        first, warm = map(geometric_mean, zip(*ratios, strict=True))
        yield Goal(f"`--core {core}`: rate over llvm-mca's, geometric mean", warm, 40, at_least=True, first=first)


def _percent_for(shop: Workshop, source: Path, millions: int) -> int:
    counts = shop.folder / "counts.json"
    shop.measure(*OPTAB, "run", shop.compile(source), "--core", "none", "--json", counts, "--", 1)
    return math.ceil(millions / _millions_in(counts))


def _millions_in(counts: Path) -> float:
    return json.loads(counts.read_text())["instructions"] / MILLION


def _compare(shop: Workshop, source: Path, percent: int, core: str) -> tuple[float, float]:
    """Prints a row. Gives our rate over llvm-mca's, on the first run and warm."""
    executable, counts = shop.compile(source), shop.folder / "counts.json"
    expected = shop.measure(QEMU, executable, percent).output
    runs = run_program(shop, executable, percent, core, "--json", counts, expected=expected)
    millions, peer = _millions_in(counts), _mca_rate(shop, source, core)
    first, warm = (millions / run.seconds for run in runs)
    print_row(source.stem, core, millions, peer, warm, first, warm / peer, runs.mebibytes)
    return first / peer, warm / peer


def _mca_rate(shop: Workshop, source: Path, core: str) -> float:
    """Millions of instructions a second, on what gcc makes of the source, as one block."""
    lines = INSTRUCTION_BUT_CALL.findall(shop.measure(*COMPILE, "-S", "-o", "-", source).output.decode())
    block = shop.folder / "block.s"
    block.write_text("".join(lines))
    summary = shop.measure(MCA, *MCA_FLAGS, f"-mcpu={core}", f"-iterations={MCA_INSTRUCTIONS // len(lines)}", block)
    (instructions,) = re.findall(rb"^Instructions: +(\d+)", summary.output, re.MULTILINE)
    return int(instructions) / MILLION / summary.seconds
