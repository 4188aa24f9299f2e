"""Putting an address into an instruction that was encoded without it, as the AArch64 ELF ABI's relocations do."""

from collections.abc import Callable
from functools import lru_cache

from common.errors import EncodingError
from common.image import PAGE
from isa.codec import decode

# (word, its address, the target's address) -> word. Raises EncodingError for a target that the word cannot hold.
Relocation = Callable[[int, int, int], int]

_MOVZ_BIT = 1 << 30  # Clear in movn.
_MOVK_BIT = 1 << 29
_SHIFT_BIT = 1 << 22  # Set in an add with lsl #12.


def _put(word: int, low: int, width: int, value: int) -> int:
    mask = (1 << width) - 1
    return word & ~(mask << low) | (value & mask) << low


def _check_reach(distance: int, bits: int) -> None:
    reach = 1 << bits - 1
    if not -reach <= distance < reach:
        size = next(f"{reach >> n} {unit}" for n, unit in ((30, "GiB"), (20, "MiB"), (10, "KiB")) if reach >> n)
        raise EncodingError(f"the target is {distance} bytes away, out of range: this instruction reaches {size}")


def _check_size(value: int, bits: int) -> None:
    if value >> bits:
        raise EncodingError(f"the offset {value:#x} does not fit in {bits} bits")


def _check_alignment(address: int, size: int) -> None:
    if address % size:
        raise EncodingError(f"the target is not aligned to {size} bytes", hint=f"put '.balign {size}' before its label")


def _word_offset(low: int, width: int) -> Relocation:
    reach = 2 << width

    def apply(word: int, place: int, target: int) -> int:
        distance = target - place
        if distance % 4 or not -reach <= distance < reach:  # Spares two calls for each branch of a large source.
            _check_alignment(distance, 4)
            _check_reach(distance, width + 2)
        return _put(word, low, width, distance >> 2)

    return apply


def _split_offset(unit: int, checked: bool = True) -> Relocation:
    """immhi:immlo, which counts bytes or pages."""

    def apply(word: int, place: int, target: int) -> int:
        count = target // unit - place // unit
        if checked:
            _check_reach(count * unit, 20 + unit.bit_length())
        return _put(_put(word, 29, 2, count), 5, 19, count >> 2)

    return apply


def _halfword(group: int, checked: bool = True, signed: bool = False, relative: bool = False) -> Relocation:
    """One 16-bit group of a value. With `signed`, the sign chooses between movz and movn."""

    def apply(word: int, place: int, target: int) -> int:
        if group > 1 and not word >> 31:
            raise EncodingError(f"a w register has no group {group}")
        target -= place if relative else 0
        if signed:
            if word & _MOVK_BIT:
                raise EncodingError("movk cannot take a signed group", hint="use movz, or a modifier with _nc")
            word, target = (word & ~_MOVZ_BIT, ~target) if target < 0 else (word | _MOVZ_BIT, target)
        bits = 16 * (group + 1)
        if checked and target % (1 << 64) >> bits:
            raise EncodingError(f"{target:#x} does not fit in {bits} bits", hint="a modifier with _nc drops the rest")
        return _put(_put(word, 21, 2, group), 5, 16, target >> 16 * group)

    return apply


def _page_offset(word: int, place: int, target: int) -> int:
    return _put(word, 10, 12, target)


def access_scale(word: int) -> int:
    """The log of the size of a load or store with an unsigned offset."""
    quadword = word >> 26 & word >> 23 & 1  # V and opc<1>.
    return 4 if quadword else word >> 30


def _scaled_page_offset(word: int, place: int, target: int) -> int:
    scale = access_scale(word)
    _check_alignment(target, 1 << scale)
    return _put(word, 10, 12, target % PAGE >> scale)


def _slot_in_page(word: int, place: int, target: int) -> int:
    return _slot_offset(word, place, target % PAGE)


def _slot_offset(word: int, place: int, target: int) -> int:
    """From the start of a page that may be an earlier one."""
    if access_scale(word) != 3:
        raise EncodingError("a slot of the global offset table takes a 64-bit load")
    _check_size(target, 15)
    return _put(word, 10, 12, target >> 3)


