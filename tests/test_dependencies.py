"""pyproject.toml declares the libraries that the product imports, and no others."""

import re
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

ROOT = Path(__file__).parents[1]
SETTINGS = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))
PACKAGES = SETTINGS["tool"]["importlinter"]["root_packages"]
IMPORT = re.compile(r"^ *(?:import (\w+)[\w.]*(?: as \w+)?(?:  #.*)?$|from (\w+)[\w.]* import )", re.MULTILINE)


def project_name(requirement):
    return re.match(r"[\w-]+", requirement)[0].lower().replace("_", "-")


def test_the_declared_libraries_are_the_imported_ones():
    files = [path for package in PACKAGES for path in (ROOT / package).rglob("*.py")]
    modules = {"".join(found) for path in files for found in IMPORT.findall(path.read_text(encoding="utf-8"))}
    providers = packages_distributions()
    imported = {project_name(providers[name][0]) for name in modules - sys.stdlib_module_names - {*PACKAGES}}
    project = SETTINGS["project"]
    assert imported == set(map(project_name, project["dependencies"] + project["optional-dependencies"]["testing"]))
