"""Fuzz targets: functions of bytes that raise only for a bug. See docs/fuzzing.md."""

from importlib import import_module

from fuzz.target import Target

_HOMES = {
    "gnu": "sources",
    "apple": "sources",
    "go": "sources",
    "loops": "loops",
    "expressions": "expressions",
    "calls": "calls",
    "vectors": "vectors",
    "baselines": "baselines",
    "cores": "cores",
    "elf": "executables",
    "dwarf": "debug_info",
    "objects": "libraries",
    "gdb": "packets",
    "formats": "formats",
    "words": "words",
    "engines": "engines",
    "programs": "engines",
    "timing": "timing",
    "cache": "cache",
}
NAMES = tuple(_HOMES)


def target_named(name: str) -> Target:
    """Imported only now, so that atheris can instrument what it imports."""
    target: Target = getattr(import_module(f"fuzz.{_HOMES[name]}"), name.upper())
    return target
