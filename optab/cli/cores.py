"""`optab cores`: the built-in cores, or the figures of one."""

from collections.abc import Iterator, Mapping
from textwrap import wrap
from typing import Any

import click

from common.characters import printable
from optab.cli import WIDTH
from simulator.timing.cores import DEFAULT_CORE, Core, core_file, core_names, load_core, machine_names
from simulator.timing.cores.core import UNNAMED_PRODUCT, Cost

_LABEL = 16


@click.command("cores")
@click.argument("core", required=False)
def command(core: str | None) -> None:
    """List the cores, or show the figures of one CORE: a name or a TOML file.

    The list says how far each core's counts are from measurements of
    silicon. The figures are those in force, after `extends` and `like`. The core's
    file marks the ones that are guesses.

    \b
    Examples:
      optab cores
      optab cores neoverse-n1
    """
    lines = _listing() if core in (None, "none") else _details(str(core))
    click.echo("\n".join(map(printable, lines)))


def _listing() -> Iterator[str]:
    for name in core_names():
        core = load_core(name)
        yield from _entry(name, core.description + " (the default)" * (name == DEFAULT_CORE))
        if core.midr != UNNAMED_PRODUCT:
            yield from _trust(core)
    yield from _entry("none", "No timing: results only, at full speed")
    yield from ("", "Machines")
    for name in machine_names():
        yield from _entry(name, load_core(name).description)


def _trust(core: Core) -> Iterator[str]:
    if core.validation is None:
        yield from _entry("", "From figures for single instructions; not validated on routines")
    else:
        routines, mean, worst = core.validation
        yield from _entry("", f"Fitted to {routines} routines on silicon: mean error {mean:.1f}%, worst {worst:.0f}%")
    if "sve" in core.features and core.midr != UNNAMED_PRODUCT and core.name in core_names() + machine_names():
        yield from _entry("", f"SVE, {core.vector_bits} bits: fitted to Arm's figures, not to measurements")


def _details(name: str) -> Iterator[str]:
    core = load_core(name)
    yield from _entry(core.name, core.description)
    yield from _trust(core)
    yield f"{'file':{_LABEL}}{core_file(name)}"
    for key, value in _settings(core).items():
        yield from _entry(key, _text(value))
    yield from ("", "Classes")
    for label, (cost, overrides) in core.classes.items():
        stated = {key: value for key, value in cost._asdict().items() if value != Cost._field_defaults.get(key, {})}
        yield from _entry(label, _text(stated))
        for traits, fields in overrides:
            yield from _entry("", f"when {'+'.join(sorted(traits))}: {_text(fields)}")
    yield from ("", "Sources")
    for line in core.source.splitlines():
        yield from wrap(line, WIDTH, subsequent_indent=" " * 6)


def _settings(core: Core) -> dict[str, Any]:
    """The core's other fields, in the terms of its file."""
    settings = {key: value for key, value in core._asdict().items() if value is not None}
    for key in ("name", "description", "source", "validation", "classes", "caches", "page", "tlbs"):
        settings.pop(key, None)
    settings["midr"] = f"{core.midr:#010x}"
    settings["features"] = " ".join(sorted(core.features))
    settings["pipes"] = ", ".join(
        f"{group}({len(pipes)})" if pipes[1:] else group for group, pipes in core.pipes.items()
    )
    for level, (sets, ways, miss, bandwidth) in core.caches.items():
        settings[level] = {"kib": sets * ways * core.line // 1024, "ways": ways, "miss": miss}
        settings[level] |= {"bandwidth": bandwidth} if bandwidth else {}
    if core.tlbs:
        settings["tlb"] = {"page": core.page} | {level: tlb._asdict() for level, tlb in core.tlbs.items()}
    return settings


def _text(value: Any) -> str:
    if hasattr(value, "_asdict"):
        value = value._asdict()
    if not isinstance(value, Mapping):
        return str(value).lower() if isinstance(value, bool) else str(value)
    return ", ".join(
        f"{key}={{{_text(part)}}}" if isinstance(part, Mapping | tuple) else f"{key}={_text(part)}"
        for key, part in value.items()
    )


def _entry(label: str, text: str) -> list[str]:
    first = f"{label:{_LABEL - 1}} "
    return wrap(text, WIDTH, initial_indent=first, subsequent_indent=" " * (_LABEL + 2)) or [label]
