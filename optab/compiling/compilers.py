"""Finds a C compiler for AArch64 Linux, and says in its own words which instructions it may use."""

import importlib.util
import os
import platform
import re
import shlex
import shutil
import subprocess
import sys
from collections.abc import Collection, Iterator, Sequence
from typing import Literal, NamedTuple

from common.characters import masked
from common.errors import Error
from isa.features import FEATURES, architecture, extensions, is_armv9, macros, version

_TRIPLES = ("aarch64-linux-gnu", "aarch64-none-linux-gnu", "aarch64-unknown-linux-gnu", "aarch64-linux-musl")
_VERSION = re.compile(r"\b[0-9]+\.[0-9]+\.[0-9]+\b")
_LLVM_EXTENSIONS = {"fp16": "fullfp16", "rdma": "rdm"}
_OLDER_GCC_CORES = {"neoverse-v2": "demeter"}

Family = Literal["gcc", "clang", "zig"]


class Compiler(NamedTuple):
    command: tuple[str, ...]
    family: Family
    name: str  # With its version, for people.

    def basic_flags(self) -> list[str]:
        return {
            "gcc": [],
            "clang": ["--target=aarch64-linux-gnu", "-Qunused-arguments"],
            # Unlike the others, zig turns assertions off at -O2, and its sanitizer on at -O0.
            "zig": ["-target", "aarch64-linux-musl", "-UNDEBUG", "-fno-sanitize=undefined", "-Qunused-arguments"],
        }[self.family]

    def instruction_set(self, features: Collection[str]) -> list[str]:
        """Never -mcpu=CORE, which would allow the core's extensions that the table lacks."""
        minor = version(features)
        names = extensions(features, minor)
        return [self._architecture(minor, names), *_corrected_macros(features, minor, names)]

    def _architecture(self, minor: int, names: list[str]) -> str:
        if self.family == "zig":
            names = [_LLVM_EXTENSIONS.get(name, name.replace("-", "_")) for name in names]
            return "+".join(["-mcpu=generic", *[f"v8_{minor}a"] * (minor > 0), *names])
        if {"aes", "sha2"} <= set(names):
            # gcc 12's intrinsics for AES ask for this. From Armv8.4 on, clang takes it for SHA-3 and SM4 too.
            names = [*names, "crypto", *(f"no{each}" for each in ("sha3", "sm4") if minor >= 4 and each not in names)]
        names = ["rdm" if name == "rdma" and self.family == "clang" else name for name in names]
        return "+".join([f"-march={architecture(minor)}", *names])

    def tunings(self, core: str | None) -> list[list[str]]:
        """Ways to ask for a core's schedule, best first. The last asks for none, and suits any compiler."""
        if core is None:
            return [[]]
        if self.family == "zig":
            return [["-Xclang", "-tune-cpu", "-Xclang", core], []]
        return [*([f"-mtune={name}"] for name in (core, _OLDER_GCC_CORES.get(core)) if name), []]


def _corrected_macros(features: Collection[str], minor: int, names: list[str]) -> list[str]:
    """A compiler takes some features for one, such as SHA-3 and SHA-512, and its Armv8.5 has BTI."""
    implied = [name for name in FEATURES if FEATURES[name].extension and set(extensions([name])) <= set(names)]
    flags = [f"-U{name}" for name in macros(implied) if name not in macros(features)]
    flags += ["-U__ARM_FEATURE_BTI"] * (minor >= 5)
    return flags + ["-U__ARM_ARCH", "-D__ARM_ARCH=9"] * is_armv9(features)  # gcc 11 has SVE2, but no -march=armv9-a.


def find_compiler(source: str, for_cpp: bool) -> Compiler:
    """`source` is the file that needs it."""
    language, variable = ("C++", "OPTAB_CXX") if for_cpp else ("C", "OPTAB_CC")
    if chosen := split_words(os.environ.get(variable, ""), variable):
        return _identified(chosen)
    for command in _candidates(for_cpp):
        if shutil.which(command[0]):
            return _identified(command)
    raise Error(
        f"{masked(source)}: error: there is no {language} compiler for AArch64 Linux\n"
        f"hint: pip install 'optab[cc]', or put {next(_candidates(for_cpp))[0]} on PATH, or name one in {variable}"
    )


def _candidates(for_cpp: bool) -> Iterator[list[str]]:
    gcc, zig, clang = ("g++", "c++", "clang++") if for_cpp else ("gcc", "cc", "clang")
    yield from ([f"{triple}-{gcc}"] for triple in _TRIPLES)
    if sys.platform == "linux" and platform.machine() == "aarch64":
        yield from ([gcc], [clang])
    if importlib.util.find_spec("ziglang"):
        yield [sys.executable, "-P", "-m", "ziglang", zig]  # -P keeps the current folder out of Python's path.
    yield ["zig", zig]
    yield [clang]  # Last, since it has no C library for Linux unless gcc's is there.


def _identified(command: Sequence[str]) -> Compiler:
    banner = run_compiler([*command, "--version"]).stdout.partition("\n")[0]
    version = "".join(_VERSION.findall(banner)[-1:] if "clang" not in banner else _VERSION.findall(banner)[:1])
    if len(command) > 1 and os.path.basename(command[-2]).startswith("zig"):
        return Compiler(tuple(command), "zig", f"zig {command[-1]} (clang {version})")
    name = f"{os.path.basename(command[0])} {version}".strip()
    return Compiler(tuple(command), "clang" if "clang" in banner else "gcc", name)


def run_compiler(command: Sequence[str]) -> subprocess.CompletedProcess[str]:
    """With no shell, and none of the standard input, which is the guest's."""
    try:
        return subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace")
    except (OSError, ValueError) as error:
        reason = error.strerror if isinstance(error, OSError) else error
        raise Error(masked(f"error: cannot run {command[0]}: {reason}")) from None


def split_words(text: str, what: str) -> list[str]:
    """At spaces outside quotes. Nothing is expanded."""
    try:
        return shlex.split(text)
    except ValueError as error:
        raise Error(f"error: cannot split {what} into words: {str(error).lower()}") from None
