"""SVE's instructions against Arm's figures for them, as LLVM's models have those. None of them is a measurement."""

import csv
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from benchmarks.silicon import forms
from benchmarks.silicon.forms import Case
from isa.effects import effects_of
from isa.registers import V0
from simulator.timing.cores import load_core
from simulator.timing.figures import cycles_of

CORES = ("neoverse-v1", "neoverse-n2", "neoverse-v2")
KINDS = ("latency", "accumulator", "throughput")
TARGET = 0.85  # The share of each kind that must be within the tolerance.

_SOURCE = "L22"
_REGISTER = re.compile(r"\b([xwzbhsdp])(\d+)\b")
_FILES = {"x": "xw", "w": "xw", "p": "p"}  # The letters that name the same registers. All others are vectors.
_FIRST_FREE = 4  # No form names a later register.


def read_cases(folder: Path, core: str) -> list[Case]:
    with (folder / forms.TABLES[1]).open(encoding="utf-8-sig", newline="") as file:
        rows = [row for row in csv.DictReader(file, delimiter="\t") if (row["core"], row["source"]) == (core, _SOURCE)]
    return [case for row in rows if _is_sve(row["instruction"]) for case in _cases(row)]


def _is_sve(form: str) -> bool:
    """One that does not assemble counts too if it looks like SVE, so that it is not passed over."""
    return any("sve" in effects_of(word).traits for word in forms.words_of(form)) or bool(re.search(r"\b[zp]\d", form))


def _cases(row: dict[str, str]) -> Iterator[Case]:
    form = row["instruction"]
    if not form.startswith("st"):  # A store has no result to wait for.
        yield Case("latency", form, float(row["latency"]), "", (form,))
    adds_to_itself = any((V0, "accumulator") in effects_of(word).reads for word in forms.words_of(form))
    if adds_to_itself and (bypass := re.search(r"bypass:(\d+)", row["paths"])):
        yield Case("accumulator", form, float(bypass[1]), "", (form,))
    yield Case("throughput", form, float(row["per_cycle"]), "", _independent(form))


def _independent(form: str) -> tuple[str, ...]:
    """Copies with different destinations. A source that has to be the destination moves with it."""
    destinations = _REGISTER.findall(form.partition("}" if re.match(r"\w+ {", form) else ",")[0])
    if not destinations:
        return (form,)
    letters, span = _FILES.get(destinations[0][0], "zbhsd"), len(destinations)

    def moved(start: int) -> str:
        return _REGISTER.sub(
            lambda name: f"{name[1]}{int(name[2]) + start * (name[1] in letters and int(name[2]) < span)}", form
        )

    return tuple(moved(_FIRST_FREE + span * copy) for copy in range(12 if letters == "p" else 24 // span))


def simulate(cases: Sequence[Case], core: str) -> list[float]:
    """A latency is that of one instruction alone, as LLVM's is: it has no cycle for a change of forwarding region."""
    repeated = iter(forms.simulate([case for case in cases if case.kind != "latency"], core))
    perfect = load_core(core)._replace(caches={}, tlbs={})
    return [
        cycles_of(perfect, forms.words_of(case.form)) if case.kind == "latency" else next(repeated) for case in cases
    ]
