"""Whole files, as Go's assembler makes them."""

import os
import re
import tempfile
from functools import cache
from pathlib import Path

from assembler.go import assemble_object
from tests.oracles import run

PACKAGE = "internal/bytealg"  # One of the few that may write <ABIInternal>.
_SYMBOL = re.compile(r"^(\S+) (S[A-Z]+) .*?size=(\d+).*\n((?:\t.*\n)*)", re.M)
_DUMP = re.compile(r"^\t0x[0-9a-f]+((?: [0-9a-f]{2}(?= ))+)", re.M)
_RELOCATION = re.compile(r"^\trel (\d+)\+[48] t=\w+ (\S+?)\+(-?\d+)$", re.M)


@cache
def go_root():
    return Path(run("go", "env", "GOROOT").decode().strip())


def _plain(name):
    """Go's listing does not mark private names, and each assembler has its own names for constants."""
    name = re.sub(r"<.*>$", "", name).removeprefix(f"{PACKAGE}.")
    return "a constant" if name.startswith(("$", ".L")) else name


def go_symbols(source):
    """For each function and variable, its bytes before linking and the (offset, symbol, addend) of its relocations."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "f.s").write_text(source, encoding="utf-8")
        Path(folder, "go_asm.h").touch()
        options = ["-S", "-p", PACKAGE, "-I", go_root() / "pkg/include", "-D", "GOOS_linux", "-D", "GOARCH_arm64"]
        target = os.environ | {"GOOS": "linux", "GOARCH": "arm64"}
        listing = run("go", "tool", "asm", *options, "f.s", cwd=folder, env=target).decode(errors="replace")
    return {
        _plain(name): (
            bytes.fromhex("".join(_DUMP.findall(body))).ljust(int(size), b"\0"),
            {(int(offset), _plain(to), int(addend)) for offset, to, addend in _RELOCATION.findall(body)},
        )
        for name, kind, size, body in _SYMBOL.findall(listing)
        if "DWARF" not in kind and not name.startswith(("$", "gclocals"))
    }


def assert_as_go(source):
    ours = assemble_object(source, "f.s")
    ours.diagnostics.check()
    symbols = {_plain(name): symbol for name, symbol in ours.symbols.items() if not name.startswith(".L")}
    expected = go_symbols(source)
    assert symbols.keys() == expected.keys()
    for name, (data, relocations) in expected.items():
        section, start, _ = symbols[name]
        assert bytes(section.data[start : start + len(data)]).ljust(len(data), b"\0").hex(" ", 4) == data.hex(" ", 4), (
            name
        )
        assert relocations == {
            (reference.offset - start, _plain(reference.symbol), reference.addend)
            for reference in section.references
            if reference.offset - start in range(len(data)) and reference.modifier != "lo12"  # Go has one for both.
        }, name
