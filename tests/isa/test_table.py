"""What must hold of every row, whatever it does."""

from collections import defaultdict
from itertools import combinations
from random import Random

import pytest

from isa import codec
from isa.effects import effects
from isa.forms import forms_of
from isa.row import Macro, Row
from isa.shapes import NONE, Shape
from isa.table.whole import ROWS
from optab.sampling import draw_arguments, draw_word
from tests.strategies import BASE_ROWS, SCALE, for_each, samples


@for_each(ROWS)
def test_size_is_that_of_the_encoding(row):
    assert row.shapes
    for form, arguments in samples(row, draw_arguments, 1):
        assert 4 * len(codec.encode(form.mnemonic, arguments)) == row.size


@for_each(BASE_ROWS)
def test_each_word_is_claimed_once_and_has_semantics(row):
    for form, word in samples(row, draw_word, 2):
        assert [reading.form for reading in codec.readings(word)] == [form], f"{word:08x}"
        assert effects(word).timing == row.timing


def overlapping(first, second):
    return not (first.value ^ second.value) & first.mask & second.mask


def test_forms_whose_fixed_bits_overlap_are_told_apart_by_their_operands():
    rivals = defaultdict(list)
    pairs = [(row, row) for row in BASE_ROWS] + list(combinations(BASE_ROWS, 2))
    for first, second in pairs:
        if overlapping(first.pattern, second.pattern):
            for form in forms_of(first):
                rivals[form] += [other for other in forms_of(second) if other is not form]
    random = Random(0)
    for form, others in rivals.items():
        for other in (other for other in others if overlapping(form.pattern, other.pattern)):
            fixed = form.pattern.mask | other.pattern.mask
            shared = form.pattern.value & form.pattern.mask | other.pattern.value & other.pattern.mask
            for _ in range(32 * SCALE):
                word = shared | random.getrandbits(32) & ~fixed
                claims = [reading.form for reading in codec.readings(word)]
                assert len(claims) <= 1, f"{word:08x} is claimed by {claims}"


@pytest.mark.parametrize(
    ("timing", "feature", "message"), [("aul", "crc", "'aul' is not a timing class"), ("alu", "crc32", "not a feature")]
)
def test_a_row_with_an_unknown_name_cannot_be_made(timing, feature, message):
    with pytest.raises(ValueError, match=message):
        Row("new", NONE, (), 4, "0" * 32, timing, lambda: None, feature)


def test_a_shape_with_an_unknown_feature_cannot_be_made():
    with pytest.raises(ValueError, match="'half' is not a feature"):
        Shape("h", 16, feature="half")


@for_each([row for row in ROWS if not isinstance(row, Macro)])
def test_operands_fill_the_open_fields_of_the_pattern_at_their_widths(row):
    for form in forms_of(row):
        filled = {name: width for operand in row.operands for name, width in operand.widths.items()}
        assert filled == {name: mask.bit_length() for name, mask in form.pattern.fields}, form
