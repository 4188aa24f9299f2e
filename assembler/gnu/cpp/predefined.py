"""The macros that Debian's gcc 12 defines for an assembly source, on Linux, and how clang's for macOS differ."""

from collections.abc import Collection, Iterator
from decimal import Context
from functools import cache

from assembler.gnu.cpp.macros import Macro, macro_name, parse_definition
from isa.features import is_armv9, macros

_NAMES_BY_VALUE = {
    "": "__REGISTER_PREFIX__ __USER_LABEL_PREFIX__",
    "0": "__ATOMIC_RELAXED __FINITE_MATH_ONLY__ __FLT_EVAL_METHOD__ __FLT_EVAL_METHOD_C99__ __GNUC_PATCHLEVEL__ "
    "__FLT_EVAL_METHOD_TS_18661_3__",
    "1": "__ASSEMBLER__ __ELF__ __gnu_linux__ __linux__ __linux linux __unix__ __unix unix __LP64__ _LP64 __aarch64__ "
    "__AARCH64EL__ __AARCH64_CMODEL_SMALL__ __ARM_64BIT_STATE __ARM_ARCH_8A __ARM_ARCH_ISA_A64 __ARM_PCS_AAPCS64 "
    "__ARM_FEATURE_CLZ __ARM_FEATURE_FMA __ARM_FEATURE_IDIV __ARM_FEATURE_NUMERIC_MAXMIN __ARM_FEATURE_UNALIGNED "
    "__ARM_FP16_ARGS __ARM_FP16_FORMAT_IEEE __ATOMIC_CONSUME __CHAR_UNSIGNED__ __GCC_ASM_FLAG_OUTPUTS__ "
    "__GCC_ATOMIC_TEST_AND_SET_TRUEVAL __GCC_HAVE_DWARF2_CFI_ASM __GNUC_STDC_INLINE__ __HAVE_SPECULATION_SAFE_VALUE "
    "__NO_INLINE__ __PRAGMA_REDEFINE_EXTNAME __STDC__ __STDC_HOSTED__ __STDC_IEC_559__ __STDC_IEC_559_COMPLEX__ "
    "_STDC_PREDEF_H __ARM_NEON",
    "2": "__ATOMIC_ACQUIRE __DEC_EVAL_METHOD__ __FLT_RADIX__ __GCC_IEC_559 __GCC_IEC_559_COMPLEX __GNUC_MINOR__ "
    "__PIC__ __pic__ __PIE__ __pie__",
    "3": "__ATOMIC_RELEASE",
    "4": "__ATOMIC_ACQ_REL __ARM_SIZEOF_MINIMAL_ENUM __ARM_SIZEOF_WCHAR_T",
    "5": "__ATOMIC_SEQ_CST",
    "8": "__ARM_ARCH __CHAR_BIT__",
    "12": "__GNUC__",
    "14": "__ARM_FP",
    "16": "__ARM_ALIGN_MAX_STACK_PWR __BIGGEST_ALIGNMENT__",
    "28": "__ARM_ALIGN_MAX_PWR",
    "36": "__DECIMAL_DIG__",
    "64": "__GCC_CONSTRUCTIVE_SIZE",
    "65": "__ARM_ARCH_PROFILE",
    "256": "__GCC_DESTRUCTIVE_SIZE",
    "1017": "__GXX_ABI_VERSION",
    "1234": "__ORDER_LITTLE_ENDIAN__",
    "3412": "__ORDER_PDP_ENDIAN__",
    "4321": "__ORDER_BIG_ENDIAN__",
    "201404L": "__STDC_IEC_60559_BFP__ __STDC_IEC_60559_COMPLEX__",
    "201706L": "__STDC_ISO_10646__",
    "__ORDER_LITTLE_ENDIAN__": "__BYTE_ORDER__ __FLOAT_WORD_ORDER__",
    '"12.2.0"': "__VERSION__",
    '"UTF-8"': "__GNUC_EXECUTION_CHARSET_NAME",
    '"UTF-32LE"': "__GNUC_WIDE_EXECUTION_CHARSET_NAME",
    "0U": "__WCHAR_MIN__ __WINT_MIN__",
    "(-__SIG_ATOMIC_MAX__ - 1)": "__SIG_ATOMIC_MIN__",
    "0x7fffffffffffffffLL": "__LONG_LONG_MAX__",
}
_SIZES = {2: "SHORT", 4: "INT FLOAT WCHAR_T WINT_T", 8: "LONG LONG_LONG DOUBLE POINTER PTRDIFF_T SIZE_T"}
_SIZES |= {16: "INT128 LONG_DOUBLE"}
_LOCK_FREE = "BOOL CHAR CHAR16_T CHAR32_T WCHAR_T SHORT INT LONG LLONG POINTER"
_C_TYPES = {8: ("signed char", "unsigned char"), 16: ("short int", "short unsigned int")}
_C_TYPES |= {32: ("int", "unsigned int"), 64: ("long int", "long unsigned int")}
# By name: the bits of the significand, the largest exponent, and how a constant is written.
_FLOATS = {
    **{"FLT": (24, 128, "{}F"), "DBL": (53, 1024, "((double){}L)"), "LDBL": (113, 16384, "{}L")},
    **{"FLT16": (11, 16, "{}F16"), "FLT32": (24, 128, "{}F32"), "FLT64": (53, 1024, "{}F64")},
    **{"FLT128": (113, 16384, "{}F128"), "FLT32X": (53, 1024, "{}F32x"), "FLT64X": (113, 16384, "{}F64x")},
}
_ONLY_LINUX = "__ELF__ __gnu_linux__ __linux__ __linux linux __unix__ __unix unix __CHAR_UNSIGNED__"
_ONLY_APPLE = ("__APPLE__ 1", "__MACH__ 1", "__arm64 1", "__arm64__ 1", "__ARM_NEON__ 1", "__USER_LABEL_PREFIX__ _")


