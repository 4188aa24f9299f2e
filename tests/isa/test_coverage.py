"""Nothing in scope is missing from the table, and nothing else is in it. GNU's tools say what is in scope."""

import re
import subprocess
import tempfile
from collections import Counter
from pathlib import Path
from random import Random

import pytest

from assembler.gnu.plain import plain_code
from isa import codec, scope
from tests.oracles import ARCH, run, tool

RANDOM_WORDS = 1_000_000
_LISTED = re.compile(r"^ *[0-9a-f]+:\t([0-9a-f]{8}) \t([^.\s]\S*)[\t ]*(.*?)\s*(?://.*)?$", re.M)
_TARGETED = re.compile(r"(b|bl|b\.\w+|adrp?|[ct]bn?z) |(ldr|ldrsw|prfm) [^\[]*$")
# GNU as does not blame the processor for these: ARCH cannot leave out privilege, limited ordering regions or SHA-512,
# and it finds another fault first in objdump's text for bc and st64bv.
_LEFT_OUT = re.compile(
    r"(eret|drps|hvc|smc|hlt|dcps\d|at|tlbi|sysl?|ldlar[bh]?|stllr[bh]?|sha512\w+|bc|(ld|st)64b\w*)\b"
    r"|dc (?!(zva|cva[cu]|civac),)|ic (?!ivau)"
)


def disassembly(*arguments):
    """From each distinct word that objdump decodes to its text."""
    listing = run("aarch64-linux-gnu-objdump", *arguments).decode()
    return {int(word, 16): f"{mnemonic} {operands}".strip() for word, mnemonic, operands in _LISTED.findall(listing)}


def kind_of(text):
    """Lines that differ only in their operands' numbers need the same features."""
    mnemonic, _, operands = text.partition(" ")
    return mnemonic, re.sub(r"(?<![.\d])-?(0x[0-9a-f]+|\d+)", "", operands)


def reachable_from_el0(word):
    """For mrs and msr: EL0's own registers have op0 = op1 = 3, and Linux emulates reads of the ID registers."""
    reads, op0, op1, crn, crm = word >> 21 & 1, word >> 19 & 3, word >> 16 & 7, word >> 12 & 15, word >> 8 & 15
    identifies = crm in (4, 5, 6, 7) or (crm == 0 and word >> 5 & 7 in (0, 5, 6))
    return (op0, op1) == (3, 3) or ((reads, op0, op1, crn) == (1, 3, 0, 0) and identifies)


def refused_by_gnu(lines):
    """The lines that need a feature beyond ARCH."""
    with tempfile.TemporaryDirectory() as folder:
        command = [tool("aarch64-linux-gnu-as"), f"-march={ARCH}", "-o", Path(folder, "trial.o")]
        trial = subprocess.run(command, input="\n".join([*lines, ""]), capture_output=True, text=True)
    refusals = re.findall(r":(\d+): Error: selected processor does not support", trial.stderr)
    return {lines[int(number) - 1] for number in refusals}


def in_scope(listed):
    kinds = {word: kind_of(text) for word, text in listed.items()}
    examples = {kind: listed[word] for word, kind in kinds.items()}
    refused = refused_by_gnu(list(examples.values()))

    def wanted(word, text):
        if text.startswith(("mrs ", "msr ")):
            return reachable_from_el0(word)
        return examples[kinds[word]] not in refused and not _LEFT_OUT.match(text)

    return {word: text for word, text in listed.items() if wanted(word, text)}


def summary(words, listed):
    """A count and an example for each mnemonic."""
    lines = [f"{listed.get(word) or codec.text(word)} ({word:08x})" for word in words]
    examples = {line.split()[0]: line for line in lines}
    counts = Counter(line.split()[0] for line in lines)
    return "\n".join(f"{count:6} like {examples[mnemonic]}" for mnemonic, count in counts.most_common())


@pytest.fixture(scope="module")
def random_words(tmp_path_factory):
    """Objdump's text for those that it decodes, the ones of those in scope, and the ones that we decode."""
    path = tmp_path_factory.mktemp("random") / "words"
    path.write_bytes(data := Random(0).randbytes(4 * RANDOM_WORDS))
    listed = disassembly("-D", "-b", "binary", "-m", "aarch64", path)
    return listed, set(in_scope(listed)), set(filter(codec.decode, memoryview(data).cast("I")))


def test_we_decode_the_random_words_in_scope(random_words):
    listed, wanted, ours = random_words
    assert len(wanted) > RANDOM_WORDS // 4
    if missing := wanted - ours:
        pytest.fail(summary(missing, listed), pytrace=False)


def test_we_decode_no_other_random_word(random_words):
    listed, wanted, ours = random_words
    if extra := ours - wanted:
        pytest.fail(summary(extra, listed), pytrace=False)


def test_scalable_words_are_called_out_of_scope(random_words):
    listed, _, _ = random_words
    scalable = {word: text for word, text in listed.items() if re.search(r"\bz\d+\.", text)}
    assert scalable
    for word, text in scalable.items():
        assert re.search("S[VM]E", scope.omitted_word(word)), text


def assembles_to(word, text):
    return plain_code(text) == word.to_bytes(4, "little")


def round_trips(word):
    return (text := codec.text(word)) is not None and assembles_to(word, text)


@pytest.mark.parametrize("library", ["libc.so.6", "libm.so.6"])
def test_a_library_assembles_from_objdump_and_from_our_own_text(library):
    path = Path(run("aarch64-linux-gnu-gcc", f"-print-file-name={library}").decode().strip())
    if not path.is_absolute():
        pytest.skip(f"the arm64 {library} is not installed")
    listed = in_scope({word: text for word, text in disassembly("-d", path).items() if not _TARGETED.match(text)})
    assert len(listed) > 10_000
    failed = [word for word, text in listed.items() if not (assembles_to(word, text) and round_trips(word))]
    print(f"{len(failed)} of {len(listed)} fail\n{summary(failed, listed)}")
    assert len(failed) <= len(listed) // 1000
