"""Baseline files, through to the table that judges a row by them."""

import json
from contextlib import suppress
from random import Random

import optab
from fuzz.confinement import confined, saved
from fuzz.target import Target
from fuzz.text import TextMutator
from fuzz.vectors import change_value
from optab.benchmarking.baseline import Baseline
from optab.benchmarking.rendering.table import table

_ROW = optab.Row(call='f(n, "a b")', core="simple", vary={"n": 4}, instructions=9, cycles=12)


def check_baseline(data: bytes) -> None:
    path = saved("baseline.json", data)
    with confined(), suppress(optab.Error):
        list(table([Baseline(str(path), 1, cold=False).judged(_ROW)]))


def baseline_seeds() -> list[bytes]:
    rows = [{key: getattr(_ROW, key) for key in ("call", "core", "vary", "cycles")}]
    return [json.dumps(each).encode() for each in (rows, {"cold": False, "rows": rows * 2})]


_change_text = TextMutator(baseline_seeds, ["//", "/*", "*/", "NaN", "null", "\\u", "none", "instructions"])


def mutate_baseline(data: bytes, random: Random) -> bytes:
    with suppress(ValueError, RecursionError):  # It is no longer plain JSON.
        if random.random() < 0.7:
            return change_value(data, random)
    return _change_text(data, random)


BASELINES = Target(check_baseline, baseline_seeds, mutate_baseline)
