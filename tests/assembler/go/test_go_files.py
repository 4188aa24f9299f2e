"""Frames, data, pools and macros, against the bytes and relocations of Go's assembler."""

from itertools import product

import pytest

import optab
from tests.go_files import assert_as_go, go_root
from tests.go_oracle import go_listing

FRAME_BODY = """
	MOVD a+0(FP), R0
	MOVW b+12(FP), R1
	MOVD $a+0(FP), R2
	MOVD R0, t-8(SP)
	MOVD $t-16(SP), R2
	CBZ R0, out
	BEQ 2(PC)
	RET
	RET ·other(SB)
	JMP ·other(SB)
out:	RET
"""

DATA = r"""
#include "textflag.h"
DATA table<>+0(SB)/8, $0x0123456789abcdef
DATA table<>+8(SB)/4, $-2
DATA table<>+12(SB)/4, $1.5
DATA table<>+16(SB)/8, $(-0.1)
DATA table<>+24(SB)/2, $0xfffe
DATA table<>+27(SB)/1, $'a'
DATA table<>+32(SB)/8, $·f(SB)
DATA table<>+40(SB)/8, $table<>+8(SB)
DATA table<>+48(SB)/24, $"\x01ab\u00e9\101;/*\"é\n"
GLOBL table<>(SB), RODATA|NOPTR, $80
TEXT ·f(SB), NOSPLIT, $0
	MOVD $table<>+8(SB), R0
	MOVD table<>+8(SB), R1
	MOVD table<>+4(SB), R1
	MOVH R1, ·odd(SB)
	MOVB R1, ·odd+2(SB)
	MOVWU ·six(SB), R1
	MOVH ·six+2(SB), R1
	MOVD $0, elsewhere·v(SB)
	FMOVS table<>+12(SB), F1
	FMOVD F1, elsewhere·v+16(SB)
	LDP table<>(SB), (R1, R2)
	STP (R1, R2), elsewhere·v(SB)
	FMOVD $0.1, F0
	FMOVS $0.1, F0
	VMOVQ $1, $2, V0
	RET
	WORD $0xd503201f
	DWORD $-2
	DWORD table<>+8(SB)
GLOBL ·odd(SB), NOPTR, $3
GLOBL ·six(SB), $6
"""

MACROS = r"""
#include "go_asm.h"
#include "funcdata.h"
#include "textflag.h"
#define SUM(a, b) ((a) + (b))
#define TWICE(step, r) \
	step(r) \ // a comment
	/* another,
	over two lines */ \
	step(r)
#define BUMP(r) ADD $SUM(1, SUM(2, 3)), r
#define OTHER_NAME BUMP
#define NOTHING()
#define FUNCTION(name, size) \
TEXT name(SB), $size-8; \
	NO_LOCAL_POINTERS \
again:	CBNZ R0, again \
	RET
FUNCTION(·f, 16)
TEXT ·h(SB), NOSPLIT, $0
	TWICE(BUMP, R1)
	OTHER_NAME(R2)
	NOTHING()
#ifdef GOARCH_arm64
#ifndef SUM
	not assembled
#else
	MOVD $1, R1
#endif
#else
#ifdef SUM
	nor this
#endif
#endif
#undef SUM
#ifndef SUM
	BEQ 4(PC)
#endif
	GO_ARGS
	PCDATA $PCDATA_StackMapIndex, $1
	NOP
	PCALIGN $32
	RET
"""

POOLS = """
TEXT ·f(SB), 4, $0
	MOVD 0x1234567(R1), R2
	MOVD R2, -0x12345(R1)
	MOVW 0x1234567(R3), R2
	MOVD $0x7654321(R1), R2
	RET
TEXT ·falls(SB), 4, $0
	MOVD 0x1234567(R1), R2
"""

LITERALS = r"""
TEXT ·f(SB), 4, $0
	MOVD $(1_000 + 0o17 + 017 + 0B101 + 0X1f + 0 + 00), R0
	MOVD $'\a', R0; MOVD $'\x41', R0; MOVD $'\101', R0; MOVD $'\'', R0; MOVD $'"', R0
	MOVD $'é', R0; MOVD $'\u20ac', R0
	FMOVD $-(1.5), F0
	JMP (PC)
"""


def test_frames_of_every_size():
    sizes = [0, 8, 16, 96, 104, 112, 120, 224, 232, 4072, 4080, 4088, 5000, 1 << 20]
    kinds = product(sizes, [0, 4, 64], ["", "CALL ·other(SB)"])
    assert_as_go(
        "".join(
            f"TEXT ·f{n}(SB), {flags}, ${size}-16\n{call}{FRAME_BODY}" for n, (size, flags, call) in enumerate(kinds)
        )
        + "TEXT ·bare(SB), 512, $0\nBL ·other(SB)\nRET\nTEXT ·old(SB), $-8\nBL ·other(SB)\nRET\n"
    )


@pytest.mark.parametrize("source", [DATA, MACROS, POOLS, LITERALS], ids=["data", "macros", "pools", "literals"])
def test_directives(source):
    assert_as_go(source)


def test_branches_and_pools_beyond_reach():
    def gap(size):
        return "NOOP\nPCALIGN $2048\n" * (size // 2048)

    assert_as_go(
        f"TEXT ·f(SB), 4, $0\ntop: TBZ $1, R0, mid\nCBZ R0, mid\nBEQ end\nMOVD 0x1234567(R1), R2\n{gap(1 << 15)}"
        f"mid: TBNZ $1, R0, top\n{gap((1 << 20) - (1 << 15) - 2048)}{'NOOP;' * 600}\nCBZ R0, top\nend: RET\n"
    )


@pytest.mark.parametrize(
    "path",
    [
        "math/big/arith_arm64.s",
        "math/exp_arm64.s",
        *(f"internal/bytealg/{name}_arm64.s" for name in ("compare", "count", "equal", "index", "indexbyte")),
        "internal/chacha8rand/chacha8_arm64.s",
        "crypto/md5/md5block_arm64.s",
        "crypto/internal/fips140/nistec/p256_asm_arm64.s",
        "crypto/internal/fips140/aes/gcm/gcm_arm64.s",
        "runtime/memmove_arm64.s",
    ],
)
def test_files_of_gos_library(path):
    assert_as_go((go_root() / "src" / path).read_text("utf-8"))


def test_directives_inside_macros():
    source = r"""
#define STEP(r) \
#ifdef GOOS_plan9 \
    ADD $2, r \
#else \
    ADD $3, r \
#endif \
    SUB $1, r
#define SET(n) \
#undef N \
#define N n
#define BOTH STEP(R1) \
    SET(5) \
    ADD $N, R2
#define N 4
#define OTHERWISE \
#else \

TEXT ·f(SB), 516, $0
    STEP(R3)
    ADD $N, R4
    BOTH
#ifdef GOOS_plan9
    ADD $7, R6
    OTHERWISE
    ADD $8, R6
#endif
#line 9 "other.s"
    ADD $N, R5
    RET
"""
    assert optab.assemble(source).text == go_listing(source)[1].rstrip(b"\0")
