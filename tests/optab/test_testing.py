"""The public strategies, judged by GNU as."""

import importlib
import re
import struct
import subprocess
import sys

import pytest
from hypothesis import find, given, settings
from hypothesis import strategies as st

import optab
from isa import codec
from isa.forms import forms_of
from isa.table.whole import ROWS
from optab.sampling import arguments_near, field_masks
from optab.testing import GROUPS, instructions, mnemonics, texts, words
from tests.oracles import ARCH, gnu_text, needs, tool
from tests.strategies import SCALE


def drawn(strategy, count):
    found = []
    settings(max_examples=count)(given(strategy)(lambda example: found.append(example)))()
    return found


def assert_gnu_agrees(lines, expected, folder):
    """GNU as warns of an unpredictable instruction. Only a link fills in adrp."""
    source = "\n".join([*lines, ""])
    command = [tool("aarch64-linux-gnu-as"), f"-march={ARCH}", "-o", folder / "trial.o"]
    remarks = subprocess.run(command, input=source, capture_output=True, text=True).stderr.splitlines()[1:]
    # It also takes wzr and sp for one register, since both are number 31, and minds what follows a movprfx.
    excused = re.compile(r"base and status.* wzr,.*\[sp\]|Warning.*movprfx")
    assert [remark for remark in remarks if not excused.search(remark)] == []
    claims = zip(lines, expected, struct.iter_unpack("<I", gnu_text(source)), strict=True)
    assert [line for line, ours, (gnu,) in claims if ours != gnu and not line.startswith("adrp")] == []


@pytest.mark.parametrize("group", GROUPS)
def test_gnu_as_makes_each_word_of_its_text(group, tmp_path):
    examples = drawn(instructions(group=group), 60 * SCALE)
    assert {example.text.split()[0] for example in examples} <= set(mnemonics(group=group))
    assert_gnu_agrees([example.text for example in examples], [example.word for example in examples], tmp_path)


@needs("aarch64-linux-gnu-as")
def test_every_form_gives_an_instruction_at_both_ends_of_its_fields(tmp_path):
    forms = [form for row in ROWS for form in forms_of(row) if form.base]
    ends = [
        (form.mnemonic, arguments_near(form, fields))
        for form in forms
        for fields in (dict.fromkeys(field_masks(form), 0), field_masks(form))
    ]
    assert_gnu_agrees([codec.render(*end) for end in ends], [codec.encode(*end)[0] for end in ends], tmp_path)


def test_a_mnemonic_is_drawn_in_all_of_its_banks_unless_a_group_says_which():
    assert {text.replace(" sp", " x")[4] for text in drawn(texts("ADD"), 200)} == set("wxvd")
    assert {text[4] for text in drawn(texts("add", group="simd"), 200)} == set("vd")


def test_sve_is_drawn_for_a_shared_mnemonic_only_on_request():
    assert not [text for text in drawn(texts("sdiv", core="neoverse-v2"), 30) if ".s" in text or ".d" in text]
    assert all(text.startswith("sdiv z") for text in drawn(texts("sdiv", group="sve"), 10))
    assert find(texts("whilelo"), lambda text: True) == "whilelo p0.b, w0, w0"


def test_a_core_keeps_to_its_features():
    assert {"sdot", "cas"} <= set(mnemonics(core="neoverse-n1")) - set(mnemonics(core="cortex-a53"))
    assert not [text for text in drawn(texts("fadd", core="cortex-a53"), 50) if "h" in text]


@given(st.lists(words(), max_size=5))
@settings(max_examples=20)
def test_words_are_defined_and_canonical(drawn_words):
    assert ".inst" not in "".join(optab.disassemble(struct.pack(f"<{len(drawn_words)}I", *drawn_words)))


def test_examples_shrink_to_the_simplest():
    assert find(texts("sdiv", "udiv"), lambda text: True) == "sdiv w0, w0, w0"
    assert find(texts("sdiv", "udiv"), lambda text: text.startswith("udiv x") and text[6] != "0") == "udiv x1, x0, x0"
    assert find(texts("ldp"), lambda text: True) in ("ldp w0, w1, [x0]", "ldp w1, w0, [x0]")


@pytest.mark.parametrize(
    ("names", "options", "message"),
    [
        (["sdivv"], {}, "did you mean 'sdiv'"),
        ([], {"group": "intger"}, "did you mean 'integer'"),
        (["rem"], {}, "'rem' is not a single instruction"),
        (["add", "sdot"], {"core": "cortex-a53"}, "'sdot' is not a single instruction on cortex-a53"),
        (["sdiv"], {"group": "simd"}, "in the group 'simd'"),
        ([["add"]], {}, "is a str, not list"),
    ],
)
def test_a_wrong_name_is_refused_at_once(names, options, message):
    with pytest.raises(optab.Error, match=message):
        instructions(*names, **options)


def test_without_hypothesis_the_error_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "hypothesis", None)
    monkeypatch.delitem(sys.modules, "optab.testing")
    with pytest.raises(ImportError, match=r"optab\[testing\]"):
        importlib.import_module("optab.testing")
