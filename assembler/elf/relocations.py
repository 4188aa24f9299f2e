"""The R_AARCH64_ number of each kind of reference, as glibc's elf.h gives them."""

from assembler.objects import Reference
from assembler.relocations import access_scale, field_kind
from assembler.text.diagnostics import SourceError

# By size, and whether the value is relative.
_DATA = {(8, False): 257, (4, False): 258, (2, False): 259, (8, True): 260, (4, True): 261, (2, True): 262}
_JUMP26, _CALL26 = 282, 283
_UNSIGNED_GROUPS = ("abs_g0", "abs_g0_nc", "abs_g1", "abs_g1_nc", "abs_g2", "abs_g2_nc", "abs_g3")
_MOVES = (*_UNSIGNED_GROUPS, "abs_g0_s", "abs_g1_s", "abs_g2_s")
_RELATIVE_MOVES = tuple(modifier.replace("abs", "prel") for modifier in _UNSIGNED_GROUPS)
_THREAD_MOVES = ("tprel_g2", "tprel_g1", "tprel_g1_nc", "tprel_g0", "tprel_g0_nc")
_INSTRUCTIONS = {
    **{("movw", modifier): number for number, modifier in enumerate(_MOVES, 263)},
    ("literal19", ""): 273,
    ("adr", ""): 274,
    ("adrp", ""): 275,
    ("adrp", "pg_hi21"): 275,
    ("adrp", "pg_hi21_nc"): 276,
    ("add12", "lo12"): 277,
    ("branch14", ""): 279,
    ("branch19", ""): 280,
    **{("movw", modifier): number for number, modifier in enumerate(_RELATIVE_MOVES, 287)},
    ("literal19", "got"): 309,
    ("adrp", "got"): 311,
    ("offset12", "got_lo12"): 312,
    ("offset12", "gotpage_lo15"): 313,
    ("adrp", "gottprel"): 541,
    ("offset12", "gottprel_lo12"): 542,
    ("literal19", "gottprel"): 543,
    **{("movw", modifier): number for number, modifier in enumerate(_THREAD_MOVES, 544)},
    ("add12", "tprel_hi12"): 549,
    ("add12", "tprel_lo12"): 550,
    ("add12", "tprel_lo12_nc"): 551,
    ("adrp", "tlsdesc"): 562,
    ("offset12", "tlsdesc_lo12"): 563,
    ("add12", "tlsdesc_lo12"): 564,
    ("", "tlsdesc_call"): 569,
}
# For loads and stores of 1, 2, 4, 8 and 16 bytes.
_ACCESSES = {
    "lo12": (278, 284, 285, 286, 299),
    "tprel_lo12": (552, 554, 556, 558, 570),
    "tprel_lo12_nc": (553, 555, 557, 559, 571),
}


def relocation_type(reference: Reference, word: int) -> int:
    """`word` is the instruction at the reference, if it is not data."""
    if reference.data_size:
        number = _DATA.get((reference.data_size, reference.relative))
    elif (kind := field_kind(word)) == "branch26":
        number = _CALL26 if word >> 31 else _JUMP26
    elif kind == "offset12" and reference.modifier in _ACCESSES:
        number = _ACCESSES[reference.modifier][access_scale(word)]
    else:
        number = _INSTRUCTIONS.get((kind, reference.modifier))
    if number is None:
        raise SourceError("an ELF object has no relocation for an address here", hint="use 2, 4 or 8 bytes of data")
    return number
