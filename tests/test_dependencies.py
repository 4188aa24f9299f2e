"""pyproject.toml declares the libraries that the product imports, and no others."""

import ast
import re
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

ROOT = Path(__file__).parents[1]
SETTINGS = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))
PACKAGES = SETTINGS["tool"]["importlinter"]["root_packages"]


def imports(path):
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and not node.level:
            yield node.module


def project_name(requirement):
    return re.match(r"[\w-]+", requirement)[0].lower().replace("_", "-")


def test_the_declared_libraries_are_the_imported_ones():
    files = [path for package in PACKAGES for path in (ROOT / package).rglob("*.py")]
    modules = {name.partition(".")[0] for path in files for name in imports(path)}
    providers = packages_distributions()
    imported = {project_name(providers[name][0]) for name in modules - sys.stdlib_module_names - {*PACKAGES}}
    project = SETTINGS["project"]
    assert imported == set(map(project_name, project["dependencies"] + project["optional-dependencies"]["testing"]))
