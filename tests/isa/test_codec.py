"""Encoding, decoding, printing and parsing undo each other."""

import struct

from hypothesis import given
from hypothesis import strategies as st

import optab
from isa import codec
from isa.table.whole import ROWS
from optab.sampling import draw_arguments, draw_word
from tests.strategies import BASE_ROWS, for_each, samples


def assembled(lines):
    return [word for (word,) in struct.iter_unpack("<I", optab.assemble("\n".join(lines), "gnu").text)]


@for_each(ROWS)
def test_arguments_survive_printing_and_parsing(row):
    instructions = [(form.mnemonic, arguments) for form, arguments in samples(row, draw_arguments, 4)]
    lines = [codec.render(*instruction) for instruction in instructions]
    words = [word for instruction in instructions for word in codec.encode(*instruction)]
    assert assembled(lines) == words, lines
    assert assembled(map(codec.text, words)) == words, lines


@for_each(BASE_ROWS)
def test_decoded_arguments_survive_encoding(row):
    for form, word in samples(row, draw_word, 4):
        arguments = codec.decode(word).arguments
        # The word itself may change: some fields have bits that mean nothing.
        again = codec.decode(form.pattern.pack(form.fields(arguments)))
        assert (again.form, again.arguments) == (form, arguments), f"{word:08x}"


@given(st.lists(st.integers(0, (1 << 32) - 1), min_size=20))
def test_any_words_survive_disassembly(words):
    assert assembled(optab.disassemble(struct.pack(f"<{len(words)}I", *words))) == words
