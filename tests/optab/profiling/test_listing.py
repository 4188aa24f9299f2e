import re

import pytest

import optab

COLD = "mov x9, #9\n" * 100


def loop(length, trips, first=0):
    body = "".join(f"add x2, x2, #{first + number}\n" for number in range(length))
    return f"mov x1, #{trips}\n1:\n{body}subs x1, x1, #1\nb.ne 1b\n"


def listed(source):
    """The numbers that are added, in the terminal's listing and in the page's."""
    profile = optab.Machine(optab.assemble(f"f:\n{COLD}{source}ret\n"), "simple").call("f").profile
    page = re.search(r'<table class="op-listing".*?</table>', profile._repr_html_(), re.S)[0]
    assert "not shown" in repr(profile)
    return [[int(number) for number in re.findall(r"add x2, x2, #(\d+)", text)] for text in (repr(profile), page)]


@pytest.mark.parametrize("length", [192, 1100])
def test_a_hot_loop_is_listed_whole(length):
    assert listed(loop(length, 10)) == [list(range(length))] * 2


def test_each_of_several_hot_loops_is_listed_whole():
    assert listed(loop(200, 10) + loop(200, 100, first=200) + loop(200, 20, first=400)) == [list(range(600))] * 2


def test_a_long_loop_that_is_cold_around_a_hot_one_is_cut():
    assert listed(f"mov x3, #2\n2:\n{COLD * 2}{loop(192, 100)}subs x3, x3, #1\nb.ne 2b\n") == [list(range(192))] * 2
