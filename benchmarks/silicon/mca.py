"""llvm-mca's count for the instructions that optab timed."""

import re
import subprocess
from collections.abc import Sequence

from isa.effects import effects_of

_BRANCH = 0x1400_0000  # b .


def cycles(bodies: Sequence[Sequence[int]], core: str, iterations: int) -> list[float]:
    """For one iteration of each body, or NaN if it can time none. It gives a call 100 cycles, so calls become `b`."""
    words = sorted({word for body in bodies for word in body})
    plain = [_BRANCH if (branch := effects_of(word).branch) and branch.call else word for word in words]
    data = " ".join(hex(byte) for word in plain for byte in word.to_bytes(4, "little"))
    listing = _run("llvm-mc-19", "--disassemble", "-mattr=+all", text=data).splitlines()
    text = dict(zip(words, (line for line in listing if line.strip() != ".text"), strict=True))
    regions = "".join(
        "\n".join([f"# LLVM-MCA-BEGIN r{number}", *map(text.__getitem__, body), "# LLVM-MCA-END\n"])
        for number, body in enumerate(bodies)
    )
    options = "--all-views=false", "--summary-view", "-skip-unsupported-instructions=any", f"-iterations={iterations}"
    report = _run("llvm-mca-19", f"-mcpu={core}", "-mattr=+aes,+sha2,+sha3", *options, text=regions)
    totals = dict(re.findall(r"Code Region - r(\d+)\s+Iterations:.*\n.*\nTotal Cycles: +(\d+)", report))
    return [float(totals.get(str(number), "nan")) / iterations for number in range(len(bodies))]


def _run(program: str, *options: str, text: str) -> str:
    command = [program, "-triple=aarch64" if program == "llvm-mc-19" else "-mtriple=aarch64", *options]
    return subprocess.run(command, input=text, capture_output=True, text=True, check=True).stdout
