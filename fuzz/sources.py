"""Both assembly parsers, through to the listing, the object file and the executable."""

import ast
import json
from contextlib import AbstractContextManager, suppress
from functools import cache, partial
from pathlib import Path
from random import Random
from typing import Any

import optab
from assembler.elf.executable_writer import executable
from assembler.elf.object_writer import relocatable
from assembler.gnu.apple.directives import APPLE_DIRECTIVES
from assembler.gnu.directives import DIRECTIVES
from assembler.link.linker import link
from assembler.link.listing import listing
from assembler.runtime import with_runtime
from assembler.text.includes import find_include
from fuzz.confinement import confined, replaced, saved, scratch
from fuzz.target import ROOT, Target
from fuzz.text import TextMutator
from fuzz.words import random_code
from optab.program import assemble_files

_LIMITS = {"SOURCE_LIMIT": 1 << 18, "STATEMENT_LIMIT": 5000, "IMAGE_LIMIT": 1 << 20, "LINE_LIMIT": 1 << 14}
_LIMITS |= {"STEP_LIMIT": 20_000, "FORECAST_STEPS": 5000, "_LARGE_OBJECT": 1 << 12}
_GO_HEADERS = (ROOT / "assembler" / "go").resolve()
_HEADER = b"#define TWICE(x) x; x\n#define SIZE 16\n"
_INCLUDING = b'#include "header.h"\nTWICE(NOP)\n#include "main"\n'
_LONGEST_SEED = 1500


def _find_in_scratch(*arguments: Any) -> Path | None:
    path = find_include(*arguments)
    return path if path and path.resolve().parent in (scratch(), _GO_HEADERS) else None


def confined_assembler() -> AbstractContextManager[None]:
    return replaced("assembler", find_include=_find_in_scratch, **_LIMITS)


def check_source(syntax: str | None, data: bytes) -> None:
    saved("header.h", _HEADER)
    saved("main", data)  # With no suffix, a directive of the C preprocessor turns that on.
    with confined_assembler(), confined(), suppress(optab.Error):
        objects = assemble_files([("main", data)], syntax, (), {})
        with suppress(optab.Error):
            relocatable(objects[0])
        with suppress(optab.Error):
            list(listing(objects))
        executable(link(with_runtime(objects)))


def _strings_in(pattern: str) -> list[str]:
    """The sources that the assembler's tests quote, among other strings."""
    trees = [ast.parse(path.read_bytes()) for path in sorted(ROOT.glob(f"tests/assembler/**/{pattern}"))]
    constants = [node.value for tree in trees for node in ast.walk(tree) if isinstance(node, ast.Constant)]
    return [text for text in constants if isinstance(text, str) and "\n" in text]


def _common_seeds(syntax: str) -> list[str]:
    examples = [
        path for path in sorted(ROOT.glob("examples/**/*.s")) if path.stem.endswith("_arm64") == (syntax == "go")
    ]
    reported = json.loads((ROOT / "tests" / "reported.json").read_bytes())
    random = Random(0)
    return [
        *(path.read_text(encoding="utf-8") for path in examples),
        *(case["source"] for case in reported if case.get("syntax") == syntax and "source" in case),
        *("\n".join(optab.disassemble(random_code(random, 4), syntax)) for _ in range(60)),
    ]


def _encoded(texts: list[str]) -> list[bytes]:
    return [_INCLUDING, *(text.encode(errors="replace")[:_LONGEST_SEED] for text in dict.fromkeys(texts))]


@cache
def gnu_seeds() -> list[bytes]:
    directives = [f"a: nop\n{name} a, 4\n{name} 4, 2, 1\n" for name in DIRECTIVES]
    files = ['.include "main"', '.incbin "header.h", 2, 4']
    return _encoded(
        _common_seeds("gnu") + _strings_in("test_[!g]*.py") + _strings_in("test_gnu*.py") + directives + files
    )


@cache
def apple_seeds() -> list[bytes]:
    names = sorted(APPLE_DIRECTIVES.keys() - DIRECTIVES.keys())
    texts = _strings_in("test_apple.py") + [f"{name} _a, 4, 2\n{name} __DATA, __bss, La, 8\n" for name in names]
    return _encoded([f".build_version macos\n{text}" for text in texts] + texts)


@cache
def go_seeds() -> list[bytes]:
    texts = _common_seeds("go") + _strings_in("test_go*.py")
    return _encoded(texts + [f"TEXT ·f(SB), $16-8\n{text}\nRET\n" for text in texts if "TEXT" not in text])


_APPLE_WORDS = "@PAGE @PAGEOFF @GOTPAGE @TLVPPAGEOFF %% ; $0 .4s .s .16b v0[1] {v0} _main __TEXT,__text _printf x16"
_GO_WORDS = "SB FP SP PC RSP ZR g PCALIGN PCDATA FUNCDATA WORD DWORD DATA GLOBL NOSPLIT NOFRAME <> <ABIInternal> << ->"

GNU = Target(partial(check_source, "gnu"), gnu_seeds, TextMutator(gnu_seeds, [*DIRECTIVES, "<<", ">>", "\\()", "\\@"]))
APPLE = Target(partial(check_source, None), apple_seeds, TextMutator(apple_seeds, _APPLE_WORDS.split()))
GO = Target(partial(check_source, "go"), go_seeds, TextMutator(go_seeds, _GO_WORDS.split()))
