// Euclid's algorithm in Go's syntax. The exit status is gcd(1071, 462), which is 21.
//
//	optab run examples/gcd_arm64.s

#include "textflag.h"

TEXT ·main(SB), NOSPLIT, $0-0
	MOVD	$1071, R0
	MOVD	$462, R1
loop:
	CBZ	R1, done
	REM	R1, R0, R2	// R2 = R0 % R1: two words, through R27
	MOVD	R1, R0
	MOVD	R2, R1
	B	loop
done:
	RET