@cache
def predefined(features: frozenset[str] = frozenset(), is_apple: bool = False) -> dict[str, Macro]:
    """With no `features`, those of Armv8-A."""
    texts = [*_definitions(), *_feature_macros(features), *(_ONLY_APPLE if is_apple else ())]
    absent = _ONLY_LINUX.split() if is_apple else ()
    return {name: parse_definition(text) for text in texts if (name := macro_name(text)) not in absent}


def _feature_macros(features: Collection[str]) -> Iterator[str]:
    yield from (f"{name} {value}" for name, value in macros(features).items())
    if is_armv9(features):
        yield "__ARM_ARCH 9"
    if "aes" in features and "sha2" in features:
        yield "__ARM_FEATURE_CRYPTO 1"
    if "fp16" in features:
        yield from (f"__FLT_EVAL_METHOD{suffix}__ 16" for suffix in ("", "_C99", "_TS_18661_3"))


def _definitions() -> list[str]:
    return [
        *(f"{name} {value}" for value, names in _NAMES_BY_VALUE.items() for name in names.split()),
        *(f"__SIZEOF_{name}__ {size}" for size, names in _SIZES.items() for name in names.split()),
        *(f"__GCC_ATOMIC_{name}_LOCK_FREE 2" for name in _LOCK_FREE.split()),
        *(f"__GCC_HAVE_SYNC_COMPARE_AND_SWAP_{1 << power} 1" for power in range(5)),
        *(f"__FP_FAST_FMA{suffix} 1" for suffix in ("", "F", "F32", "F32x", "F64")),
        *_integer_types(),
        *(line for name, layout in _FLOATS.items() for line in _float_type(name, *layout)),
    ]


def _integer_types() -> Iterator[str]:
    for name, bits in (("SCHAR", 8), ("SHRT", 16), ("INT", 32), ("LONG", 64)):
        yield from _integer_type(name, bits, "MAX WIDTH")
    for name, bits in (("PTRDIFF", 64), ("SIG_ATOMIC", 32)):
        yield from _integer_type(name, bits, "MAX WIDTH TYPE")
    for name, bits in (("SIZE", 64), ("WCHAR", 32), ("WINT", 32)):
        yield from _integer_type(name, bits, "MAX WIDTH TYPE", is_unsigned=True)
    yield from _integer_type("LONG_LONG", 64, "WIDTH")
    pairs = [("INTMAX", 64, "C WIDTH"), ("INTPTR", 64, "WIDTH")]
    for bits in _C_TYPES:
        pairs += (f"INT{bits}", bits, "C"), (f"INT_LEAST{bits}", bits, "WIDTH")
        pairs.append((f"INT_FAST{bits}", 8 if bits == 8 else 64, "WIDTH"))
    for name, bits, facts in pairs:
        yield from _integer_type(name, bits, f"MAX TYPE {facts}")
        yield from _integer_type(f"U{name}", bits, f"MAX TYPE {facts.replace('WIDTH', '')}", is_unsigned=True)
    for bits in (16, 32):
        yield from _integer_type(f"CHAR{bits}", bits, "TYPE", is_unsigned=True)


def _integer_type(name: str, bits: int, facts: str, is_unsigned: bool = False) -> list[str]:
    suffix = "U" * (is_unsigned and bits >= 32) + "L" * (bits == 64)
    lines = {
        "MAX": f"__{name}_MAX__ {(1 << bits - 1 + is_unsigned) - 1:#x}{suffix}",
        "WIDTH": f"__{name}_WIDTH__ {bits}",
        "TYPE": f"__{name}_TYPE__ {_C_TYPES[bits][is_unsigned]}",
        "C": f"__{name}_C(c) c" + (suffix and f" ## {suffix}"),
    }
    return [lines[fact] for fact in facts.split()]


def _float_type(name: str, bits: int, exponent: int, form: str) -> list[str]:
    exact = Context(prec=60)
    epsilon, least = exact.power(2, 1 - bits), exact.power(2, 2 - exponent)
    most = exact.multiply(exact.subtract(2, epsilon), exact.power(2, exponent - 1))
    constants = {"MAX": most, "NORM_MAX": most, "MIN": least, "EPSILON": epsilon}
    constants["DENORM_MIN"] = exact.multiply(least, epsilon)
    facts = {
        **{fact: form.format(f"{value:.35e}") for fact, value in constants.items()},
        **{"MANT_DIG": bits, "DIG": len(str(1 << bits - 1)) - 1, "DECIMAL_DIG": len(str(1 << bits)) + 1},
        **{"MAX_EXP": exponent, "MAX_10_EXP": most.adjusted()},
        **{"MIN_EXP": f"({3 - exponent})", "MIN_10_EXP": f"({least.adjusted() + 1})"},
        **{"HAS_DENORM": 1, "HAS_INFINITY": 1, "HAS_QUIET_NAN": 1, "IS_IEC_60559": 2},
    }
    return [f"__{name}_{fact}__ {value}" for fact, value in facts.items()]
