// result = a * b, four floats at a time. It is wrong on purpose: it leaves out the last count % 4 elements.

        .globl  kernel
kernel:                                 // x0 = a, x1 = b, x2 = result, x3 = the count
        lsr     x3, x3, #2
        cbz     x3, 2f
1:      ldr     q0, [x0], #16
        ldr     q1, [x1], #16
        fmul    v0.4s, v0.4s, v1.4s
        str     q0, [x2], #16
        subs    x3, x3, #1
        b.ne    1b
2:      ret
