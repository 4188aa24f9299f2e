"""Sets optab beside QEMU, Unicorn, llvm-mca and GNU as, and prints Markdown.

Outputs are compared before times. The exit status is 1 if one differs or a
target is missed. docs/performance.md gives the method.

Example: .venv/bin/python benchmarks/speed.py --parts new long --programs sqlite
"""

import argparse
import os
import platform
import re
import sys
import tempfile
from importlib.metadata import version
from pathlib import Path

# The checkout, for `benchmarks.peers`.
sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from benchmarks.peers.assembling import assembling
from benchmarks.peers.emulators import long_runs, scalable, untimed
from benchmarks.peers.latency import growth, short_runs
from benchmarks.peers.mca import timed
from benchmarks.peers.new_programs import new_timed, new_untimed
from benchmarks.peers.profiling import profiling
from benchmarks.peers.programs import LARGE, NAMES
from benchmarks.peers.report import Goal, print_goals
from benchmarks.peers.workshop import AS, GCC, MCA, QEMU, ROOT, Workshop

PARTS = {
    "new": new_untimed,
    "new-timed": new_timed,
    "long": long_runs,
    "untimed": untimed,
    "sve": scalable,
    "timed": timed,
    "short": short_runs,
    "growth": growth,
    "assembling": assembling,
    "profiling": profiling,
}
PACKAGES = ("common", "isa", "assembler", "simulator", "codegen", "optab")


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS, metavar="PART", help=", ".join(PARTS))
    parser.add_argument("--programs", nargs="+", choices=NAMES, metavar="NAME", help=", ".join(NAMES))
    parser.add_argument("--cores", nargs="+", metavar="CORE", help="for the two timed parts")
    warmers = "the large programs that warm the cache for a first run (default all)"
    parser.add_argument("--warm-with", nargs="+", choices=LARGE, default=[*LARGE], metavar="NAME", help=warmers)
    for flag, default, meaning in (
        ("--percent", 100, "how much of each program the long, untimed and sve parts run"),
        ("--unicorn-percent", 10, "how much of a program Unicorn runs; its time is scaled up"),
        ("--timed-millions", 200, "roughly the instructions in a timed run"),
    ):
        parser.add_argument(flag, type=positive, default=default, metavar="N", help=f"{meaning} (default {default})")
    parser.add_argument("--cpu-time", action="store_true", help="in place of elapsed time, for a busy machine")
    return parser.parse_args()


def describe_machine(shop: Workshop) -> None:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    tools = [f"Python {platform.python_version()}", f"Unicorn {version('unicorn')}"]
    for tool in (QEMU, MCA, AS, GCC):
        number = re.search(r"\d+(\.\d+)+", shop.measure(tool, "--version").output.decode())
        tools.append(f"{tool} {number[0]}" if number else tool)
    clock = "CPU" if shop.cpu_time else "elapsed"
    print(f"{model[1] if model else platform.machine()}, {os.cpu_count()} CPUs; {clock} time.\n{', '.join(tools)}.")


def main() -> None:
    options = parse_options()
    with tempfile.TemporaryDirectory() as folder:
        shop = Workshop(Path(folder), options.cpu_time)
        describe_machine(shop)
        shop.measure(sys.executable, "-m", "compileall", "-q", *(ROOT / package for package in PACKAGES))
        goals = [goal for part in options.parts for goal in PARTS[part](shop, options)]
    if not goals:
        sys.exit("those parts run none of those programs")
    mebibytes, command = max(shop.peaks)
    goals.append(Goal(f"Peak memory, less a tensor's arrays: `{command}`", mebibytes, 400, unit=" MiB"))
    print_goals(goals)
    sys.exit(not all(goal.met for goal in goals))


if __name__ == "__main__":
    main()
