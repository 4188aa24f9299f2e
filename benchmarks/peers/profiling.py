"""What a profile costs, over a plain timed run of the same program."""

from argparse import Namespace
from collections.abc import Iterator

from benchmarks.peers.latency import FEW_LINES, REPEATS
from benchmarks.peers.report import Goal, print_heading, print_row
from benchmarks.peers.workshop import PROGRAMS, QEMU, Workshop

_SORTED_PERCENT = 5  # About 100 million instructions.


def profiling(shop: Workshop, _: Namespace) -> Iterator[Goal]:
    print_heading("Profiling", "Program", "Core", "`run`, s", "`profile`, s", "`profile`, MiB")
    few_lines = shop.folder / "few_lines.c"
    few_lines.write_text(FEW_LINES)
    for name, source, arguments, core, repeats in (
        ("a glibc program that prints five lines", few_lines, [], "cortex-a53", REPEATS),
        (f"{_SORTED_PERCENT}% of sort", PROGRAMS / "sort.c", [_SORTED_PERCENT], "cortex-a53", 2),
        (f"{_SORTED_PERCENT}% of sort", PROGRAMS / "sort.c", [_SORTED_PERCENT], "neoverse-n1", 1),
    ):
        executable = shop.compile(source)
        output = shop.measure(QEMU, executable, *arguments).output
        plain, profiled = (
            shop.optab(command, executable, "--core", core, "--", *arguments, expected=output, repeats=repeats)
            for command in ("run", "profile")
        )
        print_row(name, core, plain.warm.seconds, profiled.warm.seconds, profiled.mebibytes)
        first, warm = (ours.seconds / theirs.seconds for ours, theirs in zip(profiled, plain, strict=True))
        yield Goal(f"`optab profile` on {name}, {core}: time over `optab run`", warm, 2, first=first)
