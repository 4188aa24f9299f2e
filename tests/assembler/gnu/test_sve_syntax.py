"""SVE's operands as people and compilers write them, and what is said of those that are wrong."""

import re
import subprocess
import sys
from random import Random

import pytest

import optab
from isa import codec
from isa.arguments import PReg, ZReg
from isa.forms import forms_of
from optab.sampling import draw_word
from tests.oracles import gnu_text, run, tool
from tests.strategies import BASE_ROWS, QUICK

SPELLINGS = """
    sum .req z5
    all_lanes .req p2
    count .req w3
    SHIFT = 2
    N = 3
    add SUM.s, all_lanes/m, sum.s, Z3.S
    add z0.s, p0 / M, z0.s, z1.s
    ld1w sum.s, p0/z, [x0, x1, lsl 2]
    ld1w { z0.s }, all_lanes/z, [x0, x1, lsl #SHIFT]
    ld1w {z0.s}, p0/z, [x0, #0]
    ld1w {z0.s}, p0/z, [x0, #0, mul vl]
    ld1w {z0.s}, p0/z, [sp, -8, MUL VL]
    ld1w {z0.s}, p0/z, [x0, #N - 1, mul vl]
    ld1b z0.h, p0/z, [x0, x1, lsl #0]
    ld1w z0.s, p0/z, [x0, sum.s, sxtw 2]
    ld1w z0.d, p0/z, [x0, z1.d, uxtw #0]
    ld1d z0.d, p0/z, [x0, z1.d, lsl #0]
    ld1d z0.d, p0/z, [z1.d, #0]
    ld1d z0.d, p0/z, [z1.d, 0xf8]
    ldff1w z0.s, p0/z, [x0]
    ldff1w z0.s, p0/z, [x0, xzr, lsl 2]
    ldnt1w z0.s, p0/z, [z1.s]
    stnt1d z0.d, p0, [z1.d, x2]
    ld2w {z0.s - z1.s}, p0/z, [x0]
    ld3w {z0.s-z2.s}, p0/z, [x0, #-24, mul vl]
    st4d {z30.d, z31.d, z0.d, z1.d}, all_lanes, [x0]
    ldr sum, [x0, #-256, mul vl]
    str all_lanes, [sp, #255, mul vl]
    ldr P15, [x0]
    prfw PLDL2STRM, p0, [x0, #1, mul vl]
    prfd 6, p0, [x0, z1.d, lsl 3]
    tbl z0.s, z1.s, z2.s
    adr z0.d, [z1.d, z2.d, lsl 1]
    smaxv b0, all_lanes, sum.b
    fmla z0.s, z1.s, sum.s[SHIFT + 1]
    mov z0.q, z1.q[ 1 ]
    ptrue p0.s, VL4
    ptrue p0.s, #14
    cntw x0, ALL, MUL #2
    incb x0, all, mul 4
    cntd x0, #31, mul #SHIFT
    sqincb x3, count, pow2, mul #N
    addvl sp, sp, #-N
    movprfx z0, sum
    add z0.s, z0.s, #1, lsl 8
"""
WITHOUT_SVE = """
    p1 = 3
    z0 = 8
    mul = 5
    z=1
    # note
    9:nop
    tmp .req x9
    mov x0, p1
    mov x0, p1/z
    add x0, tmp, mul
    ldr x0, [x1, z0]
    svc p1
    p2: ldr x0, p2
    z1.s: cbz x0, z1.s
    adr x0, z3
    z3: b p2
"""


@pytest.mark.parametrize("labels", ["", "1: 2: "])  # Two are more than the fast path takes.
@pytest.mark.parametrize("source", [SPELLINGS, WITHOUT_SVE], ids=["sve", "symbols"])
def test_each_spelling_gives_gnus_words(source, labels):
    assert optab.assemble(source.replace("\n", f"\n{labels}")).text == gnu_text(source)


