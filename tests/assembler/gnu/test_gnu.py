"""GNU as and ld judge what a source assembles to."""

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import optab
from tests.oracles import gnu_link, gnu_text, run

SOURCES = {
    "numeric labels": "1: nop\n1: b 1b\n b 1f\n cbz x0, 2f\n1: tbz w1, #3, 1b\n2: b.ne 1b\n 10: bl 10b",
    "case and hash": "ADD X0, X1, 4\nLdr W0, [SP, 8]!\nadd x0,x1,x2,LSL 3\nB.EQ .\ncsel x0, x1, lr, NE",
    "comments": "# one\nnop // two ; nop\n/* a\n b */ nop; nop /* ; */ ; # c\n.ascii \"a;b//c/*\"\nmov w0, #';'",
    "later symbols": "mov x0, #N\nand x1, x1, M\nldr x0, [x1, #N*8]\n.equ N, 3\nM = (1 << N) - 1",
    "reassignment": ".word i\n.set i, 1\n.word i\n.set i, i + 1\n.word i\nmov x0, i\n.set i, 9",
    "distances": "a: mov x0, b - a\n.word b - a, . - a, (b - a) / 4, b > a\nb: adr x0, a + 1\nldr w0, a",
    "later sizes": "nop\n.space n\n.uleb128 e - s\ns: .skip 200, 1\ne: .byte 1\n.equ n, 8",
    "integers": ".byte 1, -1, 'a', '\\n', 010, 0b11\n.hword 65535\n.quad -2\n.octa 0x112233445566778899aabb, -1",
    "leb128": ".uleb128 0, 127, 128, 624485\n.sleb128 0, -1, 63, 64, -64, -65, -123456",
    "floats": ".float 1.5, -0.0, 1e-3, 0f2.5, inf, nan, 3\n.double 0.1, -1e300\n.float16 0.5\nfmov s0, 1.0e+0",
    "strings": '.ascii "a\\tb\\x41\\101\\"\\\\", "é"\n.asciz "x", "y"\n.string "p" "q"',
    "alignment": ".byte 1\nnop\n.align 4\n.byte 2\n.balign 16\nnop\n.p2align 5,,8\n.balign 8, 0xcc\nret",
    "padding": ".fill 3, 2, 0x1234\n.fill 1, 8, -1\n.zero 2\n.org 32, 7\n. = . + 4\n.inst 0xd503201f",
    "pools": "ldr x0, =0x1122334455\nldr w1, =7\nldr x2, =0x1122334455\n.ltorg\nldr w3, =K\nldr x4, =-1\nK = 5",
    "sections": "nop\n.data\n.word 1\n.previous\nret\n.pushsection .rodata\n.byte 1\n.popsection\nnop\n.end\njunk",
    "addresses": "ldr x0, [x1], 8\nldr x0, [x1, w2, sxtw 3]\nstp x0, x1, [sp, -16]!\nadd x0, sp, w1, uxtw",
    "vectors": "ld1 {v0.4s-v1.4s}, [x0], #32\nfmla v0.4s, v1.4s, v2.s[1+1]\nst1 {v31.4s, v0.4s}, [x0], x2",
    "unsigned negatives": "movi v1.16b, 0xffffffffffffff96\nldur x0, [x1, 0xfffffffffffffff8]",
    "clang's annotations": '.byte 0 // \0\n.byte 34 // "\n.byte 13 // \r\n.hword 1',
    "escapes in characters": r""".byte '\0', '\1', '\v', '\'', '\\', '\t'; .ascii "\8\19"
        .macro m c; .byte \c; .endm; m '\0'; m '\n'""",
    "formulas": "i = 1\n.eqv a, i + 1\nb == a * a\n.word a, b\ni = 5\nmov x0, b\n.eqv h, .\ns: nop\n.word h - s",
    "structures": ".struct 0\na: .struct a + 4\nb: .word 0, 0\nc: .offset 9\n.align 3\nd: e = . + 1\n"
    ".text\n.word a, b, c, d, e\nldr x0, [x1, #d]",
    "bare targets": "a: b s1\ncbz x0, far\ntbz w1, #3, a\nldr x0, s1\nadr x1, .L1\nb.ne .L1\nnear = a + 4\nbl near\n"
    "s1: nop\n.L1: far = s1 + 4",
    "plain numbers": "mov x0, #010\nmov x0, -0x10\nmov x0, #0\nldr x0, [sp, #010]\nldur w0, [x29,-0x4]\nb 8",
    "bare alignment": ".byte 1\n.align\n.byte 2\n.p2align\n.balign",
    "one rounding": ".float 7.038531e-26, -7.038531e-26, 7.0064924e-46",
    "wide strings": '.string16 "abc", "d"\n.string32 "\\xff"\n.string64 "a"',
    "long leb128": ".sleb128 0xffffffffffffffff, -0x8000000000000000\n.uleb128 0x10000000000000001, -1",
    "what is defined": ".comm a,4;.lcomm b,4;.global c\n.irp n, a, b, c, .data\n.ifdef \\n\nnop\n.endif\nret\n.endr",
    "section symbols": "nop\nadr x1, .text + 8\nb .text\n.word . - .text",
    "floats as bits": "fmov d3, #0xbff8000000000000\nfmov s0, 0x40000000\nfmov v0.2d, #0x4000000000000000\nfmov s1, 16",
    "offsets named like registers": "d1 = 24\nstr x4, [x29, d1]\nldr x0, [x1], s2\ns2 = 8",
    "nop": ".nop\nret\n.nop",
    "blocks": ".dcb 2, 1\n.dcb.b 3, 2\n.even\n.dcb.l 2, 7\n.ds 1\n.ds.l 1\n.ds.d 1\n.dc 3\n.dc.s 1.5\n.dc.d 2",
    "compared names": ".irp c, x0==x0, x0==x1, x0!=x1, v0.4s!=v0.4s, put==1, (a==a)&&(b!=c), N==2, N==M\n"
    "N = 2\nM = N\n.if \\c\nnop\n.else\nret\n.endif\n.endr",
    "shifted move": "mov x0, x1, lsl #2\nmov w0, w1, ror 3\nmov x0, x1\nmov x0, sp",
    "groups": "movz x0, #:abs_g1:0x12345678\nmovk x0, #:abs_g0_nc:0x12345678\nmovz x1, :abs_g0_s:-5",
}

