"""The features of the architecture, and the name that each has for assemblers, compilers, Linux and the ID registers.

A row names the feature that it needs, and a core file lists those that the core has. Everything else follows from here.
"""

from collections.abc import Collection, Iterable
from typing import NamedTuple


class IdField(NamedTuple):
    """A four-bit field of an ID register. Features can share one, so each adds to it: AES is 1, and with PMULL 2."""

    register: str
    shift: int
    adds: int = 1


class Feature(NamedTuple):
    name: str
    extension: str  # What `.arch_extension` and `-march` call it, if gcc, clang and GNU as agree on a name.
    macros: (
        str  # What a C compiler defines when it may use the feature, after `__ARM_FEATURE_`. As 1, or as NAME=VALUE.
    )
    id_fields: tuple[IdField, ...]
    hwcap: tuple[int, ...] = ()  # Bit numbers in AT_HWCAP, as in Linux's asm/hwcap.h.
    hwcap2: tuple[int, ...] = ()  # The same in AT_HWCAP2.
    since: int = 0  # The N of the Armv8.N-A that includes it, if one does.
    needs: str = ""  # The features that no core can have it without.


_ISAR0, _ISAR1, _ZFR0 = "id_aa64isar0_el1", "id_aa64isar1_el1", "id_aa64zfr0_el1"
_PFR0, _PFR1 = "id_aa64pfr0_el1", "id_aa64pfr1_el1"

# fmt: off
FEATURES = {feature.name: feature for feature in (
    #       name       extension  compiler macros                                       ID register fields                                   HWCAP bits
    Feature("base",    "",        "",                                                   (),                                                  (0, 1, 11)),
    Feature("crc",     "crc",     "CRC32",                                              (IdField(_ISAR0, 16),),                              (7,),         since=1),
    Feature("lse",     "lse",     "ATOMICS",                                            (IdField(_ISAR0, 20, adds=2),),                      (8,),         since=1),
    Feature("rdm",     "rdma",    "QRDMX",                                              (IdField(_ISAR0, 28),),                              (12,),        since=1),
    Feature("lor",     "",        "",                                                   (),                                                  (),           since=1),
    Feature("dpb",     "",        "",                                                   (IdField(_ISAR1, 0),),                               (16,),        since=2),
    Feature("rcpc",    "rcpc",    "RCPC",                                               (IdField(_ISAR1, 20),),                              (15,),        since=3),
    Feature("fcma",    "",        "COMPLEX",                                            (IdField(_ISAR1, 16),),                              (14,),        since=3),
    Feature("jscvt",   "",        "JCVT",                                               (IdField(_ISAR1, 12),),                              (13,),        since=3),
    Feature("pauth",   "pauth",   "PAUTH",                                              (IdField(_ISAR1, 8, adds=5), IdField(_ISAR1, 28)),   (30, 31),     since=3),
    Feature("dotprod", "dotprod", "DOTPROD",                                            (IdField(_ISAR0, 44),),                              (20,),        since=4),
    Feature("fhm",     "fp16fml", "FP16_FML",                                           (IdField(_ISAR0, 48),),                              (23,),        since=4, needs="fp16"),
    Feature("rcpc2",   "",        "",                                                   (IdField(_ISAR1, 20),),                              (26,),        since=4, needs="rcpc"),
    Feature("flagm",   "flagm",   "",                                                   (IdField(_ISAR0, 52),),                              (27,),        since=4),
    Feature("dit",     "",        "",                                                   (IdField(_PFR0, 48),),                               (24,),        since=4),
    Feature("flagm2",  "",        "",                                                   (IdField(_ISAR0, 52),),                              hwcap2=(7,),  since=5, needs="flagm"),
    Feature("frintts", "",        "FRINT",                                              (IdField(_ISAR1, 32),),                              hwcap2=(8,),  since=5),
    Feature("dpb2",    "",        "",                                                   (IdField(_ISAR1, 0),),                               hwcap2=(0,),  since=5, needs="dpb"),
    Feature("sb",      "sb",      "",                                                   (IdField(_ISAR1, 36),),                              (29,),        since=5),
    Feature("ssbs",    "ssbs",    "",                                                   (IdField(_PFR1, 4, adds=2),),                        (28,),        since=5),

    Feature("fp16",    "fp16",    "FP16_SCALAR_ARITHMETIC FP16_VECTOR_ARITHMETIC",      (IdField(_PFR0, 16), IdField(_PFR0, 20)),            (9, 10)),
    Feature("bf16",    "bf16",    "BF16 BF16_SCALAR_ARITHMETIC BF16_VECTOR_ARITHMETIC", (IdField(_ISAR1, 44),),                              hwcap2=(14,)),
    Feature("i8mm",    "i8mm",    "MATMUL_INT8",                                        (IdField(_ISAR1, 52),),                              hwcap2=(13,)),
    Feature("dgh",     "",        "",                                                   (IdField(_ISAR1, 48),),                              hwcap2=(15,)),
    Feature("rng",     "rng",     "RNG",                                                (IdField(_ISAR0, 60),),                              hwcap2=(16,)),
    Feature("aes",     "aes",     "AES",                                                (IdField(_ISAR0, 4),),                               (3,)),
    Feature("pmull",   "aes",     "AES",                                                (IdField(_ISAR0, 4),),                               (4,)),
    Feature("sha1",    "sha2",    "SHA2",                                               (IdField(_ISAR0, 8),),                               (5,)),
    Feature("sha2",    "sha2",    "SHA2",                                               (IdField(_ISAR0, 12),),                              (6,)),
    Feature("sha512",  "sha3",    "SHA512",                                             (IdField(_ISAR0, 12),),                              (21,),        needs="sha2"),
    Feature("sha3",    "sha3",    "SHA3",                                               (IdField(_ISAR0, 32),),                              (17,)),
    Feature("sm3",     "sm4",     "SM3",                                                (IdField(_ISAR0, 36),),                              (18,)),
    Feature("sm4",     "sm4",     "SM4",                                                (IdField(_ISAR0, 40),),                              (19,)),

    Feature("sve",         "sve",          "SVE SVE_BITS=0 SVE_VECTOR_OPERATORS", (IdField(_PFR0, 32),), (22,),        needs="fp16"),
    Feature("sve_i8mm",    "i8mm",         "SVE_MATMUL_INT8",                     (IdField(_ZFR0, 44),), hwcap2=(9,),  needs="sve i8mm"),
    Feature("sve_bf16",    "bf16",         "SVE_BF16",                            (IdField(_ZFR0, 20),), hwcap2=(12,), needs="sve bf16"),
    Feature("sve2",        "sve2",         "SVE2",                                (IdField(_ZFR0, 0),),  hwcap2=(1,),  needs="sve"),
    Feature("sve_aes",     "sve2-aes",     "SVE2_AES",                            (IdField(_ZFR0, 4),),  hwcap2=(2,),  needs="sve2 aes"),
    Feature("sve_pmull",   "sve2-aes",     "SVE2_AES",                            (IdField(_ZFR0, 4),),  hwcap2=(3,),  needs="sve_aes"),
    Feature("sve_bitperm", "sve2-bitperm", "SVE2_BITPERM",                        (IdField(_ZFR0, 16),), hwcap2=(4,),  needs="sve2"),
    Feature("sve_sha3",    "sve2-sha3",    "SVE2_SHA3",                           (IdField(_ZFR0, 32),), hwcap2=(5,),  needs="sve2 sha3"),
    Feature("sve_sm4",     "sve2-sm4",     "SVE2_SM4",                            (IdField(_ZFR0, 40),), hwcap2=(6,),  needs="sve2 sm4"),
)}
# fmt: on

