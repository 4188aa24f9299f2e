// Recursion, with AAPCS64 frames. The exit status is fibonacci(13), which is 233.

        .text
        .global main
main:   mov     x0, #13
        b       fibonacci               // a tail call: its result is main's

// uint64_t fibonacci(uint64_t n)
        .global fibonacci
fibonacci:
        cmp     x0, #2
        b.lo    1f                      // 0 and 1 are their own answers
        stp     x29, x30, [sp, #-32]!
        mov     x29, sp
        stp     x19, x20, [sp, #16]     // the caller's, and ours across the calls
        mov     x19, x0
        sub     x0, x19, #1
        bl      fibonacci
        mov     x20, x0
        sub     x0, x19, #2
        bl      fibonacci
        add     x0, x0, x20
        ldp     x19, x20, [sp, #16]
        ldp     x29, x30, [sp], #32
1:      ret
