"""Compares the cycle counts with published measurements of real cores. docs/accuracy.md has the method.

The measurements are read from $OPTAB_DATA/silicon. The status is 1 if a target is missed.
"A third" is the routines that were held out for a blind test. The core files now fit those as well.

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

# The checkout, for `benchmarks.silicon`.
sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

import optab
from benchmarks.silicon import chase, forms, plot, routines, sve

IN_ORDER_TARGETS, OUT_OF_ORDER_TARGETS = (0.05, 0.2), (0.07, 0.25)  # the mean error on routines, and the worst
HELD_OUT_MARGIN = 0.02
CHASE_ERROR = 0.1


def data_folder() -> Path:
    if "OPTAB_DATA" not in os.environ:
        sys.exit("OPTAB_DATA must name the reference data folder; only --parts chase does without it")
    return Path(os.environ["OPTAB_DATA"], "silicon")


def report_forms(core: str, options: argparse.Namespace) -> Iterator[bool]:
    cases = forms.read_cases(data_folder(), core)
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


def report_sve(core: str, options: argparse.Namespace) -> Iterator[bool]:
    cases = [case for case in sve.read_cases(data_folder(), core) if options.match.search(case.form)]
    results = forms.outcomes(cases, core, sve.simulate)
    for kind in sve.KINDS:
        close, total = forms.score(results, kind)
        if total:
            print(f"  {kind:12}{close:4} of {total:4} within 10% of Arm's figures (target {sve.TARGET:.0%})")
            yield close >= sve.TARGET * total
        print_worst([result for result in results if result.case.kind == kind], options.worst)


def print_worst(results: Sequence[forms.Outcome], most: int) -> None:
    wrong = [result for result in results if abs(result.error) > forms.TOLERANCE]
    for result in sorted(wrong, key=lambda result: -abs(result.error))[:most]:
        case = result.case
        figures = f"{result.modelled:6.2f} for {case.measured:5.2f} {result.error:+5.0%}"
        print(f"    {case.form:40}{figures}{' caveat' * bool(case.caveat)}")


def report_routines(core: str, options: argparse.Namespace) -> Iterator[bool]:
    points = options.points[core] = list(routines.points(data_folder(), options.cache.resolve(), core, options.mca))
    means = {}
    for name, chosen in (("all", points), ("a third", [point for point in points if point.held_out])):
        errors = [abs(point.error(point.cycles)) for point in chosen]
        means[name], worst = fmean(errors), max(errors)
        beside = f"; llvm-mca {fmean(abs(each.error(each.mca_cycles)) for each in chosen):.1%}" if options.mca else ""
        print(f"  {name:9}{len(chosen):3} routines: mean error {means[name]:.1%}, worst {worst:.1%}{beside}")
    for point in sorted(points, key=lambda point: -abs(point.error(point.cycles)))[: options.worst]:
        figures = f"{point.cycles:10.2f} for {sum(point.silicon) / 2:9.2f} {point.error(point.cycles):+5.0%}"
        print(f"    {point.routine:34}{figures}{' in the third' * point.held_out}")
    mean, worst = IN_ORDER_TARGETS if core in routines.IN_ORDER else OUT_OF_ORDER_TARGETS
    met = means["all"] <= mean and all(abs(point.error(point.cycles)) <= worst for point in points)
    met &= means["a third"] <= mean + HELD_OUT_MARGIN
    print(
        f"  targets {mean:.0%}, {worst:.0%} and {mean + HELD_OUT_MARGIN:.0%} on the third: {'met' if met else 'missed'}"
    )
    yield met


def report_chase(core: str, _: argparse.Namespace) -> Iterator[bool]:
    for kib, measured in chase.MEASURED.items():
        cycles = chase.cycles_per_load(core, kib)
        print(f"  {kib:7,} KiB {cycles:6.1f} cycles a load, measured {measured:5.1f} {cycles / measured - 1:+7.1%}")
        yield abs(cycles / measured - 1) <= CHASE_ERROR


PARTS = {
    "routines": (routines.CORES, report_routines),
    "forms": (forms.CORES, report_forms),
    "sve": (sve.CORES, report_sve),
    "chase": (chase.CORES, report_chase),
}


def parse_options() -> argparse.Namespace:
    cores = sorted({core for measured, _ in PARTS.values() for core in measured})
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--cores", nargs="+", choices=cores, default=cores, metavar="CORE", help=", ".join(cores))
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS, metavar="PART", help=", ".join(PARTS))
    parser.add_argument("--worst", type=int, default=5, metavar="N", help="list the N worst of each kind")
    parser.add_argument("--match", type=re.compile, default="", metavar="REGEX", help="only the forms that match")
    parser.add_argument("--caveats", action="store_true", help="also list forms with a caveat, which never score")
    parser.add_argument("--mca", action="store_true", help="also score llvm-mca-19 on the same code")
    parser.add_argument(
        "--cache", type=Path, default=routines.WORK, metavar="DIR", help="where Debian's packages are kept"
    )
    parser.add_argument("--plot", type=Path, metavar="OUT.svg", help="draw the routines' cycles against silicon's")
    parser.set_defaults(points={})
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
    if options.plot:
        options.plot.write_text(plot.svg(options.points), encoding="utf-8")
    if not met:
        sys.exit("nothing was measured")
    if not all(met):
        sys.exit("a target was missed")


if __name__ == "__main__":
    try:
        main()
    except (optab.Error, OSError, subprocess.CalledProcessError) as error:
        sys.exit(str(error))
