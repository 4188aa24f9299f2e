"""The primitives: all that a row's semantics can be made of, and all that an engine has to implement.

A primitive works lane by lane unless its comment says otherwise. `detail` is the part of a node that is known when the
word is decoded.
"""

from collections.abc import Collection
from enum import Enum, StrEnum, auto
from typing import Self


class Kind(Enum):
    """How a primitive understands the bits of an input or of its result."""

    BITS = auto()  # As integers, or not at all.
    FLOAT = auto()  # As IEEE 754 numbers of 16, 32 or 64 bits.
    TRUTH = auto()  # One bit.
    FLAGS = auto()  # NZCV, in four bits.


BITS, FLOAT, TRUTH, FLAGS = Kind


class Primitive(StrEnum):
    takes: tuple[Kind, ...]
    gives: Kind

    def __new__(cls, name: str, takes: tuple[Kind, ...], gives: Kind) -> Self:
        member = str.__new__(cls, name)
        member._value_, member.takes, member.gives = name, takes, gives
        return member

    @property
    def can_raise(self) -> bool:
        """Whether it heeds FPCR, and can raise a floating-point exception."""
        is_quiet = self in (Primitive.FNEG, Primitive.FABS, Primitive.BFDOT)
        return Kind.FLOAT in (*self.takes, self.gives) and not is_quiet

    # fmt: off
    # Sources
    CONST      = "const",      (),                    BITS   # detail: the number, or a tuple with one for each lane
    PC         = "pc",         (),                    BITS
    READ       = "read",       (),                    BITS   # detail: the register
    LOAD       = "load",       (BITS,),               BITS   # all the lanes from one address, or each from its own
    READABLE   = "readable",   (BITS,),               TRUTH  # if each lane of a load is mapped; detail: its bytes

    # Integers. The amount of a shift must be less than the width, and a division must not overflow or divide by 0.
    ADD        = "add",        (BITS, BITS),          BITS
    SUB        = "sub",        (BITS, BITS),          BITS
    MUL        = "mul",        (BITS, BITS),          BITS
    UDIV       = "udiv",       (BITS, BITS),          BITS
    SDIV       = "sdiv",       (BITS, BITS),          BITS
    AND        = "and",        (BITS, BITS),          BITS
    OR         = "or",         (BITS, BITS),          BITS
    XOR        = "xor",        (BITS, BITS),          BITS
    SHL        = "shl",        (BITS, BITS),          BITS
    LSHR       = "lshr",       (BITS, BITS),          BITS
    ASHR       = "ashr",       (BITS, BITS),          BITS
    ROR        = "ror",        (BITS, BITS),          BITS
    CLZ        = "clz",        (BITS,),               BITS
    POPCOUNT   = "popcount",   (BITS,),               BITS
    BITREVERSE = "bitreverse", (BITS,),               BITS

    # Comparison and choice
    EQ         = "eq",         (BITS, BITS),          TRUTH
    NE         = "ne",         (BITS, BITS),          TRUTH
    ULT        = "ult",        (BITS, BITS),          TRUTH
    ULE        = "ule",        (BITS, BITS),          TRUTH
    SLT        = "slt",        (BITS, BITS),          TRUTH
    SLE        = "sle",        (BITS, BITS),          TRUTH
    SELECT     = "select",     (TRUTH, BITS, BITS),   BITS

    # Width
    ZEXT       = "zext",       (BITS,),               BITS
    SEXT       = "sext",       (BITS,),               BITS
    TRUNC      = "trunc",      (BITS,),               BITS

    # Across lanes
    BITCAST    = "bitcast",    (BITS,),               BITS   # the same bits, cut into other lanes
    SHUFFLE    = "shuffle",    (BITS, BITS),          BITS   # detail: the lanes to take; the second input is optional
    LOOKUP     = "lookup",     (BITS, BITS),          BITS   # a table and indices; zero for an index past the end
    ANY        = "any",        (TRUTH,),              TRUTH

    # Flags
    ADDFLAGS   = "addflags",   (BITS, BITS),          FLAGS
    SUBFLAGS   = "subflags",   (BITS, BITS),          FLAGS
    FCMPFLAGS  = "fcmpflags",  (FLOAT, FLOAT, TRUTH), FLAGS  # raises only if the truth holds; detail: if it signals
    HOLDS      = "holds",      (FLAGS,),              TRUTH  # detail: the condition's number

    # Floating point, under FPCR and Arm's rules for NaNs. Every lane raises its exceptions in FPSR, used or not.
    FNEG       = "fneg",       (FLOAT,),              FLOAT
    FABS       = "fabs",       (FLOAT,),              FLOAT
    FADD       = "fadd",       (FLOAT, FLOAT),        FLOAT
    FSUB       = "fsub",       (FLOAT, FLOAT),        FLOAT
    FMUL       = "fmul",       (FLOAT, FLOAT),        FLOAT
    FDIV       = "fdiv",       (FLOAT, FLOAT),        FLOAT
    FSQRT      = "fsqrt",      (FLOAT,),              FLOAT
    FMA        = "fma",        (FLOAT, FLOAT, FLOAT), FLOAT  # a + n * m, rounded once
    FMAL       = "fmal",       (FLOAT, FLOAT, FLOAT), FLOAT  # the same in single precision, where n and m are halves
    FMAX       = "fmax",       (FLOAT, FLOAT),        FLOAT
    FMIN       = "fmin",       (FLOAT, FLOAT),        FLOAT
    FMAXNM     = "fmaxnm",     (FLOAT, FLOAT),        FLOAT
    FMINNM     = "fminnm",     (FLOAT, FLOAT),        FLOAT
    FEQ        = "feq",        (FLOAT, FLOAT),        TRUTH
    FLT        = "flt",        (FLOAT, FLOAT),        TRUTH
    FLE        = "fle",        (FLOAT, FLOAT),        TRUTH
    FROUND     = "fround",     (FLOAT,),              FLOAT  # detail: the rounding, whether it can be inexact
    FCONVERT   = "fconvert",   (FLOAT,),              FLOAT  # detail: the rounding, the format of 16-bit numbers
    FTOINT     = "ftoint",     (FLOAT,),              BITS   # detail: the rounding, whether signed, the fraction bits
    FFROMINT   = "ffromint",   (BITS,),               FLOAT  # detail: whether signed, the fraction bits

    # BFloat16's own arithmetic, which ignores FPCR and raises nothing. It flushes, rounds to odd and has one NaN.
    BFDOT      = "bfdot",      (FLOAT, BITS, BITS),   FLOAT  # a + (n0 * m0 + n1 * m1), where a lane holds a pair
    # fmt: on


def require_every_primitive(engine: str, implemented: Collection[Primitive]) -> None:
    """An engine calls this as it is imported, so that a gap shows then, and not when a guest first reaches it."""
    if missing := [primitive for primitive in Primitive if primitive not in implemented]:
        raise NotImplementedError(f"{engine} lacks these primitives: {', '.join(missing)}")
