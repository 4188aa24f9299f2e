"""`optab asm`."""

import sys

import click

from assembler.elf_writer import executable
from assembler.linker import link
from assembler.listing import listing, to_hex
from assembler.source import SYNTAXES
from optab.files import write_output
from optab.program import assemble_files, read_files


@click.command("asm")
@click.argument("files", metavar="FILE...", nargs=-1, required=True)
@click.option("-o", "output", metavar="OUT", help="Write to OUT; an executable unless -f says otherwise.")
@click.option("-f", "kind", type=click.Choice(["exe", "bin", "hex"]), help="Static ELF, or the text as bytes or words.")
@click.option("--syntax", type=click.Choice(SYNTAXES), help="By default go for a file with a TEXT, else gnu.")
@click.option("-I", "include_dirs", metavar="DIR", multiple=True, help="Look for included files in DIR.")
@click.option("-D", "defines", metavar="NAME[=VALUE]", multiple=True, help="Define NAME; the default value is 1.")
def command(
    files: tuple[str, ...],
    output: str | None,
    kind: str | None,
    syntax: str | None,
    include_dirs: tuple[str, ...],
    defines: tuple[str, ...],
) -> None:
    """Assemble and link source files.

    Without -o or -f, print a listing: address, words, size, source.

    \b
    Examples:
      optab asm examples/hello.s -o hello
      echo 'sdiv x0, x1, x2' | optab asm - -f hex
    """
    if kind in ("exe", "bin") and output is None and sys.stdout.isatty():
        raise click.UsageError(f"-f {kind} is binary; name a file with -o")
    values = {name: value if sign else "1" for name, sign, value in (define.partition("=") for define in defines)}
    objects = assemble_files(read_files(files), syntax, include_dirs, values)
    image = link(objects)
    if output is None and kind is None:
        write_output("-", "".join(f"{row}\n" for row in listing(objects)).encode())
    elif kind in ("bin", "hex"):
        write_output(output or "-", image.text if kind == "bin" else to_hex(image.text).encode(), files)
    else:
        write_output(output or "-", executable(image), files, executable=True)
