"""`optab run --core none` beside QEMU and Unicorn."""

import sys
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path
from statistics import geometric_mean

from benchmarks.peers.report import Goal, print_heading, print_row
from benchmarks.peers.workshop import PROGRAMS, QEMU, FirstAndWarm, Workshop, require_same

NAMES = sorted(source.stem for source in PROGRAMS.glob("*.c"))
UNICORN = (sys.executable, Path(__file__).with_name("unicorn_linux.py"))


def untimed(shop: Workshop, options: Namespace) -> Iterator[Goal]:
    print_heading(
        "Without timing",
        *("Program", "QEMU, s", "Unicorn, s", "optab, s", "First run, s", "x QEMU", "x Unicorn", "MiB"),
    )
    qemu, unicorn, ours = [], [], []
    for name in options.programs or NAMES:
        executable = shop.compile(PROGRAMS / f"{name}.c")
        reference = shop.measure(QEMU, executable, options.percent)
        runs = run_program(shop, executable, options.percent, "none", expected=reference.output)
        ours.append(runs)
        qemu.append(reference.seconds)
        unicorn.append(_unicorn_seconds(shop, executable, options.percent, options.unicorn_percent))
        warm = runs.warm.seconds
        ratios = qemu[-1] / warm, unicorn[-1] / warm
        print_row(name, qemu[-1], unicorn[-1], warm, runs.first.seconds, *ratios, runs.mebibytes)
    for title, peer, summary, target in (
        ("QEMU's, geometric mean", qemu, geometric_mean, 2),
        ("QEMU's, worst program", qemu, min, 0.8),
        ("Unicorn's, geometric mean", unicorn, geometric_mean, 3),
    ):
        first, warm = (
            summary(seconds / run.seconds for seconds, run in zip(peer, column, strict=True))
            for column in zip(*ours, strict=True)
        )
        yield Goal(f"`--core none`: speed over {title}", warm, target, at_least=True, first=first)


def run_program(
    shop: Workshop, executable: Path, percent: int, core: str, *flags: object, expected: bytes
) -> FirstAndWarm:
    arguments = (executable, "--core", core, "--max-instructions", 0, *flags, "--", percent)
    return shop.optab("run", *arguments, expected=expected)


def _unicorn_seconds(shop: Workshop, executable: Path, percent: int, sample: int) -> float:
    """For `percent` of the rounds, from a run of `sample` percent. Start-up is counted once."""
    sample = min(sample, percent)
    run = shop.measure(*UNICORN, executable, sample)
    require_same(run.output, shop.measure(QEMU, executable, sample).output, f"Unicorn on {executable.name}")
    start_up = shop.measure(*UNICORN, executable, 0).seconds
    return run.seconds + max(run.seconds - start_up, 0) * (percent / sample - 1)