def test_a_number_may_be_set_by_a_later_line():
    source = "ld1w z0.s, p0/z, [x0, #N, mul vl]; incw x0, all, mul #N; mul z0.s, z1.s, z2.s[N]"
    assert optab.assemble(f"{source}; N = 3").text == gnu_text(f"N = 3; {source}\n")


def test_a_source_without_sve_does_not_load_its_rows():
    script = "import sys, optab; optab.assemble(sys.argv[1]); print([name for name in sys.modules if '.sve' in name])"
    assert run(sys.executable, "-c", script, WITHOUT_SVE) == b"[]\n"


@pytest.mark.parametrize(
    ("statement", "column", "words"),
    [
        ("add z0.s, z1.s, z2.d", 17, "did you mean z2.s?"),
        ("add z0, z1, z2", 5, "of the form zN.b, or zN.h, or zN.s, or zN.d, not 'z0'"),
        ("add z0.4s, z1.4s, z2.4s", 5, "with no count"),
        ("add z0.s, p0, z0.s, z1.s", 11, "did you mean p0/m?"),
        ("add z0.s, p16/m, z0.s, z1.s", 11, "p0-p15"),
        ("add z0.s, z1.s, z32.s", 17, "z0-z31"),
        ("add x0, x1, z2.s", 13, "no such register fits here"),
        ("add x0, x1", 1, "takes 3 operands"),
        ("ld1w {z0.b}, p0/z, [x0]", 6, "a list such as {z0.s}, or {z0.d}"),
        ("ld1w {z0}, p0/z, [x0]", 7, "a vector such as z0.s"),
        ("ld1w {z0.s}, p0/z, [x0, #16]", 20, "such as #1, mul vl"),
        ("ld1w {z0.s}, p0/z, [x0, x1]", 20, "with lsl #2"),
        ("ld1w {z0.s}, p0/z, [x0, z1.s]", 20, "'z1.s, sxtw #2'"),
        ("ld2w {z0.s, z1.s}, p0/z, [x0, #1, mul vl]", 26, "a multiple of 2 from -16 to 14"),
        ("ld2w {z0.s, z2.s}, p0/z, [x0]", 13, "consecutive"),
        ("ld2x {z0.s, z1.s}, p0/z, [x0]", 1, "unknown instruction"),
        ("ldr x0, [x0, #1, mul vl]", 9, "such as [x1] or [x1, #8]"),
        ("add z0.s, p0/x, z0.s, z1.s", 14, "m, to merge, or z, to zero, after 'p0/'"),
        ("ld1w {z0.s}, p0/z, [x0, #1, mul v1]", 33, "expected vl after mul"),
        ("ld1w {z0.s}, [x0]", 1, "such as p0/z, after {z0.s}?"),
        ("st1w {z0.s}, [x0]", 1, "such as p0, after {z0.s}?"),
        ("fmla z0.s, z1.s, z2.s", 18, "such as p0/m, after z0.s?"),
        ("faddv s0, z1.s", 1, "such as p0, after s0?"),
        ("p1 .req x0", 1, "already names"),
    ],
)
def test_an_error_says_what_would_do(statement, column, words):
    with pytest.raises(optab.Error, match=f"(?s):1:{column}: error: .*{re.escape(words)}"):
        optab.assemble(statement)


@pytest.mark.parametrize(
    "statement",
    [
        "smstart za",
        "zero {za}",
        "ld1w {za0h.s[w12, 0]}, p0/z, [x0]",
        "ld1w {z0.s-z3.s}, pn8/z, [x0]",
        "ld1w {z0.s, z8.s}, pn8/z, [x0]",
        "mov z0.s, p0/m, za0v.s[w12, 0]",
        "mov za0h.s[w12, 0], p0/m, z0.s",
        "fmla za.s[w8, 0, vgx2], {z0.s-z1.s}, z2.s",
        "ldr za[w12, 0], [x0]",
        "ldr zt0, [x0]",
        "ptrue pn8.b",
        "whilelo {p0.b, p1.b}, x0, x1",
        "psel p0, p1, p2.b[w12, 0]",
        "fmax {z0.s-z1.s}, {z0.s-z1.s}, z2.s",
        "fcvt z0.h, {z0.s, z1.s}",
        "zip {z0.s-z1.s}, z2.s, z3.s",
        "tile .req za0",
    ],
)
def test_smes_operands_name_it(statement):
    with pytest.raises(optab.Error, match="belongs to SME"):
        optab.assemble(statement)


