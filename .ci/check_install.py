"""Installs optab as a user does, in a new venv outside the checkout and with no compiler, and tries every command.

It builds an sdist, and a wheel from that. With --git it installs the last commit from a git+file URL instead.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from zipfile import ZipFile

ROOT = Path(__file__).resolve().parents[1]
PACKAGES = ("common", "isa", "assembler", "simulator", "codegen", "optab")
SHIPPED = ("*.py", "py.typed", "cores/*.toml", "templates/*", "runtime/*.s", "go/*.h")
SOURCES = {
    "hello.s": """
        .globl main
main:   stp x29, x30, [sp, #-16]!
        adr x0, format
        mov x1, #42
        bl printf
        mov w0, #0
        ldp x29, x30, [sp], #16
        ret
format: .asciz "answer %d\\n"
""",
    "long.s": "ldr x0, =1000000\n1: subs x0, x0, #1\nb.ne 1b\n",
    "loop.s": "mov x0, #50\n1: sdiv x1, x0, x0\nsubs x0, x0, #1\nb.ne 1b\n",
    "go.s": '#include "textflag.h"\n#include "funcdata.h"\nTEXT ·f(SB), NOSPLIT, $0-0\nSDIV R2, R1, R0\nRET\n',
}
# Each command, and something that it must print.
COMMANDS = (
    ("--version", "version"),
    ("demo", "29 of 29 passed"),
    ("asm loop.s", "9ac00c01"),
    ("asm go.s -f hex", "9ac20c20"),
    ("asm loop.s -o loop", ""),
    ("dis loop", "x1, x0, x0"),
    ("dis loop --syntax go", "SDIV"),
    ("run hello.s", "answer 42"),
    ("run long.s --json -", '"instructions": 2000001'),
    ("profile loop.s --pipeline --html loop.html", "sdiv"),
    ("lower a@b a=3x4xf32 b=4x5xf32", "fmla"),
    ("check --lower a*b a=?xbf16 b=?xbf16 --core neoverse-n1", "1 of 1 passed"),
    ("isa sdiv", "sdiv"),
    ("cores", "neoverse-n1"),
)
STRATEGY = "import hypothesis, optab.testing; print(hypothesis.find(optab.testing.texts('sdiv'), bool))"


def run(*command, prints="", **options):
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, encoding="utf-8", **options)
    if done.returncode or prints not in done.stdout:
        sys.exit(f"{done.stdout}\n{' '.join(map(str, command))}: status {done.returncode}; wanted 0 and {prints!r}")


def built_wheel(folder):
    run(sys.executable, "-m", "build", "--outdir", folder, ROOT)
    (wheel,) = folder.glob("*.whl")
    return wheel


def check_contents(wheel):
    files = [path for package in PACKAGES for pattern in SHIPPED for path in (ROOT / package).rglob(pattern)]
    wanted = {path.relative_to(ROOT).as_posix() for path in files}
    wanted |= {f"optab/demo_vectors/{name}" for name in ("div.json", "mul.json", "matmul.json", "LICENSE-WPT.md")}
    with ZipFile(wheel) as archive:
        found = {name for name in archive.namelist() if ".dist-info/" not in name}
    if found != wanted:
        sys.exit(f"{wheel.name} lacks {sorted(wanted - found)} and should not have {sorted(found - wanted)}")


def check_install(python, url, folder):
    scripts = folder / "venv" / ("Scripts" if os.name == "nt" else "bin")
    install = (scripts / "python", "-m", "pip", "install", "--only-binary", ":all:")
    user = {name: value for name, value in os.environ.items() if not name.startswith(("PYTHON", "OPTAB"))}
    user |= {"PATH": str(scripts), "OPTAB_CACHE": str(folder / "cache"), "PYTHONIOENCODING": "utf-8"}
    run(python, "-m", "venv", scripts.parent)
    run(*install, url, cwd=folder)
    for name, text in SOURCES.items():
        (folder / name).write_text(text, encoding="utf-8")
    for arguments, prints in COMMANDS:
        run(scripts / "optab", *arguments.split(), prints=prints, cwd=folder, env=user)
    if "sdiv" not in (folder / "loop.html").read_text(encoding="utf-8"):
        sys.exit("the page lacks the listing")
    # Only now, to show that the commands need no extra.
    run(*install, "optab[testing]", cwd=folder)
    run(scripts / "python", "-c", STRATEGY, prints="sdiv", cwd=folder, env=user)


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("pythons", metavar="PYTHON", nargs="*", default=[sys.executable])
    parser.add_argument("--git", action="store_true", help="install the last commit from a git+file URL")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="optab é ") as scratch:
        if options.git:
            url = f"git+{ROOT.as_uri()}"
        else:
            wheel = built_wheel(Path(scratch))
            check_contents(wheel)
            url = wheel.as_uri()
        for python in options.pythons:
            check_install(python, url, Path(tempfile.mkdtemp(dir=scratch)))
            print(f"{python}: installed from {'git' if options.git else 'the wheel'}, and every command works")


if __name__ == "__main__":
    main()
