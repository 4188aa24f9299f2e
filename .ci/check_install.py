"""Installs optab as a user does, in a new venv outside the checkout and with no compiler, and tests it there.

A wheel, built from an sdist, is installed for each Python. The last commit is installed from a git+file URL for the
first. The tests run in a folder where a module of the user's has the name of each of the checkout's other packages.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any
from zipfile import ZipFile

ROOT = Path(__file__).resolve().parents[1]
MOVED = ("common", "isa", "assembler", "simulator", "codegen")
SHIPPED = ("*.py", "py.typed", "cores/**/*.toml", "templates/*", "runtime/*.s", "go/*.h")
# The checkout's tests of the public API. They import none of the moved packages, and need no oracle.
PUBLIC_TESTS = (
    "tests/test_compatibility.py",
    "tests/optab/test_machine.py",
    "tests/optab/test_bad_calls.py",
    "tests/optab/test_bad_data.py",
    "tests/optab/profiling/test_analysis.py",
    "tests/optab/profiling/test_diagram.py",
    "tests/optab/checking/test_graphs.py",
    "tests/optab/checking/test_user_kernels.py",
)


def run(*command: str | Path, **options: Any) -> str:
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, encoding="utf-8", **options)
    if done.returncode:
        sys.exit(f"{done.stdout}\n{' '.join(map(str, command))}: status {done.returncode}")
    return str(done.stdout)


def built_wheel(folder: Path) -> Path:
    run(sys.executable, "-m", "build", "--outdir", folder, ROOT)
    (wheel,) = folder.glob("*.whl")
    return wheel


def shipped(package: str) -> set[str]:
    return {path.relative_to(ROOT).as_posix() for pattern in SHIPPED for path in (ROOT / package).rglob(pattern)}


def check_contents(wheel: Path) -> None:
    wanted = shipped("optab") | {f"optab/{name}" for package in MOVED for name in shipped(package)}
    wanted |= {f"optab/demo_vectors/{name}" for name in ("div.json", "mul.json", "matmul.json", "LICENSE-WPT.md")}
    with ZipFile(wheel) as archive:
        found = {name for name in archive.namelist() if ".dist-info/" not in name}
    if found != wanted:
        sys.exit(f"{wheel.name} lacks {sorted(wanted - found)} and should not have {sorted(found - wanted)}")


def fill_users_folder(folder: Path) -> None:
    for name in ("tests", "examples", "docs"):
        # conftest.py prepares the checkout's packages.
        shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("conftest.py", "__pycache__"))
    shutil.copy(ROOT / ".ci" / "test_installed.py", folder)
    for name in MOVED:
        (folder / f"{name}.py").write_text(f'raise RuntimeError("this is the user\'s {name}.py")\n', encoding="utf-8")


def check_install(python: str, url: str, scratch: Path) -> str:
    """Gives pytest's summary."""
    scripts, folder = scratch / "venv" / ("Scripts" if os.name == "nt" else "bin"), scratch / "user"
    install = (scripts / "python", "-m", "pip", "install", "--no-compile", "--only-binary", ":all:")
    user = {name: value for name, value in os.environ.items() if not name.startswith(("PYTHON", "OPTAB"))}
    user |= {"PATH": str(scripts), "OPTAB_CACHE": str(scratch / "cache"), "PYTHONIOENCODING": "utf-8"}
    pytest = (scripts / "python", "-m", "pytest", "-q", "--tb=short", "--import-mode=importlib")
    run(python, "-m", "venv", scripts.parent)
    run(*install, url, "pytest", cwd=scratch)
    fill_users_folder(folder)
    # The extra comes second, to show that the commands need none.
    commands = run(*pytest, "test_installed.py::test_command", cwd=folder, env=user)
    run(*install, "optab[testing]", cwd=scratch)
    others = ("test_installed.py", "--deselect", "test_installed.py::test_command", *PUBLIC_TESTS)
    with_a_shell = user | {"PATH": os.pathsep.join((str(scripts), os.defpath))}
    library = run(*pytest, *others, cwd=folder, env=with_a_shell)
    return f"commands: {commands.splitlines()[-1]}; library: {library.splitlines()[-1]}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("pythons", metavar="PYTHON", nargs="*", default=[sys.executable])
    pythons = parser.parse_args().pythons
    with tempfile.TemporaryDirectory(prefix="optab é ") as scratch:
        wheel = built_wheel(Path(scratch))
        check_contents(wheel)
        installs = [(python, "the wheel", wheel.as_uri()) for python in pythons]
        for python, source, url in [*installs, (pythons[0], "git", f"git+{ROOT.as_uri()}")]:
            summary = check_install(python, url, Path(tempfile.mkdtemp(dir=scratch)))
            print(f"{python}, from {source}: {summary}", flush=True)


if __name__ == "__main__":
    main()
