"""The features of the architecture, and the name that each has for assemblers, compilers, Linux and the ID registers.

A row names the feature that it needs, and a core file lists those that the core has. Everything else follows from here.
"""

from collections.abc import Iterable
from typing import NamedTuple


class IdField(NamedTuple):
    """A four-bit field of an ID register. Features can share one, so each adds to it: AES is 1, and with PMULL 2."""

    register: str
    shift: int
    adds: int = 1


class Feature(NamedTuple):
    name: str
    extension: str  # What `.arch_extension` and `-march` call it in GNU as and clang.
    macro: str  # What a C compiler defines when it may use the feature.
    id_fields: tuple[IdField, ...]
    hwcap: tuple[int, ...] = ()  # Bit numbers in AT_HWCAP, as in Linux's asm/hwcap.h.
    hwcap2: tuple[int, ...] = ()  # The same in AT_HWCAP2.


_ISAR0, _ISAR1, _PFR0, _ZFR0 = "id_aa64isar0_el1", "id_aa64isar1_el1", "id_aa64pfr0_el1", "id_aa64zfr0_el1"

# fmt: off
FEATURES = {feature.name: feature for feature in (
    #       name       extension  compiler macro                          ID register fields                        HWCAP bits
    Feature("base",    "simd",    "__ARM_NEON",                           (),                                       (0, 1, 11)),
    Feature("fp16",    "fp16",    "__ARM_FEATURE_FP16_VECTOR_ARITHMETIC", (IdField(_PFR0, 16), IdField(_PFR0, 20)), (9, 10)),
    Feature("dotprod", "dotprod", "__ARM_FEATURE_DOTPROD",                (IdField(_ISAR0, 44),),                   (20,)),
    Feature("rdm",     "rdma",    "__ARM_FEATURE_QRDMX",                  (IdField(_ISAR0, 28),),                   (12,)),
    Feature("lse",     "lse",     "__ARM_FEATURE_ATOMICS",                (IdField(_ISAR0, 20, adds=2),),           (8,)),
    Feature("rcpc",    "rcpc",    "__ARM_FEATURE_RCPC",                   (IdField(_ISAR1, 20),),                   (15,)),
    Feature("crc",     "crc",     "__ARM_FEATURE_CRC32",                  (IdField(_ISAR0, 16),),                   (7,)),
    Feature("aes",     "aes",     "__ARM_FEATURE_AES",                    (IdField(_ISAR0, 4),),                    (3,)),
    Feature("pmull",   "aes",     "__ARM_FEATURE_AES",                    (IdField(_ISAR0, 4),),                    (4,)),
    Feature("sha1",    "sha2",    "__ARM_FEATURE_SHA2",                   (IdField(_ISAR0, 8),),                    (5,)),
    Feature("sha2",    "sha2",    "__ARM_FEATURE_SHA2",                   (IdField(_ISAR0, 12),),                   (6,)),
    Feature("sha3",    "sha3",    "__ARM_FEATURE_SHA3",                   (IdField(_ISAR0, 32),),                   (17,)),

    Feature("sve",         "sve",          "__ARM_FEATURE_SVE",             (IdField(_PFR0, 32),), (22,)),
    Feature("sve_i8mm",    "i8mm",         "__ARM_FEATURE_SVE_MATMUL_INT8", (IdField(_ZFR0, 44),), hwcap2=(9,)),
    Feature("sve_bf16",    "bf16",         "__ARM_FEATURE_SVE_BF16",        (IdField(_ZFR0, 20),), hwcap2=(12,)),
    Feature("sve2",        "sve2",         "__ARM_FEATURE_SVE2",            (IdField(_ZFR0, 0),),  hwcap2=(1,)),
    Feature("sve_aes",     "sve2-aes",     "__ARM_FEATURE_SVE2_AES",        (IdField(_ZFR0, 4),),  hwcap2=(2,)),
    Feature("sve_pmull",   "sve2-aes",     "__ARM_FEATURE_SVE2_AES",        (IdField(_ZFR0, 4),),  hwcap2=(3,)),
    Feature("sve_bitperm", "sve2-bitperm", "__ARM_FEATURE_SVE2_BITPERM",    (IdField(_ZFR0, 16),), hwcap2=(4,)),
    Feature("sve_sha3",    "sve2-sha3",    "__ARM_FEATURE_SVE2_SHA3",       (IdField(_ZFR0, 32),), hwcap2=(5,)),
    Feature("sve_sm4",     "sve2-sm4",     "__ARM_FEATURE_SVE2_SM4",        (IdField(_ZFR0, 40),), hwcap2=(6,)),
)}
# fmt: on

# Armv8.0-A with floating point and Advanced SIMD, which every core has. HWCAP bit 11 says that `mrs` reads ID registers.
BASE = FEATURES["base"]
ARMV8_2 = frozenset({"lse", "rdm", "crc"})  # Those that this version of the architecture makes compulsory.


def extensions(names: Iterable[str]) -> list[str]:
    """What another assembler must be asked for before it takes the instructions of these features."""
    return sorted({FEATURES[name].extension for name in names} - {BASE.extension})


def hwcaps(names: Iterable[str]) -> tuple[int, int]:
    """AT_HWCAP and AT_HWCAP2 on a core with these features."""
    features = [FEATURES[name] for name in names]
    return (
        sum(1 << bit for feature in features for bit in feature.hwcap),
        sum(1 << bit for feature in features for bit in feature.hwcap2),
    )


def id_bits(register: str, names: Iterable[str]) -> int:
    """The bits that these features set in an ID register."""
    fields = (field for name in names for field in FEATURES[name].id_fields)
    return sum(field.adds << field.shift for field in fields if field.register == register)
