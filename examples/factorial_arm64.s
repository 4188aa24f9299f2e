// A recursive Go function, with a frame and its arguments on the stack. The exit status is 5!, which is 120.
//
//	optab run examples/factorial_arm64.s

#include "textflag.h"

DATA input<>+0(SB)/8, $5
GLOBL input<>(SB), RODATA, $8

// A callee finds its argument at 8(RSP), and leaves its result after it.
#define FACTORIAL(r) \
	MOVD	r, 8(RSP) \
	CALL	·factorial(SB) \
	MOVD	16(RSP), r

TEXT ·main(SB), $16-0
	MOVD	input<>(SB), R0
	FACTORIAL(R0)
	RET

// func factorial(n int) int
TEXT ·factorial(SB), $16-16
	MOVD	$1, R0
	MOVD	n+0(FP), R1
	CBZ	R1, done
	SUB	$1, R1, R0
	FACTORIAL(R0)
	MOVD	n+0(FP), R1	// the call may have overwritten any register
	MUL	R1, R0
done:
	MOVD	R0, ret+8(FP)
	RET
