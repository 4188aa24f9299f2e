"""What must hold of every row, whatever it does."""

from collections import defaultdict
from itertools import combinations
from random import Random

from isa import codec
from isa.effects import effects
from isa.forms import forms_of
from isa.row import FEATURES
from isa.table import ROWS
from isa.timing_classes import TIMING_CLASSES
from optab.sampling import draw_arguments, draw_word
from tests.strategies import BASE_ROWS, SCALE, for_each, samples


@for_each(ROWS)
def test_size_and_feature_are_valid(row):
    assert row.shapes
    for form, arguments in samples(row, draw_arguments, 1):
        assert form.feature in FEATURES
        assert 4 * len(codec.encode(form.mnemonic, arguments)) == row.size


@for_each(BASE_ROWS)
def test_each_word_is_claimed_once_and_has_a_timing_class(row):
    for form, word in samples(row, draw_word, 2):
        assert [reading.form for reading in codec.readings(word)] == [form], f"{word:08x}"
        assert effects(word).timing in TIMING_CLASSES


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
