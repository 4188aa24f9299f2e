// Pi from the sum of 1/n², in Go's syntax. The exit status is its first two digits, 31.
//
//	optab run examples/basel_arm64.s

#include "textflag.h"

#define TERMS 1000

TEXT ·main(SB), NOSPLIT, $0-0
	FMOVD	$0.0, F0	// the sum
	FMOVD	$1.0, F1
	MOVD	$TERMS, R1
term:
	SCVTFD	R1, F2
	FMULD	F2, F2
	FDIVD	F2, F1, F3	// F3 = F1 / F2
	FADDD	F3, F0
	SUBS	$1, R1
	BNE	term

	FMOVD	$6.0, F1	// the sum tends to pi² / 6
	FMULD	F1, F0
	FSQRTD	F0, F0
	FMOVD	$10.0, F1
	FMULD	F1, F0
	FCVTZSD	F0, R0
	RET
