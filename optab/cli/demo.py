"""`optab demo`"""

from pathlib import Path

import click

from optab.cli.check import exit_with, show
from simulator.timing.cores import DEFAULT_CORE

_IN_A_WHEEL = Path(__file__).parents[1] / "demo_vectors"  # The build copies tests/vectors there.
VECTORS = _IN_A_WHEEL if _IN_A_WHEEL.is_dir() else Path(__file__).parents[2] / "tests" / "vectors"


@click.command("demo")
def command() -> None:
    """Check the div, mul and matmul vectors that come with optab.

    \b
    Example:
      optab demo
    """
    from optab.checking.checker import Checker
    from optab.checking.vector_files import find_files, read_suite

    click.echo(f"WebNN's vectors, lowered to NEON, assembled, and simulated on {DEFAULT_CORE}.\n")
    exit_with(show(Checker(), read_suite(find_files([VECTORS]))))