def test_a_frame_with_vectors_can_be_unwound(tmp_path):
    (tmp_path / "f.s").write_text("""
        .arch armv9-a+sve2
        .arch_extension sve2-bitperm
        .variant_pcs f
        f: .cfi_startproc
        paciasp
        .cfi_negate_ra_state
        addvl sp, sp, #-2
        .cfi_escape 0x0f, 0x0c, 0x8f, 0x00, 0x11, 0x10, 0x22, 0x11, 0x10, 0x92, 0x2e, 0x00, 0x1e, 0x22
        .cfi_offset p4, -16
        ldr z8, [sp]
        .cfi_restore z8
        ret
        .cfi_endproc
    """)
    run(sys.executable, "-m", "optab", "asm", "-f", "obj", "f.s", "-o", "ours.o", cwd=tmp_path)
    dump = run("aarch64-linux-gnu-readelf", "-wf", "-s", tmp_path / "ours.o").decode()
    for expected in ("VARIANT_PCS", "(vg)", "(p4) at cfa-16", "restore_extended: r104 (z8)"):
        assert expected in dump
    assert re.search("negate_ra_state|window_save", dump)


def _prefixed(form, random):
    """A word of the form, after a movprfx that may well suit it."""
    word = draw_word(form, random)
    arguments = codec.decode(word).arguments
    number = next((each.number for each in arguments if isinstance(each, ZReg)), 0) ^ (random.random() < 0.1)
    governor = next((each.number % 8 for each in arguments if isinstance(each, PReg)), 0) ^ (random.random() < 0.1)
    size = random.choice("bhsd")
    prefix = random.choice((f"z{number}, z3", f"z{number}.{size}, p{governor}/z, z3.{size}"))
    return f"movprfx {prefix}", codec.text(word), "nop"


def test_the_instruction_after_movprfx_is_warned_of_as_llvm_refuses_it(capsys):
    random = Random(0)
    forms = [form for row in BASE_ROWS if row.shapes[0].scalable for form in forms_of(row)]
    lines = [line for form in forms[:: 9 if QUICK else 1] for line in _prefixed(form, random)]
    source = "\n".join(lines)
    command = [tool("llvm-mc-19"), "-triple=aarch64", "-mattr=+all", "-filetype=null"]
    refusals = subprocess.run(command, input=source, capture_output=True, text=True).stderr
    theirs = set(re.findall(r":(\d+):\d+: error: instruction is unpredictable", refusals))
    optab.assemble(source)
    ours = set(re.findall(r":(\d+): warning: the instruction after movprfx must", capsys.readouterr().err))
    assert [lines[int(number) - 1] for number in ours - theirs] == []
    # A few read their destination, and yet allow no prefix.
    missed = {lines[int(number) - 1].split()[0] for number in theirs - ours}
    assert ours and all(re.fullmatch(r"s[lr]i|tbx|\w+[nl]t|sqxtunt|aes\w+|sm4e", each) for each in missed), missed


@pytest.mark.parametrize(
    ("rest", "warning"),
    [
        ("", "1: warning: the instruction after movprfx must be an SVE instruction"),
        ("\nadd z2.s, p0/m, z2.s, z3.s", "2: warning: the instruction after movprfx must have z0 as its destination"),
        ("\nnext: add z0.s, z0.s, #LATER\nLATER = 1", ""),
        ("\n.data\n.word 0\n.text\nadd z0.s, z0.s, #1", ""),
    ],
)
def test_movprfx_is_judged_by_the_next_word_of_its_section(rest, warning, capsys):
    optab.assemble(f"movprfx z0, z1{rest}")
    said = capsys.readouterr().err
    assert warning in said if warning else not said
