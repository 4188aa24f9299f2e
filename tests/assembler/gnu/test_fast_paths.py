"""The fast paths give GNU as's words, and the full path's words and diagnostics."""

import gc
from random import Random

import pytest

import optab
from assembler.gnu.plain import plain_code
from assembler.gnu.runs import Runs
from assembler.objects import Section
from assembler.words import code_of
from isa.codec import encode, render
from isa.forms import forms_of
from isa.table.whole import ROWS
from tests.oracles import gnu_link
from tests.strategies import draw_arguments, draw_mutant, seeded

# Each with the multiple that its distance must be.
JUMPS = {"b": 4, "bl": 4, "b.ne": 4, "cbz w3,": 4, "tbnz x9, #40,": 4, "ldr q1,": 4, "adr x2,": 1, "adrp x7,": 1}

ODD_STATEMENTS = [
    *("b .+2", "b .+134217728", "tbz w0, #1, .-32772", "adr x0, .+1048576", "adrp x0, .+99999999999", "b .+0", "b ."),
    *("b nowhere", "b x0", "b far", "tbz w0, #1, far", "b odd", "adr x0, odd", "b data", "b later", "b field"),
    *("cbz x0, number", "b weak", "b first", "cbz sp, first", "mov x0, first", "first: nop", "early: nop", "b early"),
    *("add x0, x1,", "add x0,, x1, x2", "add ,x0, x1, x2", "add x0, x1, x2,,", "ret ,", "add x0 , x1 , x2", "nop x0"),
    *("csel x0, x1, x2, EQ", "csel x0, x1, x2, eq ", "csel x0, x1, x2, xx", "csel x0, x1, x2, x3, lsl #1", "dmb 3"),
    *("a:: nop", "a: b: nop", "a : nop", "a: # note", "a: a: nop", "a: .word 1", "a: rem x0, x1, x2", "a: b = 4"),
    *(".macro nop; ret; .endm; nop; .purgem nop; nop", ".byte 1; a: b a", ".bss; a: nop", ".text 1; a: b first; b a"),
]


def test_a_word_from_its_operands_is_the_encoders_word():
    for form in (form for row in ROWS for form in forms_of(row)):
        random = seeded(form)
        arguments = draw_arguments(form, random)
        assert plain_code(render(form.mnemonic, arguments)) == code_of(encode(form.mnemonic, arguments)), form


def test_no_operand_is_taken_that_the_encoder_refuses():
    for form in (form for row in ROWS for form in forms_of(row) if form.operands):
        text = render(form.mnemonic, draw_mutant(form, seeded(form)))
        if code := plain_code(text):
            # Two labels are more than the fast path takes.
            assert code == optab.assemble(f"a: b: {text}").text, text


def _random_jumps(random, count):
    for index in range(count):
        opening, step = random.choice(list(JUMPS.items()))
        other = random.randrange(count)
        distance = 4 * (other - index) + random.randrange(0, 4, step)
        target = random.choice((f".{distance:+}", f".L{other}", f".L{other}", "_start", "elsewhere", ".-8192"))
        yield f".L{index}:" + random.choice(("\n\t", " ", "")) + f"{opening} {target}" + random.choice(("", " // ;"))


def test_jumps_link_as_with_gnu_as(tmp_path):
    body = "\n".join(_random_jumps(Random(6), 3000))
    source = f".global _start\n.balign 4096\n_start:\n{body}\n.text 1\nelsewhere: b .L7\n"
    assert optab.assemble(source).text == optab.load(gnu_link(source, tmp_path)).text


def _outcome(source):
    try:
        image = optab.assemble(source).image
    except optab.Error as error:
        return str(error)
    return image.segments, image.symbols, image.lines


@pytest.mark.parametrize("label", ["", "here:\t"])
@pytest.mark.parametrize("statement", ODD_STATEMENTS)
def test_the_full_path_says_the_same(statement, label, monkeypatch):
    source = (
        f"early = 8\nfirst: nop\n{label}{statement}\n.text\n.weak weak\nweak: later = first + 4\nnumber = 12\n"
        ".skip 40000\nfar: .byte 1\nodd: .data\ndata: .struct 16\nfield:"
    )
    fast = _outcome(source)
    monkeypatch.setattr(Runs, "read", lambda _, statements: next(((*each, 0) for each in statements), None))
    assert fast == _outcome(source)


def test_assembling_leaves_no_cycle_that_holds_the_source():
    gc.collect()
    gc.disable()
    try:
        before = sum(isinstance(each, Section) for each in gc.get_objects())
        optab.assemble("a: add x0, sp, x1\nb a\n.word a")
        assert sum(isinstance(each, Section) for each in gc.get_objects()) == before
    finally:
        gc.enable()
