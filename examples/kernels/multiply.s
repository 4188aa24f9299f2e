// result = a * b on any number of floats, one at a time. Check it, and see its cycles beside optab's:
//   optab check --lower 'a * b' 'a=?xf32' 'b=?xf32' --kernel examples/kernels/multiply.s

        .globl  kernel
kernel:                                 // x0 = a, x1 = b, x2 = result, x3 = the count
        cbz     x3, 2f
1:      ldr     s0, [x0], #4
        ldr     s1, [x1], #4
        fmul    s0, s0, s1
        str     s0, [x2], #4
        subs    x3, x3, #1
        b.ne    1b
2:      ret
