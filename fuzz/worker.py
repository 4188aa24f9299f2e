"""One target under atheris: `python -m fuzz.worker NAME CORPUS FINDINGS [libFuzzer's flags]`."""

import sys
from hashlib import sha1
from pathlib import Path
from random import Random

import atheris  # type: ignore[import-untyped]

from fuzz import target_named
from fuzz.findings import Recorder

_PACKAGES = ["common", "isa", "assembler", "simulator", "codegen", "optab"]
_SHARE_OF_BLIND_MUTATIONS = 0.15
_ROOM_TO_GROW = 8192


def main(name: str, corpus: str, findings: str, *flags: str) -> None:
    with atheris.instrument_imports(include=_PACKAGES):
        target = target_named(name)
        for seed in target.seeds():
            Path(corpus, sha1(seed).hexdigest()).write_bytes(seed)

        def mutate(data: bytes, most: int, seed: int) -> bytes:
            random = Random(seed)
            if random.random() < _SHARE_OF_BLIND_MUTATIONS:
                return bytes(atheris.Mutate(data, most))
            return target.mutate(data, random)[:most]

        longest = f"-max_len={max(map(len, target.seeds())) + _ROOM_TO_GROW}"
        # Still inside the `with`, since much of optab is imported on first use.
        atheris.Setup([name, corpus, longest, *flags], Recorder(target.check, Path(findings)), custom_mutator=mutate)
        atheris.Fuzz()


if __name__ == "__main__":
    main(*sys.argv[1:])
