"""GNU as and Capstone judge every form's encoding."""

import re
import struct
import subprocess
import tempfile
from pathlib import Path

import capstone
import pytest

from common.errors import EncodingError
from isa import codec
from isa.arguments import Rel
from isa.operands.base import sign_extend
from isa.operands.sve.immediates import SByte, ZMask
from isa.row import Macro
from isa.table.whole import ROWS
from optab.sampling import draw_arguments, draw_word, unpredictable
from tests.oracles import ARCH, gnu_link, needs, run, tool
from tests.strategies import BASE_ROWS, batched, draw_mutant, for_each, samples

pytestmark = needs("aarch64-linux-gnu-as")

CAPSTONE = capstone.Cs(capstone.CS_ARCH_ARM64, capstone.CS_MODE_ARM)


def gnu_verdicts(lines):
    """For each line, GNU's word in hex or its complaint. The lines are linked, because adrp needs that."""
    with tempfile.TemporaryDirectory() as folder:
        command = [tool("aarch64-linux-gnu-as"), f"-march={ARCH}", "-o", Path(folder, "trial.o")]
        trial = subprocess.run(command, input="\n".join([*lines, ""]), capture_output=True, text=True)
        refusals = {int(number) - 1: cause for number, cause in re.findall(r":(\d+): Error: (.*)", trial.stderr)}
        accepted = ["nop" if index in refusals else line for index, line in enumerate(lines)]
        program = gnu_link("\n".join([*accepted, "nop\n"]), folder)
        run("aarch64-linux-gnu-objcopy", "-O", "binary", "-j", ".text", program, Path(folder, "text"))
        words = struct.unpack_from(f"<{len(lines)}I", Path(folder, "text").read_bytes())
    return [refusals.get(index, f"{word:08x}") for index, word in enumerate(words)]


def gnu_judge(request, claims_of):
    """A function from a row to GNU's objections to `claims_of(row)`, which are pairs of a line and its word."""

    def objections(rows):
        claims = [(row, line, word) for row in rows for line, word in claims_of(row)]
        found = {row: [] for row in rows}
        for (row, line, word), verdict in zip(claims, gnu_verdicts([line for _, line, _ in claims]), strict=True):
            if verdict != f"{word:08x}":
                found[row].append(f"{line}: ours {word:08x}, GNU as {verdict}")
        return {row: "\n".join(lines[:10]) for row, lines in found.items()}

    return batched(request, objections)


def claims_about(mnemonic, arguments):
    """GNU as has none of our macros, so it is shown their steps."""
    row = codec.match(mnemonic, arguments).row
    steps = row.steps(arguments) if isinstance(row, Macro) else [(mnemonic, arguments)]
    return zip([codec.render(*step) for step in steps], codec.encode(mnemonic, arguments), strict=True)


def valid_lines(row):
    for form, arguments in samples(row, draw_arguments, 6):
        for line, word in claims_about(form.mnemonic, arguments):
            yield from {line: word, codec.text(word): word}.items()


def accepted_mutants(row):
    for form, arguments in samples(row, draw_mutant, 12):
        try:
            yield from claims_about(form.mnemonic, arguments)
        except EncodingError:
            continue


def capstone_line(word):
    read = next(CAPSTONE.disasm_lite(struct.pack("<I", word), 0), None)
    if read is None:
        return "undefined_in_capstone"
    line = " ".join(read[2:])
    if codec.decode(word).mnemonic == "orr":
        # Capstone writes mov even for some masks that an assembler would load with movz or movn.
        line = re.sub(r"^mov (([wx])\d+), #", r"orr \1, \2zr, #", line)
    if any(isinstance(argument, Rel) for argument in codec.decode(word).arguments):
        return re.sub(r"#(-?\w+)$", lambda target: str(Rel(sign_extend(int(target[1], 0), 64))), line)
    return line


def beyond_capstone(line, word):
    instruction = codec.decode(word)
    if instruction.mnemonic in ("mrs", "msr"):
        return "s3_" in codec.text(word) and "s3_" not in line  # It knows later extensions' registers by name.
    if instruction.mnemonic.startswith(("ldtr", "sttr")):
        return instruction.fields["n"] == instruction.fields["t"]  # It takes these for write-back forms.
    return bool(re.match(r"prf\w+ ,", line))  # It drops a hint that has no name.


def llvm_lines(words):
    source = " ".join(f"{byte:#x}" for word in words for byte in struct.pack("<I", word))
    listing = run("llvm-mc-19", "--disassemble", "-triple=aarch64", "-mattr=+sve", input=source.encode())
    return [line.strip() for line in listing.decode().splitlines() if line.strip() != ".text"]


def capstone_lines(row):
    words = [word for _, word in samples(row, draw_word, 4) if codec.canonical(word) and not unpredictable(word)]
    if {SByte, ZMask} & {*row.operands}:  # Capstone prints these at another size than their element's.
        return list(zip(llvm_lines(words), words, strict=True))
    claims = [(capstone_line(word), word) for word in words]
    return [(line, word) for line, word in claims if not beyond_capstone(line, word)]


@pytest.fixture(scope="module")
def objections_to_valid_lines(request):
    return gnu_judge(request, valid_lines)


@pytest.fixture(scope="module")
def objections_to_mutants(request):
    return gnu_judge(request, accepted_mutants)


@pytest.fixture(scope="module")
def objections_to_capstone(request):
    return gnu_judge(request, capstone_lines)


@for_each(ROWS)
def test_every_form_encodes_as_gnu_does(row, objections_to_valid_lines):
    assert not objections_to_valid_lines(row), objections_to_valid_lines(row)


@for_each(ROWS)
def test_an_operand_out_of_range_is_refused(row, objections_to_mutants):
    assert not objections_to_mutants(row), objections_to_mutants(row)


@for_each(BASE_ROWS)
def test_capstone_reads_our_words_as_we_do(row, objections_to_capstone):
    """Capstone spells numbers and aliases its own way, so its text is compared by what it assembles to."""
    assert not objections_to_capstone(row), objections_to_capstone(row)


def test_gnu_verdicts_stay_with_their_lines():
    before, refused, after = gnu_verdicts(["ret", "add x0, x0, #4097", "sdiv x9, x21, x13"])
    assert (before, after) == ("d65f03c0", "9acd0ea9")
    assert "out of range" in refused
