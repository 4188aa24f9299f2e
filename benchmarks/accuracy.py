"""Compares the cycle counts with published measurements of real cores. docs/accuracy.md has the method.

The forms are read from $OPTAB_DATA/silicon/instructions.tsv. The status is 1 if a target is missed.

Example: .venv/bin/python benchmarks/accuracy.py --cores cortex-a53 --parts forms --worst 20
"""

import argparse
import os
import re
import subprocess
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import fmean

from silicon import chase, forms, openssl

import optab

MEAN_KERNEL_ERROR, WORST_KERNEL_ERROR, CHASE_ERROR = 0.1, 0.2, 0.1
INSTRUCTION_COUNT_ERROR = 0.015  # any more, and it is not the code that was measured


def report_forms(core: str, options: argparse.Namespace) -> Iterator[bool]:
    if "OPTAB_DATA" not in os.environ:
        print("  skipped: OPTAB_DATA does not name the reference data folder")
        return
    cases = forms.read_cases(Path(os.environ["OPTAB_DATA"], "silicon", "instructions.tsv"), core)
    cases = [case for case in cases if options.match.search(case.form) and (options.caveats or not case.caveat)]
    if not cases:
        print("  no form matches")
        return
    ours = forms.outcomes(cases, core, forms.simulate)
    peer = forms.outcomes(cases, core, forms.llvm_mca) if options.mca else []
    for kind, target in forms.TARGETS.items():
        close, total = forms.score(ours, kind)
        if total:
            beside = f"; llvm-mca {forms.score(peer, kind)[0] / total:.1%}" if peer else ""
            print(f"  {kind:11}{close:5} of {total:4} within 10%: {close / total:.1%} (target {target:.0%}{beside})")
            yield close >= target * total
        print_worst([result for result in ours if result.case.kind == kind], options.worst)


def print_worst(results: Sequence[forms.Outcome], most: int) -> None:
    wrong = [result for result in results if abs(result.error) > forms.TOLERANCE]
    for result in sorted(wrong, key=lambda result: -abs(result.error))[:most]:
        case = result.case
        figures = f"{result.modelled:6.2f} for {case.measured:5.2f} {result.error:+5.0%}"
        print(f"    {case.form:40}{figures}{' caveat' * bool(case.caveat)}")


def report_openssl(core: str, options: argparse.Namespace) -> Iterator[bool]:
    machine = optab.Machine(optab.load(openssl.build(options.cache)), core)
    print(f"  {'a byte':26}instructions  cycles  measured   error")
    errors = []
    for routine in openssl.ROUTINES:
        instructions, cycles = openssl.per_byte(machine, routine)
        measured = routine.cycles[openssl.CORES.index(core)]
        errors.append(abs(cycles / measured - 1))
        print(f"  {routine.name:26}{instructions:12.2f}{cycles:8.2f}{measured:10.2f}{cycles / measured - 1:+8.1%}")
        if abs(instructions / routine.instructions - 1) > INSTRUCTION_COUNT_ERROR:
            print(f"    not the measured code, which has {routine.instructions} instructions a byte")
            yield False
    print(
        f"  mean error {fmean(errors):.1%} (target {MEAN_KERNEL_ERROR:.0%}),"
        f" worst {max(errors):.1%} (target {WORST_KERNEL_ERROR:.0%})"
    )
    yield fmean(errors) <= MEAN_KERNEL_ERROR and max(errors) <= WORST_KERNEL_ERROR


def report_chase(core: str, _: argparse.Namespace) -> Iterator[bool]:
    for kib, measured in chase.MEASURED.items():
        cycles = chase.cycles_per_load(core, kib)
        print(f"  {kib:7,} KiB {cycles:6.1f} cycles a load, measured {measured:5.1f} {cycles / measured - 1:+7.1%}")
        yield abs(cycles / measured - 1) <= CHASE_ERROR


PARTS = {
    "forms": (forms.CORES, report_forms),
    "openssl": (openssl.CORES, report_openssl),
    "chase": (chase.CORES, report_chase),
}


def parse_options() -> argparse.Namespace:
    cores = sorted({core for measured, _ in PARTS.values() for core in measured})
    cache = Path(os.environ.get("OPTAB_CACHE") or Path.home() / ".cache" / "optab")
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--cores", nargs="+", choices=cores, default=cores, metavar="CORE", help=", ".join(cores))
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS, metavar="PART", help=", ".join(PARTS))
    parser.add_argument("--worst", type=int, default=5, metavar="N", help="list the N worst forms of each kind")
    parser.add_argument("--match", type=re.compile, default="", metavar="REGEX", help="only the forms that match")
    parser.add_argument("--caveats", action="store_true", help="also list forms with a caveat, which never score")
    parser.add_argument("--mca", action="store_true", help="also score llvm-mca-19 on the same code")
    parser.add_argument("--cache", type=Path, default=cache, metavar="DIR", help="where OpenSSL's routines are kept")
    return parser.parse_args()


def main() -> None:
    options = parse_options()
    met: list[bool] = []
    for part in options.parts:
        cores, report = PARTS[part]
        for core in cores:
            if core in options.cores:
                print(f"{core}: {part}", flush=True)
                met += report(core, options)
    if not met:
        sys.exit("nothing was measured")
    if not all(met):
        sys.exit("a target was missed")


if __name__ == "__main__":
    try:
        main()
    except (optab.Error, OSError, subprocess.CalledProcessError) as error:
        sys.exit(str(error))
