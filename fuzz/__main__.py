"""Runs the targets one after another, each in a process of its own."""

import re
import subprocess
import sys
import time
from pathlib import Path

import click

from fuzz import NAMES
from fuzz.target import ROOT

# libFuzzer's own limits catch what Python cannot interrupt.
_FLAGS = ("-len_control=0", "-timeout=120", "-report_slow_units=120", "-rss_limit_mb=4096", "-print_final_stats=1")


@click.command()
@click.argument("names", nargs=-1, type=click.Choice(NAMES), metavar="[TARGET]...")
@click.option("--seconds", default=1800, show_default=True, help="For all the targets together.")
@click.option("--corpus", type=Path, default=ROOT / ".fuzz", help="Where inputs, logs and findings are kept.")
def main(names: tuple[str, ...], seconds: int, corpus: Path) -> None:
    """Fuzz optab. The status is 1 if anything was found.

    \b
    Example:
      python -m fuzz gnu go --seconds 120
    """
    names = names or NAMES
    clean = [_fuzz(name, max(seconds // len(names), 1), corpus.resolve() / name) for name in names]
    sys.exit(not all(clean))


def _fuzz(name: str, seconds: int, folder: Path) -> bool:
    inputs, findings, log = folder / "inputs", folder / "findings", folder / "log"
    for each in (inputs, findings):
        each.mkdir(parents=True, exist_ok=True)
    for finding in list(findings.iterdir()):  # It is found again at once, unless it has been fixed.
        finding.replace(inputs / finding.name)
    flags = [*_FLAGS, f"-max_total_time={seconds}", f"-artifact_prefix={findings}/"]
    command = [sys.executable, "-m", "fuzz.worker", name, str(inputs), str(findings), *flags]
    start = time.monotonic()
    with log.open("wb") as output:
        status = subprocess.run(command, cwd=ROOT, stdin=subprocess.DEVNULL, stdout=output, stderr=output).returncode
    runs = re.search(rb"number_of_executed_units: (\d+)", log.read_bytes())
    found = sorted(findings.iterdir())
    verdict = f"FAILED: see {log}" if status or found else "clean"
    click.echo(f"{name:12}{int(runs[1]) if runs else 0:>10,} inputs in {time.monotonic() - start:4.0f} s  {verdict}")
    for finding in found:
        click.echo(f"  {finding}")
    return not (status or found)


main()
