"""Cores as data: the TOML files in this folder, or a user's own."""

import os
import tomllib
from functools import cache
from pathlib import Path

from isa.errors import Error
from simulator.cores.core import Core
from simulator.cores.reader import read_core
from simulator.cores.section import Section, suggestion

__all__ = ["DEFAULT_CORE", "Core", "core_names", "cores_with", "load_core"]

DEFAULT_CORE = "cortex-a53"
_FOLDER = Path(__file__).parent


@cache
def core_names() -> tuple[str, ...]:
    """The built-in cores."""
    return tuple(sorted(path.stem for path in _FOLDER.glob("*.toml")))


def cores_with(feature: str) -> list[str]:
    """The built-in cores that have an ISA feature."""
    return [name for name in core_names() if feature in _built_in(name).features]


def load_core(name_or_path: str | os.PathLike[str]) -> Core:
    """A built-in core by its name, or the core in a TOML file."""
    name = os.fspath(name_or_path)
    if name in core_names():
        return _built_in(name)
    if name.endswith(".toml") or os.path.exists(name):
        return _read(Path(name))
    raise Error(f"error: '{name}' is neither a core nor a TOML file; {suggestion(name, core_names())}")


@cache
def _built_in(name: str) -> Core:
    return _read(_FOLDER / f"{name}.toml")


def _read(path: Path) -> Core:
    try:
        values = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise Error(f"{path}: error: cannot read the core file: {error.strerror}") from None
    except UnicodeDecodeError:
        raise Error(f"{path}: error: a core file must be UTF-8 text") from None
    except (ValueError, RecursionError) as error:
        raise Error(f"{path}: error: not valid TOML: {error}") from None
    return read_core(path.stem, Section(values, str(path)))
