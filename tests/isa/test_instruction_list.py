from pathlib import Path

from tests.isa.instruction_list import page


def test_the_manual_lists_the_table():
    assert (Path(__file__).parents[2] / "docs/instructions.md").read_text() == page()
