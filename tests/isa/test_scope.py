"""An error for an instruction that is out of scope names the extension that LLVM puts it in."""

import re
import subprocess
from random import Random

import pytest

from isa import codec, scope
from isa.forms import forms_for
from tests.oracles import tool
from tests.strategies import QUICK

OURS = "+v9a,+i8mm,+bf16,+fp16fml,+sha3,+sm4,+aes,+rand,+sve2-aes,+sve2-sha3,+sve2-sm4,+sve2-bitperm"
# LLVM's name for an extension, and ours. Each is judged on what it adds to those before it.
EXTENSIONS = {
    "mte": "MTE",
    "mops": "MOPS",
    "sme": "SME,",
    "sme2": "SME",
    "sve2p1": "SVE2.1",
    "f64mm": "F64MM",
    "cssc": "CSSC",
}


def llvm_mnemonics(words, attributes):
    text = "\n".join(" ".join(map(hex, word.to_bytes(4, "little"))) for word in words)
    command = [tool("llvm-mc-19"), "-triple=aarch64", "--disassemble", "--show-encoding", f"-mattr={attributes}"]
    listing = subprocess.run(command, input=text, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True).stdout
    found = re.findall(r"(?m)^\s*(\S+).*// encoding: \[(.*)\]", listing)
    named = {int.from_bytes(bytes.fromhex(re.sub("0x|,", "", code)), "little"): mnemonic for mnemonic, code in found}
    return {word: named[word] for word in words if word in named}  # It shows a word with odd bits as the usual one.


@pytest.fixture(scope="module")
def additions():
    random, count = Random(0), 4_000 if QUICK else 30_000
    words = [random.getrandbits(32) for _ in range(count)]
    words += [word & ~0x1E00_0000 | 0x0400_0000 for word in words]  # Among SVE's.
    words += [word & 0x04DF_F3FF | 0x1900_0400 for word in words[:50]]  # Among MOPS's.
    known, attributes, added = llvm_mnemonics(words, OURS).keys(), OURS, {}
    words = llvm_mnemonics(set(words) - known, "+all").keys()
    for extension in EXTENSIONS:
        attributes += f",+{extension}"
        added[extension] = llvm_mnemonics(words, attributes)
        words -= added[extension].keys()
    return added


@pytest.mark.parametrize("extension", EXTENSIONS)
def test_words_and_mnemonics_are_given_to_their_extension(extension, additions):
    assert additions[extension]
    for word, mnemonic in additions[extension].items():
        assert not codec.decode(word), f"{word:08x}"
        assert EXTENSIONS[extension] in (scope.omitted_word(word) or ""), f"{mnemonic} {word:08x}"
        assert forms_for(mnemonic) or scope.omitted_mnemonic(mnemonic), mnemonic
