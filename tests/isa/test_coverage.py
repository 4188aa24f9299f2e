"""Nothing in scope is missing from the table, and nothing else is in it. LLVM says what is in scope."""

import re
import tempfile
from array import array
from collections import Counter
from pathlib import Path
from random import Random

import pytest

from assembler.gnu.plain import plain_code
from isa import codec, scope
from tests.oracles import from_debian, run
from tests.strategies import QUICK, thorough

RANDOM_WORDS = 100_000 if QUICK else 1_000_000
# In LLVM's words, and not derived from our own list of features.
IN_SCOPE = "+v8.5a,+fp16fml,+i8mm,+bf16,+rand,+aes,+sha3,+sm4,+sve2-aes,+sve2-sha3,+sve2-sm4,+sve2-bitperm"
_LISTED = re.compile(r"^ *[0-9a-f]+:\s([0-9a-f]{8}) +\t([^.<\s]\S*)[\t ]*([^/\n]*(?:/[mz][^/\n]*)?)", re.M)
_TARGETED = re.compile(r"(b|bl|b\.\w+|adrp?|[ct]bn?z) |(ldr|ldrsw|prfm) [^\[]*$")
_PRIVILEGED = re.compile(
    r"(eret\w*|drps|hvc|smc|hlt|dcps\d|at|tlbi|sysl?)\b|dc (?!(zva|cva([cup]|dp)|civac),)|ic (?!ivau)"
)


def disassembly(objdump, *arguments):
    """From each distinct word that the tool decodes to its text."""
    listing = run(objdump, "-d", *arguments).decode()
    return {int(word, 16): f"{mnemonic} {operands}".strip() for word, mnemonic, operands in _LISTED.findall(listing)}


def decoded_by_llvm(words, features):
    """llvm-objdump has llvm-mc's decoder, and is much quicker to pass over a word that is no instruction."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "words").write_bytes(array("I", words))
        kinds = "-Ibinary", "-Oelf64-littleaarch64", "--rename-section=.data=.text,code"
        run("llvm-objcopy-19", *kinds, "words", "words.o", cwd=folder)
        return disassembly("llvm-objdump-19", "-z", f"--mattr={features}", Path(folder, "words.o"))


def reachable_from_el0(word):
    """For mrs and msr: EL0's own registers have op0 = op1 = 3, and Linux emulates reads of the ID registers."""
    reads, op0, op1, crn, crm = word >> 21 & 1, word >> 19 & 3, word >> 16 & 7, word >> 12 & 15, word >> 8 & 15
    identifies = crm in (4, 5, 6, 7) or (crm == 0 and word >> 5 & 7 in (0, 5, 6))
    return (op0, op1) == (3, 3) or ((reads, op0, op1, crn) == (1, 3, 0, 0) and identifies)


def in_scope(words):
    """Those of the words that a program may use, with LLVM's text."""

    def is_for_programs(word, text):
        return reachable_from_el0(word) if text.startswith(("mrs ", "msr ")) else not _PRIVILEGED.match(text)

    return {word: text for word, text in decoded_by_llvm(words, IN_SCOPE).items() if is_for_programs(word, text)}


def is_sve(word):
    return word >> 25 & 15 == 0b0010


def require_none(words, listed):
    """Fails with a count and an example for each mnemonic."""
    lines = [f"{listed.get(word) or codec.text(word)} ({word:08x})" for word in words]
    examples = {line.split()[0]: line for line in lines}
    if counts := Counter(line.split()[0] for line in lines):
        summary = (f"{count:6} like {examples[mnemonic]}" for mnemonic, count in counts.most_common())
        pytest.fail("\n".join(summary), pytrace=False)


def random_words(count):
    return array("I", Random(0).randbytes(4 * count))


@pytest.fixture(scope="module")
def theirs_and_ours():
    words = random_words(RANDOM_WORDS)
    return in_scope(words), set(filter(codec.decode, words))


def test_we_decode_the_random_words_in_scope(theirs_and_ours):
    theirs, ours = theirs_and_ours
    assert len(theirs) > RANDOM_WORDS // 3
    assert sum(map(is_sve, theirs)) > RANDOM_WORDS // 30
    require_none(theirs.keys() - ours, theirs)


def test_we_decode_no_other_random_word(theirs_and_ours):
    theirs, ours = theirs_and_ours
    require_none(ours - theirs.keys(), theirs)


def test_words_that_use_za_are_said_to_be_smes():
    listed = decoded_by_llvm(random_words(20_000), "+sme")
    matrices = {word: text for word, text in listed.items() if re.search(r"\bza", text)}
    assert matrices
    require_none([word for word in matrices if "SME" not in (scope.omitted_word(word) or "")], matrices)


def assembles_to(word, text):
    return plain_code(text) == word.to_bytes(4, "little")


def round_trips(word, text):
    """From objdump's text, and from our own."""
    return assembles_to(word, text) and (ours := codec.text(word)) is not None and assembles_to(word, ours)


def instructions_of(path):
    """With GNU's text. Those that name an address are left out."""
    listed = disassembly("aarch64-linux-gnu-objdump", path)
    return {word: listed[word] for word in in_scope(listed) if not _TARGETED.match(listed[word])}


@pytest.mark.parametrize(("library", "uses_sve"), [("libc.so.6", True), ("libm.so.6", False)])
def test_glibc_round_trips(library, uses_sve):
    path = Path(run("aarch64-linux-gnu-gcc", f"-print-file-name={library}").decode().strip())
    if not path.is_absolute():
        pytest.skip(f"the arm64 {library} is not installed")
    listed = instructions_of(path)
    assert len(listed) > 10_000
    assert any(map(is_sve, listed)) == uses_sve
    require_none([word for word, text in listed.items() if not round_trips(word, text)], listed)


@thorough
def test_every_sve_instruction_of_sleef_round_trips():
    library = from_debian("libsleef3") / "usr/lib/aarch64-linux-gnu/libsleef.so.3"
    listed = {word: text for word, text in disassembly("aarch64-linux-gnu-objdump", library).items() if is_sve(word)}
    assert len(listed) > 10_000
    require_none([word for word, text in listed.items() if not round_trips(word, text)], listed)
