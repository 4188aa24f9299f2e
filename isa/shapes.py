"""Shapes: the element size and lane count of one form of a row, and the fields of the bit pattern that select it."""

from isa.arguments import CONDITION_SYNONYMS, CONDITIONS, ELEMENT_LETTER, SVE_CONDITIONS
from isa.features import FEATURES
from isa.registers import SHORTEST_VECTOR


class Shape:
    """A pattern takes the `pins` that it names and ignores the rest. `suffix` replaces the `*` in an opcode.

    A scalable shape has the lanes of a 128-bit vector, until `at` gives it a machine's.
    """

    __slots__ = ("bits", "feature", "lanes", "name", "pins", "scalable", "suffix", "vector")

    def __init__(self, name: str, bits: int, lanes: int = 0, suffix: str = "", feature: str = "", **pins: int) -> None:
        if feature and feature not in FEATURES:
            raise ValueError(f"shape {name}: '{feature}' is not a feature of isa/features.py")
        self.name = name
        self.bits = bits
        self.lanes = lanes or 1
        self.vector = lanes > 0
        self.suffix = suffix
        self.feature = feature
        self.pins = pins
        self.scalable = False

    def at(self, vector_bits: int) -> "Shape":
        if not self.scalable:
            return self
        return scalable(self.name, self.bits, self.suffix, self.feature, vector_bits, **self.pins)[0]

    def __repr__(self) -> str:
        return self.name


Shapes = tuple[Shape, ...]


def general_bits(shape: Shape) -> int:
    """The width of a shape's general registers."""
    return 32 << shape.pins["sf"] if "sf" in shape.pins else max(shape.bits, 32)


def log2(number: int) -> int:
    return number.bit_length() - 1


def _simd(bits: int, lanes: int, floating: bool = False) -> Shapes:
    """A vector arrangement, or with no lanes a scalar in a SIMD register.

    `Q`, `size`, `sz` and `ftype` are the manual's fields. `scalar` is bit 28, which with Q makes the manual's scalar
    diagram out of its vector one.
    """
    full = bits * lanes == 128
    pins = {"Q": int(full or not lanes), "scalar": int(not lanes), "size": log2(bits // 8) & 3}
    if floating:
        pins |= {"sz": int(bits == 64), "ftype": {32: 0b00, 64: 0b01, 16: 0b11}[bits]}
    name = f"{lanes or ''}{ELEMENT_LETTER[bits]}"
    return (Shape(name, bits, lanes, "2" if full else "", "fp16" if floating and bits == 16 else "", **pins),)


def scalable(
    name: str, bits: int, suffix: str = "", feature: str = "sve", vector_bits: int = SHORTEST_VECTOR, **pins: int
) -> Shapes:
    shape = Shape(name, bits, vector_bits // bits, suffix, feature, **pins)
    shape.scalable = True
    return (shape,)


NONE = (Shape("", 64),)
W = (Shape("w", 32, sf=0),)
X = (Shape("x", 64, sf=1),)
WX = W + X

CONDS = tuple(Shape(name, 64, suffix=name, cond=number) for number, name in enumerate(CONDITIONS))
COND_SYNONYMS, SVE_CONDS = (
    tuple(Shape(name, 64, suffix=name, cond=CONDITIONS.index(usual)) for name, usual in names.items())
    for names in (CONDITION_SYNONYMS, SVE_CONDITIONS)
)

# Floating point: scalars, then vectors.
H, S, D = (_simd(bits, 0, floating=True) for bits in (16, 32, 64))
SD = S + D
HSD = H + SD
F4H, F8H, F2S, F4S, F2D = (_simd(bits, lanes, True) for bits, lanes in ((16, 4), (16, 8), (32, 2), (32, 4), (64, 2)))
GPR_HSD = tuple(Shape(g.name + f.name, f.bits, 0, "", f.feature, **g.pins, **f.pins) for g in WX for f in HSD)
FH, FSD = F4H + F8H, F2S + F4S + F2D  # Half precision has encodings of its own.

# Integers in SIMD registers: scalars, then vectors.
IB, IH, IS, ID = (_simd(bits, 0) for bits in (8, 16, 32, 64))
V8B, V16B, V4H, V8H, V2S, V4S, V1D, V2D = (_simd(b, total // b) for b in (8, 16, 32, 64) for total in (64, 128))
VB = V8B + V16B
VH = V4H + V8H
VS = V2S + V4S
VBHS = VB + VH + VS
VEC = VBHS + V2D
IBHS = IB + IH + IS
IBHSD = IBHS + ID
VHS = VH + VS
IHS = IH + IS

# Whole SIMD registers, as loads and stores see them. A pair or a literal has its size in `opc`.
# The others have it in `size`, and in `Q`, which is the high bit of their opc.
BHSDQ = tuple(
    Shape(letter, bits, size=log2(bits // 8) & 3, Q=int(bits == 128), opc=log2(bits) - 5)
    for bits, letter in ELEMENT_LETTER.items()
)
SDQ = BHSDQ[2:]

# SVE's elements, for integers and floating point alike. `sz` is the low bit of the size.
ZB, ZH, ZS, ZD, ZQ = (
    scalable(f"z.{letter}", bits, size=log2(bits // 8) & 3, sz=log2(bits // 8) & 1)
    for bits, letter in ELEMENT_LETTER.items()
)
ZSD = ZS + ZD
ZHSD = ZH + ZSD
ZBHS = ZB + ZH + ZS
ZBHSD = ZB + ZHSD

# Elements that are counted in a w, an x or a vector register. The suffix is that of cntb, cnth, cntw and cntd.
COUNT_W, COUNT_X = (
    tuple(scalable(f"{bank}.{'bhsd'[size]}", 8 << size, name, size=size, sf=sf)[0] for size, name in enumerate("bhwd"))
    for sf, bank in enumerate("wx")
)
COUNT_Z = tuple(scalable(z.name, z.bits, name, size=z.pins["size"])[0] for z, name in zip(ZHSD, "hwd", strict=True))
COUNT_WX = COUNT_W + COUNT_X
# These have a lane for each byte of a vector, and for each byte of a predicate.
VECTOR_LENGTH, PREDICATE_LENGTH = scalable("x", 8, sf=1), scalable("x", 64, sf=1)

# SVE2's long and narrow operations have the wide shape, and work on the bottom or the top half of each lane.
_HALVES = (0, "b"), (1, "t")
BTH, BTS, BTD = (
    tuple(scalable(f"z.{letter}.{half}", 8 << size, half, T=T, size=size, tsz=1 << size - 1)[0] for T, half in _HALVES)
    for size, letter in enumerate("hsd", start=1)
)
BTHSD = BTH + BTS + BTD
