"""The values of `--vary`."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice

import click

_MOST_VALUES = 100_000  # No benchmark may have more rows.
_INTEGER = re.compile(r"[-+]?(?:0[xX][0-9a-fA-F]{1,20}|0|[1-9][0-9_]{0,30})")
_RANGE = re.compile(r"(-?[0-9]{1,20})\.\.(-?[0-9]{1,20})(?:([+x])([0-9]{1,20}))?")


def varied_values(ctx: click.Context, option: click.Parameter, given: Sequence[str]) -> dict[str, list[int]]:
    vary: dict[str, list[int]] = {}
    for text in given:
        name, sign, items = (part.strip() for part in text.partition("="))
        if not (name.isidentifier() and sign):
            raise click.BadParameter(f"{text!r:.60} is not a name and its values, such as n=64,256")
        if name in vary:
            raise click.BadParameter(f"{name} is given twice; list its values together, as in {name}=64,256")
        values = (value for item in items.split(",") for value in _values(item.strip()))
        vary[name] = list(islice(values, _MOST_VALUES + 1))
        if len(vary[name]) > _MOST_VALUES:
            raise click.BadParameter(f"{name} alone is past the limit of {_MOST_VALUES:,} rows")
    return vary


def _values(item: str) -> Iterator[int]:
    if _INTEGER.fullmatch(item):
        yield int(item.replace("_", ""), 0)
        return
    if not (found := _RANGE.fullmatch(item)):
        raise click.BadParameter(
            f"{item!r:.60} is not a whole number, such as 1024, or a range, such as 1..64, 16..256+16 or 64..4096x2"
        )
    value, last, multiplies, step = int(found[1]), int(found[2]), found[3] == "x", int(found[4] or 1)
    if value > last or step <= multiplies or (multiplies and value <= 0):
        raise click.BadParameter(f"the range {item} must rise from its first value to its last")
    while value <= last:
        yield value
        value = value * step if multiplies else value + step
