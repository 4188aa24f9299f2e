"""`optab isa`: the rows of the table."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from textwrap import wrap

import click

from common.errors import Error
from isa.diagnosis import closest
from isa.forms import Form, forms_named
from optab.cli import WIDTH
from optab.cli.isa_rows import GNU_COLUMNS, GO_COLUMNS, Listed, gnu_rows, go_rows
from simulator.timing.cores import Core, core_names, load_core
from simulator.timing.figures import example, figures

_CELL = 7


@click.command("isa")
@click.argument("mnemonic", required=False)
@click.option("--syntax", type=click.Choice(["gnu", "go"]), default="gnu", show_default=True, help="Whose rows.")
def command(mnemonic: str | None, syntax: str) -> None:
    """Print the instruction table, or the rows of one MNEMONIC.

    Each row has an opcode, operand classes and a size in bytes. A GNU row
    also has its shapes, timing class and bits; an alias or a Go row names
    the base instructions that it stands for. A GNU MNEMONIC also gets its
    latency and throughput on each core.

    \b
    Examples:
      optab isa sdiv
      optab isa REM --syntax go
    """
    heading, rows = (GO_COLUMNS, list(go_rows())) if syntax == "go" else (GNU_COLUMNS, list(gnu_rows()))
    if mnemonic is not None:
        rows = _named(rows, mnemonic, syntax)
    click.echo("\n".join(_aligned([heading, *rows])))
    if mnemonic is not None and syntax == "gnu":
        for line in _timings(mnemonic.lower()):
            click.echo(line)


def _timings(mnemonic: str) -> Iterator[str]:
    examples = {text: form for form in forms_named(mnemonic) if (text := example(form))}
    if not examples:
        return
    cores = [load_core(name) for name in core_names()]
    yield "\nLatency/instructions a cycle"
    yield _columns(core.name.rpartition("-")[2] for core in cores)
    for text, *cells in zip(examples, *(_cells(examples.values(), core) for core in cores), strict=True):
        yield text
        yield _columns(cells)


def _columns(cells: Iterable[str]) -> str:
    return "".join(f" {cell}".rjust(_CELL) for cell in cells)


def _cells(forms: Collection[Form], core: Core) -> list[str]:
    present = [form for form in forms if form.feature in core.features]
    found = dict(zip(present, figures(present, core), strict=True))
    return [_cell(*found[form]) if form in found else "absent" for form in forms]


def _cell(latency: float | None, per_cycle: float) -> str:
    return f"{'-' if latency is None else f'{latency:.0f}'}/{round(per_cycle, 2 if per_cycle < 1 else 1):g}"


def _named(rows: Sequence[Listed], mnemonic: str, syntax: str) -> list[Listed]:
    opcode = mnemonic.upper() if syntax == "go" else mnemonic.lower()
    if found := [row for row in rows if row.cells[0] == opcode]:
        return found
    close = closest(opcode, {row.cells[0] for row in rows})
    hint = f"\nhint: did you mean {close}?" if close else ""
    raise Error(f"error: no instruction {mnemonic!r} in --syntax {syntax}{hint}")


def _aligned(rows: Sequence[Listed]) -> Iterator[str]:
    """A row's detail goes on lines of its own if any would pass the width."""
    widths = [max(map(len, column)) + 2 for column in zip(*(row.cells for row in rows), strict=True)]
    fits = sum(widths) + max(len(row.detail) for row in rows) <= WIDTH
    indent = " " * widths[0]
    for cells, detail in rows:
        line = "".join(map(str.ljust, cells, widths))
        if fits:
            yield line + detail
        else:
            yield from wrap(line, WIDTH, subsequent_indent=indent)
            yield from wrap(detail, WIDTH, initial_indent=indent, subsequent_indent=indent)
