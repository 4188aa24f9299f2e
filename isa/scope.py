"""What the table leaves out on purpose, so that an error can say so."""

import re
from typing import NamedTuple

from isa.features import FEATURES


class Omission(NamedTuple):
    what: str
    mnemonics: str  # A regular expression.
    words: str  # Another, for the leading bits of a word that no row claims. Its spaces do not count.
    feature: str = ""  # The omission ends when the table of features gains this name.


# fmt: off
_OMISSIONS = (
    Omission("SME", "smst(art|op)|rdsvl|adds[pv]l|add[hv]a|mova|zero|(b?f|[su]|su|us)mop[as]|psel|revd|[su]clamp",
             "1..0000|1101010100000011 0100 .... 011 11111|"
             "00000100 0.1 ..... 01011|00000100 101 11111 01011|"  # These and the next lie among SVE's.
             "00100101 ..1 ..... 01 .... 0 .... 0|00000101 001 01110 100|01000100 ..0 ..... 11000", "sme"),
    Omission("SME2", "movaz|bmop[as]|bfml[as]l|fmlall|(b?f|[su]|su|us)vdot[bt]?|([su]|su|us)ml[as]ll|zip|uzp|[su]unpk|"
                     "(sq|uq)(rshr|cvt)|sq(rshr|cvt)u", "", "sme2"),
    Omission("SME2 or SVE2.1", "fclamp|pext|fdot|bfmlsl[bt]|(sq|uq)cvtn|sqcvtun",
             "01100100 (01|10|11)1 ..... 001001|00100101 ..1 ..... 01|00100101 ..1 00000 10000|"
             "01100100 111 ..... (0110|10100)|01100100 001 ..... (01|10)0000|"
             "01000100 .00 ..... 11001|01000101 101 1.... 00..10|01000101 001 10001 010", "sme2"),
    Omission("SVE2.1", "(f?add|and|eor|or|[suf]m(ax|in)(nm)?)qv|(dup|ext|tb[lx])q|(zip|uzp)q[12]|pmov|(ld|st)[1-4]q",
             "00000100 ..0 (00101|.11..) 001|01100100 ..0 10... 101|00000101 0.1 ..... 001001|"
             "00000101 ..1 ..... 001101|00000101 ..1 01... 001110|01000100 ..0 ..... 111(0|110)|"
             "1010010 (010|100|110) (01.... 111|1..... 100)|11100100 (01|10|11) (00....|1.....) 000|"
             "10100101 .00 (1.... 001|..... 100)|11100101 (00|11)0 (0.... 111|..... 010)|"
             "11000100 000 ..... 101|11100100 001 ..... 001", "sve2p1"),
    Omission("SVE's floating-point matrices (F32MM and F64MM)", "fmmla|ld1ro[bhwd]",
             "01100100 1.1 ..... 111001|1010010 ..01 ..... 00|00000101 101 ..... 000", "f64mm"),
    Omission("BFloat16 arithmetic (B16B16)", "bf(add|sub|mul|ml[as]|clamp|m(ax|in)(nm)?)",
             "01100101 000 ..... 000|01100101 000 00... 100|01100101 001 ..... 00|01100100 0.1 ..... 00(001|1010)|"
             "01100100 001 ..... 001001", "b16b16"),
    Omission("memory tagging (MTE)", "addg|subg|irg|gmi|subps?|cmpp|ldgm?|stz?2?g|stz?gm|stgp",
             "1.0100011 0|10.11010110 ..... 000(000|10.)|11011001 ..1|0110100 (01|10|11)|"
             "1101010100 0 01 011 0111 (0100 (011|100)|1... (011|101))|1101010100 0 00 011 0100 .... 100", "mte"),
    Omission("memory copy and set (MOPS)", r"(cpyf?|setg?)[pme](|[rw]?t)([rw]?n)?",
             "00011.01 ..0 ......... 01", "mops"),
    Omission("RCpc3", "ldiapp|stilp|ldap1|stl1", "..011101 ..0 ......... 10|1.011001 ..0 ......... 10", "rcpc3"),
    Omission("the short-sequence instructions (CSSC)", "ctz",
             ".0 0100011 100|.0 011010110 ..... 0110|.1 011010110 00000 00(011|1000)", "cssc"),
    Omission("hinted branches (HBC)", r"bc\...", "01010100 ................... 1", "hbc"),
    Omission("waits with a timeout (WFxT)", "wf[ei]t", "1101010100 0 00 011 0001 0000 00", "wfxt"),
    Omission("64-byte accesses (LS64)", "(ld|st)64bv?0?", "11111000 001 ..... 1(.01|01.) 00", "ls64"),
    Omission("128-bit atomics (LSE128)", "(ld(clr|set)|swp)pa?l?", "00011001 ..1 ..... (00.1|1000) 00", "lse128"),
    Omission("transactional memory (TME)", "t(start|commit|cancel|test)",
             "11010100 011|1101010100 1 00 011 0011|1101010100 0 00 011 0011 0000 011", "tme"),
    Omission("lookup tables (LUT)", "luti[24]", "01001110 ..0 ..... 0...00|01000101 ..1 ..... 101", "lut"),
    Omission("privileged code", "eret(a[ab])?|drps|hvc|smc|hlt|dcps[123]|at|tlbi|sysl?|cfp|cpp|dvp",
             "11010100 000 ................ 0001|11010100 010|11010100 101|1101011 010|1101010100 . 01|"
             "1101010100 . 1|1101010100 0 00 ... 0100"),
    Omission("a later extension", r"fam(ax|in)|b?f[12]cvtl?[t2]?|fmlall[bt][bt]|(m?add|m?sub|mad|mla)pt|gcs\w+|rcw\w+|"
                                  "mrrs|msrr|sysp", ""),
)
# Statements whose mnemonics are in the table. A system register may go by its name or by its number.
_STATEMENTS = {
    "privileged code":      "msr (daifset|daifclr|spsel|pan|uao)|ic iallu(is)?",
    "SME":                  r"(msr|mrs \w+,) (svcr(sm)?(za)?|tpidr2_el0|s3_3_c4_c2_2|s3_3_c13_c0_5)",
    "memory tagging (MTE)": r"(msr|mrs \w+,) (tco|s3_3_c4_c2_7)|dc (gz?va|ci?gd?vad?[cp])",
}
# fmt: on


def _omissions() -> list[Omission]:
    return [each for each in _OMISSIONS if each.feature not in FEATURES]


def _sentence(what: str) -> str:
    return f"belongs to {what}, which is out of scope"


def omitted_mnemonic(mnemonic: str) -> str | None:
    """Completes "the instruction ...", if it is a real one that has no row."""
    return next((_sentence(each.what) for each in _omissions() if re.fullmatch(each.mnemonics, mnemonic)), None)


def omitted_statement(text: str) -> str | None:
    """The same for a statement whose mnemonic is in the table, and whose keyword gives it away."""
    return next((_sentence(what) for what, start in _STATEMENTS.items() if re.match(rf"({start})\b", text)), None)


def omitted_word(word: int) -> str | None:
    """The same for a word that does not decode."""
    bits = f"{word:032b}"
    matching = (each for each in _omissions() if each.words and re.match(each.words.replace(" ", ""), bits))
    return next((_sentence(each.what) for each in matching), None)
