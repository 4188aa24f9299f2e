"""The notation of bit patterns."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from isa.pattern import parse_pattern

SPLIT = parse_pattern("1 low:2 (10) sf imm3 op2:3 high:10 middle:5 d; whole=high:middle:low")


def test_a_token_gives_its_fields_width():
    widths = {name: mask.bit_length() for name, mask in SPLIT.fields}
    assert widths == {"whole": 17, "sf": 1, "imm3": 3, "op2": 3, "d": 5}


def test_a_split_field_is_joined_highest_part_first():
    assert SPLIT.unpack(0b1_01_10_0_000_000_1000000000_00011_00000)["whole"] == 0b1000000000_00011_01


@given(st.fixed_dictionaries({name: st.integers(0, mask) for name, mask in SPLIT.fields}))
def test_packing_unpacking_and_pinning_agree(fields):
    word, pinned = SPLIT.pack(fields), SPLIT.pinned(fields)
    assert SPLIT.unpack(word) == fields
    assert pinned.value == word
    assert [bit for bit in range(32) if pinned.matches(word ^ 1 << bit)] == [27, 28]


@pytest.mark.parametrize(
    ("text", "message"),
    [("size imm25 d", "has 31 bits"), ("high:16 low:16; whole=high:lo", "names 'lo', which is not in the diagram")],
)
def test_a_wrong_pattern_is_refused(text, message):
    with pytest.raises(ValueError, match=message):
        parse_pattern(text)
