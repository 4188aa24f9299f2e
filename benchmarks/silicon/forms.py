"""Latency and throughput of single instructions: measured on silicon, and by running the same kind of code here."""

import csv
import re
import subprocess
from collections.abc import Callable, Sequence
from itertools import accumulate, pairwise
from pathlib import Path
from typing import NamedTuple

import optab
from simulator.process.process import Process
from simulator.timing.cores import load_core

CORES = ("cortex-a53", "cortex-a72", "neoverse-n1")
TOLERANCE = 0.1
TARGETS = {"latency": 0.9, "throughput": 0.85}

_COPIES = 8  # destinations that a throughput test takes in turn
_SHORT, _LONG = 16, 40  # instructions; the difference is a multiple of _COPIES and of every width
_MCA_ITERATIONS = 100
_REGISTER = re.compile(r"\b([xwvbhsdq])(\d+)\b")


class Case(NamedTuple):
    """One published figure, and the instructions that reproduce it when they are repeated."""

    kind: str  # a key of TARGETS
    form: str
    measured: float  # cycles, or instructions a cycle
    caveat: str
    body: tuple[str, ...]


class Outcome(NamedTuple):
    case: Case
    modelled: float

    @property
    def error(self) -> float:
        return self.modelled / self.case.measured - 1


def read_cases(table: Path, core: str) -> list[Case]:
    cases = []
    with table.open(encoding="utf-8-sig", newline="") as file:
        for row in csv.DictReader(file, delimiter="\t"):
            if row["core"] != core:
                continue
            form, caveat = row["instruction"], row["caveat"]
            if row["latency"] != "-" and (chain := row["latency_chain"] or _pointer_chase(form)):
                cases.append(Case("latency", form, float(row["latency"]), caveat, (chain,)))
            if row["per_cycle"] != "-":
                cases.append(Case("throughput", form, float(row["per_cycle"]), caveat, _independent(form)))
    return cases


def _pointer_chase(load: str) -> str | None:
    """The table has no chain for a load. One into vector registers cannot feed its own address."""
    return re.sub(r"\bx1\b", "x0", load) if re.search(r"\b[xw]0\b", load) else None


def _independent(form: str) -> tuple[str, ...]:
    """Copies with different destinations, none of which is one of the table's sources: 0, 1 and 28."""
    destinations, separator, sources = form.partition(", [" if ", [" in form else ",")

    def moved(by: int) -> str:
        return _REGISTER.sub(lambda name: f"{name[1]}{int(name[2]) + by}", destinations)

    return tuple(moved(2 + 3 * copy) + separator + sources for copy in range(_COPIES))


def outcomes(cases: Sequence[Case], core: str, timer: Callable[[Sequence[Case], str], list[float]]) -> list[Outcome]:
    """`timer` gives each case's cycles for one instruction."""
    return [
        Outcome(case, cycles if case.kind == "latency" else 1 / cycles if cycles else float("inf"))
        for case, cycles in zip(cases, timer(cases, core), strict=True)
    ]


def score(results: Sequence[Outcome], kind: str) -> tuple[int, int]:
    """Of the forms without a caveat: how many are within the tolerance, and how many there are."""
    errors = [result.error for result in results if result.case.kind == kind and not result.case.caveat]
    return sum(abs(error) <= TOLERANCE for error in errors), len(errors)


def simulate(cases: Sequence[Case], core: str) -> list[float]:
    """The slope between a short and a long run of straight-line code, with warm caches."""
    text = optab.assemble("\n".join(line for case in cases for line in case.body)).text
    bounds = list(accumulate((4 * len(case.body) for case in cases), initial=0))
    code = b"".join(text[start:end] * (4 * _LONG // (end - start)) + bytes(4) for start, end in pairwise(bounds))
    data = ".data\n.balign 64\nzeros: .space 64\nitself: .quad itself, itself\n.space 48"
    image = optab.assemble(f".space {len(code)}\n{data}").image
    process = Process(image, load_core(core))
    process.memory.bytes[image.text_address : image.text_address + len(code)] = code
    ends = range(image.text_address + 4 * _LONG, image.text_address + len(code), 4 * _LONG + 4)
    process.cpu.stops.update(ends)
    slopes = []
    for case, end in zip(cases, ends, strict=True):
        _, long, short = (_run(process, case, end - 4 * length) for length in (_LONG, _LONG, _SHORT))
        slopes.append((long - short) / (_LONG - _SHORT))
    return slopes


def _run(process: Process, case: Case, start: int) -> int:
    """A chase goes through a word that points to itself or, added to x28, through a zero."""
    cpu = process.cpu
    process.restart()
    cpu[28] = process.address_of("zeros")
    cpu[0] = cpu[1] = 0 if "x28" in case.form else process.address_of("itself")
    cpu.pc = start
    process.run()
    assert cpu.timing is not None
    return cpu.timing.cycles


def llvm_mca(cases: Sequence[Case], core: str) -> list[float]:
    regions = "".join("# LLVM-MCA-BEGIN\n" + "\n".join(case.body) + "\n# LLVM-MCA-END\n" for case in cases)
    command = ["llvm-mca-19", "-mtriple=aarch64", f"-mcpu={core}", "--all-views=false", "--summary-view"]
    command.append(f"-iterations={_MCA_ITERATIONS}")
    report = subprocess.run(command, input=regions, stdout=subprocess.PIPE, text=True, check=True).stdout
    totals = re.findall(r"Total Cycles: +(\d+)", report)
    return [int(total) / _MCA_ITERATIONS / len(case.body) for case, total in zip(cases, totals, strict=True)]
