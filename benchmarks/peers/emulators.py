"""Seconds of work under `optab run --core none`, beside QEMU and Unicorn."""

import math
import sys
from argparse import Namespace
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from statistics import geometric_mean

from benchmarks.peers.caches import warmed_by_others
from benchmarks.peers.programs import LONG, SCALABLE, SMALL, built, chosen, run_words
from benchmarks.peers.report import Goal, print_heading, print_row
from benchmarks.peers.workshop import NEW_QEMU, QEMU, Workshop, peak, require_same

UNICORN = (sys.executable, Path(__file__).with_name("unicorn_linux.py"))
VECTOR_LENGTHS = (128, 256, 512)


def long_runs(shop: Workshop, options: Namespace) -> Iterator[Goal]:
    if not (names := chosen(LONG, options)):
        return
    print_heading("Long runs", "Program", "Argument", "QEMU, s", "First run, s", "x QEMU", "MiB")
    ratios = {}
    for name in names:
        executable, percent = built(shop, name), math.ceil(LONG[name] * options.percent / 100)
        with warmed_by_others(shop, name, options.warm_with) as cache:
            qemu = shop.measure(QEMU, executable, percent)
            first = shop.optab(*run_words(executable, percent), cache=cache, expected=qemu.output)
        ratios[name] = qemu.seconds / first.seconds
        print_row(name, str(percent), qemu.seconds, first.seconds, ratios[name], first.mebibytes)
    for name, ratio in ratios.items():
        yield Goal(f"A long first run of {name}: speed over QEMU's", ratio, 1, at_least=True)


def scalable(shop: Workshop, options: Namespace) -> Iterator[Goal]:
    if not (names := chosen(SCALABLE, options)):
        return
    print_heading("SVE", "Program", "Bits", "QEMU, s", "QEMU 10, s", "First run, s", "x the faster", "MiB")
    for name, bits in product(names, VECTOR_LENGTHS):
        executable, percent = built(shop, name), math.ceil(SCALABLE[name] * options.percent / 100)
        cpu = f"max,sve-default-vector-length={bits // 8}"
        words = run_words(executable, percent, "none", "--vector-bits", bits)
        with warmed_by_others(shop, name, options.warm_with) as cache:
            old, new = (shop.measure(qemu, "-cpu", cpu, executable, percent) for qemu in (QEMU, NEW_QEMU))
            first = shop.optab(*words, cache=cache, expected=new.output)
        ratio = min(old.seconds, new.seconds) / first.seconds
        print_row(name, str(bits), old.seconds, new.seconds, first.seconds, ratio, first.mebibytes)
        yield Goal(f"First run of {name} at {bits} bits: speed over the faster QEMU's", ratio, 2, at_least=True)


def untimed(shop: Workshop, options: Namespace) -> Iterator[Goal]:
    if not (names := chosen(SMALL, options)):
        return
    print_heading(
        "Without timing",
        *("Program", "QEMU, s", "Unicorn, s", "First run, s", "Empty cache, s", "Later run, s", "x QEMU", "MiB"),
    )
    over_qemu, over_unicorn = zip(*(_compare(shop, name, options) for name in names), strict=True)
    by_kind_of_run = list(zip(*over_qemu, strict=True))
    for summary, (first, empty, later), target in (
        ("geometric mean", [geometric_mean(ratios) for ratios in by_kind_of_run], 3),
        ("worst", [min(ratios) for ratios in by_kind_of_run], 1),
    ):
        title = f"Small programs, first run: speed over QEMU's, {summary}"
        yield Goal(title, first, target, at_least=True, empty=empty, later=later)
    title = "Small programs, later run: speed over Unicorn's, geometric mean"
    yield Goal(title, geometric_mean(over_unicorn), 3, at_least=True)


def _compare(shop: Workshop, name: str, options: Namespace) -> tuple[list[float], float]:
    """Prints a row. Gives the speed of each kind of run over QEMU's, and the later run's over Unicorn's."""
    executable = built(shop, name)
    words = run_words(executable, options.percent)
    with warmed_by_others(shop, name, options.warm_with) as warmed, shop.new_cache() as unused:
        qemu = shop.measure(QEMU, executable, options.percent)
        runs = [shop.optab(*words, cache=cache, expected=qemu.output) for cache in (warmed, unused, warmed)]
    first, empty, later = seconds = [run.seconds for run in runs]
    unicorn = _unicorn_seconds(shop, executable, options.percent, options.unicorn_percent)
    print_row(name, qemu.seconds, unicorn, first, empty, later, qemu.seconds / first, peak(runs))
    return [qemu.seconds / each for each in seconds], unicorn / later


def _unicorn_seconds(shop: Workshop, executable: Path, percent: int, sample: int) -> float:
    """For `percent` of the rounds, from a run of `sample` percent. Start-up is counted once."""
    sample = min(sample, percent)
    run = shop.measure(*UNICORN, executable, sample)
    require_same(run.output, shop.measure(QEMU, executable, sample).output, f"Unicorn on {executable.name}")
    start_up = shop.measure(*UNICORN, executable, 0).seconds
    return run.seconds + max(run.seconds - start_up, 0) * (percent / sample - 1)
