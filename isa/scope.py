"""What the table leaves out on purpose, so that an error can say so."""

import re
from typing import NamedTuple

from isa.features import FEATURES


class Omission(NamedTuple):
    what: str
    mnemonics: str  # A regular expression.
    words: str  # Patterns of leading bits, split by |. They are consulted only for a word that no row claims.
    feature: str = ""  # The omission ends when the table of features gains this name.


# fmt: off
_OMISSIONS = (
    Omission("SME", "smst(art|op)|rdsvl|adds[pv]l|add[hv]a|mova|zero|(b?f|[su]|su|us)mop[as]",
             "1..0000|1101010100000011 0100 .... 011 11111", "sme"),
    Omission("SVE", "p(true|false|test|first|next)s?|while..|(cnt|(sq|uq)?(inc|dec))[bhwdp]|add[pv]l|rdvl|index|"
                    "movprfx|(set|rd|wr)ffrs?|(ld|st)(nt|ff|nf)?[1-4]r?[qo]?s?[bhwdq]|prf[bhwd]|cterm..",
             "...0010", "sve"),
    Omission("pointer authentication", "(pac|aut)[id]z?[ab]|pacga|xpac[id]|(bl?r|e?ret|ldr)a[ab]z?",
             "1101101011000001|10011010110 ..... 001100|1101011 .... 11111 00001|11111000 ..1 ......... .1", "pauth"),
    Omission("privileged code", "eret|drps|hvc|smc|hlt|dcps[123]|at|tlbi|sysl?|cfp|cpp|dvp",
             "11010100 000 ................ 0001|11010100 010|11010100 101|1101011 010|1101010100 . 01|"
             "1101010100 . 1|1101010100 0 00 ... 0100"),
    Omission("memory tagging", "addg|subg|irg|gmi|subps?|cmpp|ldgm?|stz?2?g|stz?gm|stgp",
             "1.0100011|1.011010110 ..... 000|10111010110|11011001 ..1|0110100 ..0", "mte"),
    Omission("limited ordering regions", "(ldlar|stllr)[bh]?", "..001000 1.0 ..... 0", "lor"),
    Omission("RCpc with an offset", "(ldapur|stlur)s?[bhw]?", "..011001 ..0 ......... 00", "rcpc2"),
    Omission("memory copy and set", r"(cpyf?|setg?)[pme]\w*", "..011.01 ..0 ......... 01", "mops"),
    Omission("SHA-512", r"sha512\w+", "11001110 011 ..... 1000|11001110 110 00000 100000", "sha512"),
    Omission("SM3 and SM4", r"sm[34]\w+", "11001110 010|11001110 011 ..... 1100|11001110 110 00000 100001", "sm4"),
    Omission("a later extension",
             "cfinv|rmif|setf(8|16)|[ax][xa]flag|sb|dgh|wf[ei]t|bc\\...|ctz|(ld|st)64bv?0?|t(start|commit|cancel|test)|"
             "fjcvtzs|frint(32|64)[xz]|fcmla|fcadd|fml[as]l2?|bf(cvtn?2?|dot|mlal[bt]|mmla)|(us|su)dot|(s|u|us)mmla",
             ""),
)
# fmt: on
_PRIVILEGED_FORM = re.compile(r"(msr (daifset|daifclr|spsel|pan|uao)|ic iallu(is)?)\b")


def _omissions() -> list[Omission]:
    return [each for each in _OMISSIONS if each.feature not in FEATURES]


def _sentence(what: str) -> str:
    return f"belongs to {what}, which is out of scope"


def omitted_mnemonic(mnemonic: str) -> str | None:
    """Completes "the instruction ...", if it is a real one that has no row."""
    return next((_sentence(each.what) for each in _omissions() if re.fullmatch(each.mnemonics, mnemonic)), None)


def omitted_statement(text: str) -> str | None:
    """The same for a statement whose mnemonic is in the table, and whose first operand gives it away."""
    return _sentence("privileged code") if _PRIVILEGED_FORM.match(text) else None


def omitted_word(word: int) -> str | None:
    """The same for a word that does not decode."""
    bits = f"{word:032b}"
    matching = (each for each in _omissions() if each.words and re.match(each.words.replace(" ", ""), bits))
    return next((_sentence(each.what) for each in matching), None)
