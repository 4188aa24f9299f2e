"""Runs tests over every row with `optab.sampling`, so that a new row or operand class is tested with no new test.

OPTAB_SAMPLES=20 draws twenty times as many, OPTAB_QUICK=1 half as many, and OPTAB_SEED=1 others.
`pytest -k sqadd` picks a row.
"""

import os
from dataclasses import fields, is_dataclass, replace
from random import Random

import pytest

from isa.arguments import CONDITIONS, EXTENDS, SHIFTS, SP, PReg, Reg
from isa.forms import forms_of
from isa.row import Row
from isa.table.whole import ROWS
from optab.sampling import draw_arguments

QUICK = bool(os.environ.get("OPTAB_QUICK"))
SCALE = int(os.environ.get("OPTAB_SAMPLES", "1"))
BASE_ROWS = [row for row in ROWS if isinstance(row, Row)]
_ROWS_IN_A_BATCH = 64
_QUICK_SVE_STEP = 12


def thorough(test):
    """Leaves a slow test out of the quick run, without skipping it."""
    test.__test__ = not QUICK
    return test


def scaled(count):
    """How many to draw where a whole run draws `count`."""
    return (count + 1) // 2 * SCALE if QUICK else count * SCALE


def drawn(rows):
    """The quick run takes one in so many of SVE's rows, which are half of the table."""
    scalable = [row for row in rows if row.shapes[0].scalable]
    left_out = set(scalable) - set(scalable[::_QUICK_SVE_STEP]) if QUICK else ()
    return [row for row in rows if row not in left_out]


def for_each(rows):
    """Runs a test once for each `row`, named by its opcode."""
    return pytest.mark.parametrize("row", drawn(rows), ids=lambda row: row.opcode.replace("*", ""))


def batched(request, work):
    """A function from a row to its entry in `work(rows)`, which is given many of the selected rows at a time."""
    tests = [item for item in request.session.items if request.fixturename in getattr(item, "fixturenames", ())]
    rows = list(dict.fromkeys(test.callspec.params["row"] for test in tests))
    results = {}

    def result(row):
        if row not in results:
            start = rows.index(row) // _ROWS_IN_A_BATCH * _ROWS_IN_A_BATCH
            results.update(work(rows[start : start + _ROWS_IN_A_BATCH]))
        return results[row]

    return result


def seeded(form):
    """A form's own source of randomness, so that a failure comes back when its row is run alone."""
    return Random(f"{os.environ.get('OPTAB_SEED', '')} {form} {form.pattern.value}")


def samples(row, draw, count):
    """Pairs of a form and something drawn for it: `count` for each form, and more where a row has few forms."""
    for form in forms_of(row):
        random = seeded(form)
        made = [draw(form, random) for _ in range(scaled(count * max(1, 4 // len(row.shapes))))]
        yield from ((form, sample) for sample in dict.fromkeys(made))


def draw_mutant(form, random):
    """A form's arguments with one detail changed, often to just past the end of a range."""
    arguments = list(draw_arguments(form, random))
    if arguments:
        index = random.randrange(len(arguments))
        arguments[index] = _mutate(arguments[index], random)
    return tuple(arguments)


def _mutate(argument, random):
    if isinstance(argument, Reg):
        bank = random.choice("wx") if argument.bank in "wx" else argument.bank
        return Reg(bank, random.choice((15, 16, 30, 31, SP if bank in "wx" else 0)))
    if isinstance(argument, PReg):
        suffix = random.choice((argument.suffix, "", "/m", "/z", ".b", ".d"))
        return PReg(random.choice((argument.number, 7, 8, 15)), suffix)
    present = [field.name for field in fields(argument) if getattr(argument, field.name) is not None]
    name = random.choice(present)
    return replace(argument, **{name: _mutate_part(name, getattr(argument, name), random)})


def _mutate_part(name, old, random):
    if is_dataclass(old):
        return _mutate(old, random)
    if isinstance(old, float):
        return random.choice((old * 16, old / 16, old + 1 / 64, -old))
    if isinstance(old, int) and name in ("value", "offset", "amount", "index"):
        edge = 1 << random.randrange(random.choice((7, 7, 16, 34)))
        new = random.choice((old + 1, old - 1, old * 2, -old, edge, edge - 1, edge + 1, -edge, -edge - 1))
        return abs(new) if name in ("amount", "index") else new
    choices = {
        "number": (7, 8, 15, 16, 31),
        "count": (1, 2, 3, 4),
        "how": (*SHIFTS, *EXTENDS, "msl"),
        "text": CONDITIONS,
        "element": "bhsd",
        "arrangement": ("8b", "16b", "4h", "8h", "2s", "4s", "1d", "2d"),
    }
    return random.choice(choices.get(name, (old,)))
