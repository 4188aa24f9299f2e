"""`optab loop`."""

import json
import re

import click

from assembler.text.files import decode_source
from common.errors import Error
from optab.cli.outputs import colour_choice
from optab.cli.run_options import vector_bits_option
from optab.cli.sources import source_options
from optab.files import check_output, write_output
from optab.looping.bodies import choose_bodies
from optab.looping.estimate import Estimate, estimate
from optab.looping.markers import Region
from optab.looping.pasted import assemble_pasted
from optab.looping.report import document, report
from optab.program import is_binary, read_files
from optab.targets import is_c_source
from simulator.timing.cores import DEFAULT_CORE, optional_core


def _region(ctx: click.Context, option: click.Parameter, given: str | None) -> Region | None:
    if given is None:
        return None
    found = re.fullmatch(r"([0-9]{1,12})(?:-([0-9]{1,12}))?", given.strip())
    if not found or not 1 <= int(found[1]) <= int(found[2] or found[1]):
        raise click.BadParameter(f"{given!r} is not a first line and a last, such as 12-20")
    return Region(int(found[1]), int(found[2] or found[1]))


@click.command("loop")
@click.argument("file", metavar="FILE")
@click.option("--lines", "region", metavar="A-B", callback=_region, help="Take the body from these lines.")
@click.option(
    "--core",
    "names",
    metavar="CORE",
    multiple=True,
    default=[DEFAULT_CORE],
    show_default=True,
    help="A name or a TOML file. Repeat it to compare.",
)
@vector_bits_option
@click.option("--pipeline", is_flag=True, help="Draw a steady iteration.")
@click.option("--json", "json_path", metavar="OUT", help="Also write the figures as JSON.")
@source_options
def command(
    file: str,
    region: Region | None,
    names: tuple[str, ...],
    vector_bits: int | None,
    pipeline: bool,
    json_path: str | None,
    syntax: str | None,
    include_dirs: tuple[str, ...],
    defines: dict[str, str],
) -> None:
    """Time a loop's body without running it, and show its limit.

    FILE is assembly, or - for standard input. The body is the --lines, or what LLVM-MCA-BEGIN and LLVM-MCA-END comments
    mark, or each innermost loop, or else all of it. Loads hit, nothing aliases, and a closing branch is taken.

    \b
    Examples (examples/ is in optab's source tree):
      optab loop examples/kernels/dot.s --core neoverse-n1 --core apple-m1
      echo 'ldr q1, [x0], #16; fmla v0.4s, v1.4s, v2.4s' | optab loop -
    """
    if "none" in names:
        raise click.UsageError("--core none counts no cycles; name a core")
    cores = [core for name in names if (core := optional_core(name, vector_bits))]
    ((name, data),) = read_files([file])
    if is_c_source(file) or is_binary(data):
        way = "'optab dis' prints a binary's" if is_binary(data) else "a compiler's -S writes that"
        raise Error(f"{name}: error: 'optab loop' takes assembly text; {way}, and 'optab bench' takes this file")
    text = decode_source(data)
    # The preprocessor's macros, and so the body, may differ with the core's features.
    features = {core.features for core in cores}
    units = {each: assemble_pasted(text, name, syntax, include_dirs, defines, each) for each in features}
    bodies = {each: choose_bodies(unit, text, name, region) for each, unit in units.items()}
    check_output(json_path)
    groups: dict[tuple[object, ...], list[Estimate]] = {}
    for core in cores:
        for number, body in enumerate(bodies[core.features]):
            groups.setdefault((number, body.place, *body.words), []).append(estimate(core, body))
    if json_path is not None:
        documents = [document(each) for group in groups.values() for each in group]
        write_output(json_path, f"{json.dumps(documents if len(documents) > 1 else documents[0], indent=2)}\n".encode())
    reports = ("\n".join(report(group, pipeline)) for group in groups.values())
    click.echo("\n\n".join(reports), err=json_path == "-", color=colour_choice())