def _high_offset(word: int, place: int, target: int) -> int:
    """Bits 12 to 23, so the add shifts whether or not the source says so."""
    _check_size(target, 24)
    return _put(word | _SHIFT_BIT, 10, 12, target >> 12)


def _checked(relocate: Relocation) -> Relocation:
    def apply(word: int, place: int, target: int) -> int:
        _check_size(target, 12)
        return relocate(word, place, target)

    return apply


# By the kind of field that an operand class names, and the modifier written before the symbol.
_RELOCATIONS: dict[tuple[str, str], Relocation] = {
    ("branch26", ""): _word_offset(0, 26),
    ("branch19", ""): _word_offset(5, 19),
    ("branch14", ""): _word_offset(5, 14),
    ("literal19", ""): _word_offset(5, 19),
    ("adr", ""): _split_offset(1),
    ("adrp", ""): _split_offset(PAGE),
    ("adrp", "pg_hi21"): _split_offset(PAGE),
    ("adrp", "pg_hi21_nc"): _split_offset(PAGE, checked=False),
    ("add12", "lo12"): _page_offset,
    ("offset12", "lo12"): _scaled_page_offset,
    **{("movw", f"abs_g{group}"): _halfword(group) for group in range(4)},
    **{("movw", f"abs_g{group}_nc"): _halfword(group, checked=False) for group in range(3)},
    **{("movw", f"abs_g{group}_s"): _halfword(group, signed=True) for group in range(3)},
    **{("movw", f"prel_g{group}"): _halfword(group, signed=True, relative=True) for group in range(4)},
    **{("movw", f"prel_g{group}_nc"): _halfword(group, checked=False, relative=True) for group in range(3)},
    # For these the target is a slot of the global offset table; for gotpage_lo15, its distance from the table's page.
    **{("adrp", slot): _split_offset(PAGE) for slot in ("got", "gottprel", "tlsdesc")},
    **{("offset12", f"{slot}_lo12"): _slot_in_page for slot in ("got", "gottprel", "tlsdesc")},
    **{("literal19", slot): _word_offset(5, 19) for slot in ("got", "gottprel")},
    ("offset12", "gotpage_lo15"): _slot_offset,
    ("add12", "tlsdesc_lo12"): _page_offset,
    ("", "tlsdesc_call"): lambda word, place, target: word,  # Only marks the blr that follows .tlsdesccall.
    # For these it is an offset from the thread pointer.
    ("add12", "tprel_hi12"): _high_offset,
    ("add12", "tprel_lo12"): _checked(_page_offset),
    ("add12", "tprel_lo12_nc"): _page_offset,
    ("offset12", "tprel_lo12"): _checked(_scaled_page_offset),
    ("offset12", "tprel_lo12_nc"): _scaled_page_offset,
    **{("movw", f"tprel_g{group}"): _halfword(group, signed=True) for group in range(3)},
    **{("movw", f"tprel_g{group}_nc"): _halfword(group, checked=False) for group in range(2)},
}
# The kinds of field that hold a plain distance, which within a section is known before it is placed.
DISTANCES = ("branch26", "branch19", "branch14", "literal19", "adr")
MODIFIERS = frozenset(modifier for _, modifier in _RELOCATIONS if modifier)


def relocated_data(value: int, size: int, relative: bool) -> bytes:
    """An address may be signed or unsigned, and a distance is signed."""
    half = 1 << 8 * size - 1
    if size < 8 and not -half <= value < (half if relative else 2 * half):
        raise EncodingError(f"{'the distance ' * relative}{value:#x} does not fit in {8 * size} bits")
    return (value % (2 * half)).to_bytes(size, "little")


@lru_cache(maxsize=4096)
def field_kind(word: int) -> str:
    """The kind of field in which `word` can hold an address, such as `adrp`, or empty."""
    instruction = decode(word)
    kinds = (operand.relocation for operand in (instruction.form.operands if instruction else ()))
    return next(filter(None, kinds), "")


def relocation(word: int, modifier: str) -> Relocation | None:
    """How `word` takes an address written with `modifier` (`lo12`, or empty), if it can."""
    return _RELOCATIONS.get((field_kind(word), modifier))
