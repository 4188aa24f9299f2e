"""Cores as data: the TOML files in this folder, or a user's own."""

import os
from functools import cache
from numbers import Integral
from pathlib import Path
from typing import Any

from common.characters import first_oddity, printable
from common.errors import Error, quoted
from isa.registers import VECTOR_LENGTHS
from simulator.timing.cores.core import Core
from simulator.timing.cores.section import Section, suggestion

__all__ = [
    "DEFAULT_CORE",
    "Core",
    "core_file",
    "core_names",
    "cores_with",
    "load_core",
    "machine_names",
    "optional_core",
]

DEFAULT_CORE = "cortex-a53"
_FOLDER = Path(__file__).parent
_MACHINES = _FOLDER / "machines"
_MAX_BASES = 100
_REPLACED_WHOLE = ("uses", "reads")  # as under `like`; merging could never take a pipe away


@cache
def core_names() -> tuple[str, ...]:
    """The built-in cores."""
    return tuple(sorted(path.stem for path in _FOLDER.glob("*.toml")))


@cache
def machine_names() -> tuple[str, ...]:
    """Computers that people use. Each is one of the cores, with that machine's caches and features."""
    return tuple(sorted(path.stem for path in _MACHINES.glob("*.toml")))


def cores_with(feature: str) -> list[str]:
    """The built-in cores that have an ISA feature."""
    return [name for name in core_names() if feature in _built_in(name).features]


def load_core(name_or_path: str | os.PathLike[str]) -> Core:
    """A built-in core by its name, or the core in a TOML file."""
    name = os.fsdecode(name_or_path)
    return _built_in(name) if name in core_names() + machine_names() else _read(core_file(name))


def optional_core(choice: str | os.PathLike[str] | None, vector_bits: int | None = None) -> Core | None:
    """A user's choice of core, which may be None or "none", for no timing, and of SVE's length, if it has a choice."""
    if not isinstance(choice, str | os.PathLike | None):
        raise Error(f"error: core must be a name, the path of a TOML file, or None, not {type(choice).__name__}")
    if vector_bits is not None and not (isinstance(vector_bits, Integral) and vector_bits in VECTOR_LENGTHS):
        raise Error(f"error: a vector has 128, 256, 512, 1024 or 2048 bits, not {quoted(vector_bits)}")
    core = None if choice is None or choice == "none" else load_core(choice)
    if core is None or vector_bits in (None, core.vector_bits):
        return core
    if choice == "simple" and vector_bits:
        return core._replace(vector_bits=int(vector_bits))
    has = f"vectors of {core.vector_bits} bits" if "sve" in core.features else "no SVE"
    raise Error(f"error: {core.name} has {has}\nhint: for {vector_bits} bits, choose the core none or simple")


def core_file(name: str) -> Path:
    """The file that a name or a path stands for."""
    if path := _find(name, Path()):
        return path
    raise Error(f"error: {_unknown(name)}")


def _find(name: str, folder: Path) -> Path | None:
    if name in core_names():
        return _FOLDER / f"{name}.toml"
    if name in machine_names():
        return _MACHINES / f"{name}.toml"
    return folder / name if name.endswith(".toml") or os.path.exists(folder / name) else None


def _unknown(name: str) -> str:
    hint = suggestion(name, core_names() + machine_names())
    return f"'{name}' is neither a core nor a TOML file{first_oddity(name)}; {hint}"


@cache
def _built_in(name: str) -> Core:
    return _read(core_file(name))


def _read(path: Path) -> Core:
    """Each base is checked as a core of its own, so that an error names the file that is at fault."""
    from simulator.timing.cores.reader import read_core

    values: dict[str, Any] = {}
    for link, own in reversed(_lineage(path)):
        values.pop("validation", None)  # It says nothing of a core that has been changed.
        values = _merged(values, own)
        core = read_core(printable(link.stem), Section(values, str(link)))
    return core


def _lineage(path: Path) -> list[tuple[Path, dict[str, Any]]]:
    """A file and its values, then the file that it extends, and so on."""
    from simulator.timing.cores.toml_text import read_toml

    lineage = [(path, read_toml(path))]
    while "extends" in lineage[-1][1]:
        path, values = lineage[-1]
        file = Section(values, str(path))
        name = file.get("extends", str)
        base = _find(os.fsdecode(name.encode()), path.parent)  # The name is UTF-8, whatever the locale.
        if base is None:
            raise file.error("extends", _unknown(name))
        if not os.path.isfile(base):
            raise file.error("extends", f"there is no file {base}")
        if any(base.samefile(link) for link, _ in lineage):
            raise file.error("extends", f"'{name}' makes a cycle: a core cannot derive from itself")
        if len(lineage) > _MAX_BASES:
            raise file.error("extends", f"a core derives from at most {_MAX_BASES} others")
        lineage.append((base, read_toml(base)))
    return lineage


def _merged(base: dict[str, Any], own: dict[str, Any]) -> dict[str, Any]:
    merged = base | own
    for key, value in own.items():
        if isinstance(value, dict) and isinstance(base.get(key), dict) and key not in _REPLACED_WHOLE:
            merged[key] = _merged(base[key], value)
    return merged
