"""Prints docs/instructions.md from the table."""

import sys
from collections import defaultdict
from importlib import import_module
from pkgutil import walk_packages
from textwrap import fill

from isa import table
from isa.features import FEATURES, architecture
from isa.forms import forms_of
from isa.row import Spelling
from isa.table import whole

INTRODUCTION = """# Instructions

Generated from the table. After the features, each section is a file of `isa/table/`, with its mnemonics and aliases by
feature; `base` is Armv8.0-A. `optab isa MNEMONIC` shows the rows, and `optab isa --syntax go` lists Go's spellings."""


def _code(words):
    return " ".join(f"`{word}`" for word in words.split())


def features():
    header = "| Feature | For other tools | Macros, after `__ARM_FEATURE_` | Needs |\n|---|---|---|---|"
    rows = [
        f"| {each.name} | `{each.extension or architecture(each.since)}` | {_code(each.macros)} | {each.needs} |"
        for each in FEATURES.values()
    ]
    note = "Our assembler takes every feature without being asked. The macros follow the core."
    return ["## Features", note, "\n".join([header, *rows])]


def section(module):
    name = module.__name__.removeprefix(f"{table.__name__}.").replace(".", "/")
    by_feature = defaultdict(set)
    for form in (form for row in module.ROWS if not isinstance(row, Spelling) for form in forms_of(row)):
        by_feature[form.feature].add(form.mnemonic)
    lists = [f"- **{feature}**: {' '.join(sorted(by_feature[feature]))}" for feature in FEATURES if by_feature[feature]]
    return [f"## {name}", module.__doc__.split("\n")[0], "\n".join(fill(x, 120, subsequent_indent="  ") for x in lists)]


def page():
    modules = [import_module(each.name) for each in walk_packages(table.__path__, f"{table.__name__}.")]
    sections = (
        part for module in modules if hasattr(module, "ROWS") and module is not whole for part in section(module)
    )
    return "\n\n".join([INTRODUCTION, *features(), *sections]) + "\n"


if __name__ == "__main__":
    sys.stdout.write(page())
