"""Six of OpenSSL's scalar routines, as Debian builds them, against their authors' measurements."""

import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

import optab

CORES = ("cortex-a53", "cortex-a76")

_LENGTHS = (4352, 8704)  # whole blocks of 64, 128 and 136 bytes
_NO_EXTENSIONS = ".bss\n.balign 4\n.global OPENSSL_armcap_P\nOPENSSL_armcap_P: .space 4\n"


class Routine(NamedTuple):
    name: str
    arguments: Callable[[Any, Any, int], tuple[object, ...]]  # from the state, the data and its length
    instructions: float  # a byte
    cycles: tuple[float, float]  # a byte, on each of CORES


# The cycles are from the header comments of dot-asm/cryptogams@9444b2d5, arm/.
ROUTINES = (
    Routine("sha1_block_data_order", lambda state, data, n: (state, data, n // 64), 15.64, (8.03, 5.20)),
    Routine("sha256_block_data_order", lambda state, data, n: (state, data, n // 64), 29.31, (15.5, 9.5)),
    Routine("sha512_block_data_order", lambda state, data, n: (state, data, n // 128), 18.54, (10.0, 6.05)),
    Routine("SHA3_absorb", lambda state, data, n: (state, data, n, 136), 24.02, (13, 7.9)),
    Routine("ChaCha20_ctr32", lambda state, data, n: (data, data, n, state, state[32:]), 16.30, (8.40, 5.52)),
    Routine("poly1305_blocks", lambda state, data, n: (state, data, n, 1), 1.88, (2.69, 2.60)),
)


def build(cache: Path) -> Path:
    """The routines in one executable, which is made on first use."""
    executable = cache / "openssl-routines"
    if not executable.exists():
        cache.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=cache.resolve()) as folder:
            _link(_download(Path(folder))).replace(executable)
    return executable


def _download(folder: Path) -> Path:
    """apt keeps its state in `folder`, so the machine's own lists and architectures stay as they are."""
    (folder / "lists" / "partial").mkdir(parents=True)
    settings = {
        "Dir::State::Lists": folder / "lists",
        "Dir::State::status": "/dev/null",
        "Dir::Cache": folder,
        "APT::Architecture": "arm64",
        "APT::Architectures": "arm64",
    }
    apt = ["apt-get", "-qq", *(f"-o{key}={value}" for key, value in settings.items())]
    subprocess.run([*apt, "update"], check=True)
    subprocess.run([*apt, "download", "libssl-dev:arm64"], cwd=folder, check=True)
    subprocess.run(["dpkg-deb", "-x", *folder.glob("*.deb"), folder], check=True)
    return folder / "usr/lib/aarch64-linux-gnu/libcrypto.a"


def _link(library: Path) -> Path:
    capabilities, executable = library.with_name("armcap.o"), library.with_name("routines")
    subprocess.run(["aarch64-linux-gnu-as", "-o", capabilities], input=_NO_EXTENSIONS, text=True, check=True)
    wanted = [f"--require-defined={routine.name}" for routine in ROUTINES]
    command = ["aarch64-linux-gnu-ld", "-static", "-e", ROUTINES[0].name, *wanted]
    subprocess.run([*command, "-o", executable, capabilities, library], check=True)
    return executable


def per_byte(machine: optab.Machine, routine: Routine) -> tuple[float, float]:
    """Instructions and cycles: the slope between two lengths, each run twice so that the second run is warm."""
    state, data = np.zeros(256, np.uint8), np.zeros(max(_LENGTHS), np.uint8)
    counts = []
    for length in _LENGTHS:
        for _ in range(2):
            result = machine.call(routine.name, *routine.arguments(state, data, length))
        counts.append(np.array([result.instructions, result.cycles]))
    instructions, cycles = (counts[1] - counts[0]) / (_LENGTHS[1] - _LENGTHS[0])
    return instructions, cycles
