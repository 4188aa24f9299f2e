"""Go's own assembler, as an oracle."""

import os
import re
import tempfile
from pathlib import Path

from tests.oracles import run


def go_listing(source):
    """The offset of each source line that `go tool asm` lists, and the bytes of its one function."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "f.s").write_text(source, encoding="utf-8")
        headers = Path(run("go", "env", "GOROOT").decode().strip(), "pkg", "include")
        target = os.environ | {"GOOS": "linux", "GOARCH": "arm64"}
        listing = run("go", "tool", "asm", "-S", "-p", "main", "-I", headers, "f.s", cwd=folder, env=target).decode()
    listed = re.findall(r"^\t0x\w+ (\d+) \(.*?:(\d+)\)\t(?!PCDATA)", listing, re.M)
    offsets = {int(line): int(offset) for offset, line in listed}
    dump = re.findall(r"^\t0x[0-9a-f]+((?: [0-9a-f]{2}(?= ))+)", listing, re.M)
    return offsets, bytes.fromhex("".join(dump))


def go_words(lines):
    """The words of each of these instructions."""
    offsets, code = go_listing("TEXT ·f(SB), 516, $0\n" + "".join(f"{line}\n" for line in [*lines, "RET"]))
    spans = [range(offsets[number], offsets[number + 1], 4) for number in range(2, len(lines) + 2)]
    return [tuple(int.from_bytes(code[at : at + 4], "little") for at in span) for span in spans]