LINKED = """
_start: adrp x0, value + 8
        add x0, x0, :lo12:value + 8
        ldrb w1, [x0, :lo12:value + 1]
        ldr w1, [x0, #:lo12:value + 4]
        ldr q1, [x0, :lo12:value]
        movz x2, :abs_g1:value
        movk x2, :abs_g0_nc:value
        adr x3, value
        ldr x4, value
        ldr x5, =value + 3
        bl other
        .word value - ., value - _start
        .quad absent + 1
        .weak absent
        .section .text.other, "ax"
other:  b _start
        .data
        .balign 16
value:  .quad 1, 2
"""


@pytest.mark.parametrize("name", SOURCES)
def test_same_bytes_as_gnu_as(name):
    source = SOURCES[name] + "\n"
    assert optab.assemble(source).text.hex(" ", -4) == gnu_text(source).hex(" ", -4)


@pytest.mark.parametrize("number", ["0x10", "-0x2", "010", "1073741824", "0x140000000"])
def test_a_float_is_decimal_or_its_bits_in_hexadecimal(number):
    with pytest.raises(optab.Error, match="operand 2"):
        optab.assemble(f"fmov s2, #{number}")


@pytest.mark.parametrize(
    ("source", "bits"),
    [
        (".float 16777217", 0x4B800000),
        (".float -16777217.000000000001", 0xCB800001),
        (".float 16777218.999999999999", 0x4B800001),
        (".float16 65519.9999999999999999", 0x7BFF),
    ],
)
def test_a_float_near_a_tie_goes_to_the_nearer_side(source, bits):
    assert int.from_bytes(optab.assemble(source).text, "little") == bits


def test_same_relocations_as_gnu_ld(tmp_path):
    image = optab.assemble(LINKED).image
    gnu_link(LINKED, tmp_path)
    places = f"-Ttext={image.text_address:#x}", f"-Tdata={image.symbols['value']:#x}"
    run("aarch64-linux-gnu-ld", *places, "-o", "placed", "gnu.o", cwd=tmp_path)
    assert image.text == optab.load(tmp_path / "placed").text


SIGNS = ["+", "-", "*", "/", "%", "<<", ">>", "|", "&", "^", "==", "!=", "<", ">=", "&&", "||"]
EXPRESSIONS = st.recursive(
    st.integers(1, 63).map(str) | st.sampled_from(["0x7fffffffffffffff", "0xfedcba9876543210"]),
    lambda inner: (
        st.builds("{} {} {}".format, inner, st.sampled_from(SIGNS), inner)
        | st.builds("{}({})".format, st.sampled_from(["", "-", "~", "!"]), inner)
    ),
    max_leaves=8,
)


def accepted(line):
    try:
        return bool(optab.assemble(line))
    except optab.Error as error:
        assert "division by zero" in str(error) or "shift count" in str(error)
        return False


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.lists(EXPRESSIONS, min_size=10, max_size=20))
def test_expressions_mean_what_gnu_as_says(expressions):
    source = "".join(filter(accepted, (f".quad {expression}\n" for expression in expressions)))
    assume(source)
    assert optab.assemble(source).text == gnu_text(source)


@pytest.mark.parametrize("ending", ["\r\n", "\r"])
def test_a_file_as_editors_save_it(tmp_path, ending):
    path = tmp_path / "saved.s"
    path.write_bytes(b"\xef\xbb\xbf" + f"a:\tnop // caf\xe9{ending}\tb\ta{ending}".encode("latin-1"))
    assert optab.load(path).text == optab.assemble("a: nop\nb a").text


@settings(max_examples=200, deadline=None, derandomize=True)
@given(st.binary(max_size=64))
def test_disassembly_assembles_back(code):
    assert optab.assemble("\n".join(optab.disassemble(code))).text == code