# Armv8.0-A with floating point and Advanced SIMD, which every core has. HWCAP bit 11 says that `mrs` reads ID registers.
BASE = FEATURES["base"]
_LATEST = 5  # Armv9.0-A is Armv8.5-A with SVE2.
_NEVER_COMPILED = {"lor", "dpb"}  # No compiler uses these unasked, so a core can do without them at any version.
_ONLY_WITH_8_2 = {"dotprod", "fhm", "i8mm", "sve_i8mm", "sha3", "sm3", "sm4"}  # GNU as wants that version too.


def version(names: Collection[str]) -> int:
    """The N of the latest Armv8.N-A for which code can be compiled, if it is to run with only these features."""
    lacking = (each for each in FEATURES.values() if each.name not in names and each.name not in _NEVER_COMPILED)
    return min((each.since - 1 for each in lacking if each.since), default=_LATEST)


def is_armv9(names: Collection[str]) -> bool:
    return "sve2" in names and version(names) == _LATEST


def architecture(minor: int) -> str:
    return f"armv8.{minor}-a" if minor else "armv8-a"


def extensions(names: Iterable[str], minor: int = 0) -> list[str]:
    """What must be added to Armv8.`minor`-A for these features, as far as they have names."""
    features = [FEATURES[each] for name in names for each in (name, *FEATURES[name].needs.split())]
    # clang's Armv8.4 leaves out FHM, which is compulsory only with half precision.
    included = {each.name for each in features if 0 < each.since <= minor} - {"fhm"}
    return sorted({each.extension for each in features if each.extension and each.name not in included})


def directives(names: Collection[str]) -> list[tuple[str, str]]:
    """What another assembler must be told before it takes the instructions of these features."""
    nameless = [FEATURES[name].since for name in names if not FEATURES[name].extension]
    minor = max([*nameless, 0 if _ONLY_WITH_8_2.isdisjoint(names) else 2])
    return [(".arch", architecture(minor))] * (minor > 0) + [(".arch_extension", each) for each in extensions(names)]


def macros(names: Iterable[str]) -> dict[str, str]:
    """The macros that announce these features, and their values."""
    definitions = (each.partition("=") for name in names for each in FEATURES[name].macros.split())
    return {f"__ARM_FEATURE_{macro}": value or "1" for macro, _, value in definitions}


def contradiction(names: Collection[str]) -> str | None:
    """Why no core can have just these features."""
    for feature in FEATURES.values():
        lacking = [each for each in feature.needs.split() if each not in names]
        if feature.name in names and lacking:
            return f"'{feature.name}' needs '{lacking[0]}'"
    for name in ("sve_i8mm", "sve_bf16"):  # Compilers cannot be told to leave these out.
        if name not in names and set(needs := FEATURES[name].needs.split()) <= set(names):
            return f"a core with '{needs[0]}' and '{needs[1]}' has '{name}' too"
    return None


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
