"""Latency and throughput of single instructions: measured on silicon, and by running the same kind of code here."""

import csv
import re
from array import array
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import optab
from benchmarks.silicon import mca
from isa.effects import effects_of
from simulator.timing.cores import load_core
from simulator.timing.timing import Timing
from simulator.trace import header

CORES = ("cortex-a53", "cortex-a72", "neoverse-n1", "cortex-x1", "neoverse-v1", "apple-m1")  # that were measured
TABLES = ("instructions.tsv", "instructions-modern.tsv")
TOLERANCE = 0.1
TARGETS = {"latency": 0.9, "throughput": 0.85}

_COPIES = (1, 2, 3, 4, 5, 6, 8, 10, 12, 15, 20, 24)  # destinations that a throughput test can take in turn
_SHORT, _LONG = 48, 168  # copies; the difference is a multiple of each of those, and of every width
_DATA = 1 << 20
_MCA_ITERATIONS = 100
_REGISTER = re.compile(r"\b([xwvbhsdq])(\d+)\b")


class Case(NamedTuple):
    """One published figure, and the instructions that reproduce it when they are repeated."""

    kind: str  # "throughput", or a kind of latency
    form: str
    measured: float  # cycles, or instructions a cycle
    caveat: str
    copies: tuple[str, ...]  # each is one instruction, or a few with semicolons between


class Outcome(NamedTuple):
    case: Case
    modelled: float

    @property
    def error(self) -> float:
        return self.modelled / self.case.measured - 1


def read_cases(folder: Path, core: str, step: int = 1) -> list[Case]:
    """From every `step`th measured row. Branches are left out, and so are instructions that our table lacks."""
    cases, features = [], load_core(core).features
    for name in TABLES:
        with (folder / name).open(encoding="utf-8-sig", newline="") as file:
            rows = [row for row in csv.DictReader(file, delimiter="\t") if row["core"] == core]
        for row in rows[::step]:
            form, caveat = row["instruction"], row["caveat"]
            effects = [effects_of(word) for word in words_of(form)]
            if row.get("tag", "M") == "M" and effects and all(e.feature in features and not e.branch for e in effects):
                if _is_figure(row["latency"]) and (chain := row["latency_chain"] or _pointer_chase(form)):
                    cases.append(Case("latency", form, float(row["latency"]), caveat, (chain,)))
                if _is_figure(row["per_cycle"]):
                    cases.append(Case("throughput", form, float(row["per_cycle"]), caveat, _independent(form)))
    return [case for case in cases if all(map(words_of, case.copies))]


def _is_figure(text: str) -> bool:
    """Not a dash, nor a range that depends on the data."""
    return "-" not in text and float(text) > 0


@cache
def words_of(text: str) -> tuple[int, ...]:
    """None at all if it does not assemble."""
    try:
        return tuple(array("I", optab.assemble(text).text))
    except optab.Error:
        return ()


def _pointer_chase(load: str) -> str | None:
    """The table has no chain for a load: its address is made its result. One into vector registers has none."""
    result = re.match(r"ld\w+ [xw](\d+),", load)
    return re.sub(r"\[x\d+", f"[x{result[1]}", load) if result and not re.search(r";|!|\],", load) else None


def _independent(form: str) -> tuple[str, ...]:
    """Copies with different destinations, none of which is a source."""
    destinations, separator, sources = form.partition(", [" if ", [" in form else ",")
    numbers = [int(number) for _, number in _REGISTER.findall(destinations)] or [0]
    taken = {int(number) for _, number in _REGISTER.findall(sources)}
    span = max(numbers) - min(numbers) + 1
    starts = [start for start in range(0, 31 - span, span) if taken.isdisjoint(range(start, start + span))]
    if ";" in form or not starts:
        return (form,)
    count = max(count for count in _COPIES if count <= len(starts))

    def moved(start: int) -> str:
        return _REGISTER.sub(lambda name: f"{name[1]}{int(name[2]) - min(numbers) + start}", destinations)

    return tuple(moved(start) + separator + sources for start in starts[-count:])


def outcomes(cases: Sequence[Case], core: str, timer: Callable[[Sequence[Case], str], list[float]]) -> list[Outcome]:
    """`timer` gives each case's cycles for one instruction."""
    return [
        Outcome(case, cycles if case.kind != "throughput" else 1 / cycles if cycles else float("inf"))
        for case, cycles in zip(cases, timer(cases, core), strict=True)
    ]


def score(results: Sequence[Outcome], kind: str) -> tuple[int, int]:
    """Of the forms without a caveat: how many are within the tolerance, and how many there are."""
    errors = [result.error for result in results if result.case.kind == kind and not result.case.caveat]
    return sum(abs(error) <= TOLERANCE for error in errors), len(errors)


def simulate(cases: Sequence[Case], core: str) -> list[float]:
    """The slope between a short and a long run of straight-line code, with warm caches."""
    code: list[int] = []
    vector_bits = load_core(core).vector_bits
    timing = Timing(load_core(core), lambda pc: code[pc // 4], compiled=True)

    def cycles(count: int) -> int:
        addresses = [_DATA] * sum(effects_of(word, vector_bits).addresses for word in code[:count])
        timing.restart()
        timing.consume(memoryview(array("Q", [header(0, count), *addresses])))
        return timing.cycles

    slopes = []
    for case in cases:
        copies = [words_of(case.copies[number % len(case.copies)]) for number in range(_LONG)]
        code[:] = [word for copy in copies for word in copy]
        timing.forget_code()
        _, long, short = (cycles(len(copies[0]) * length) for length in (_LONG, _LONG, _SHORT))
        slopes.append((long - short) / (_LONG - _SHORT))
    return slopes


def llvm_mca(cases: Sequence[Case], core: str) -> list[float]:
    totals = mca.cycles(
        [[word for copy in case.copies for word in words_of(copy)] for case in cases], core, _MCA_ITERATIONS
    )
    return [total / len(case.copies) for case, total in zip(cases, totals, strict=True)]
