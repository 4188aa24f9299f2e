// dot.s, four floats at a time and then one at a time. The second step of docs/tutorial.md.

        .global kernel
kernel: movi    v0.4s, #0
        subs    x3, x3, #4
        b.lo    reduce
four:   ldr     q1, [x0], #16
        ldr     q2, [x1], #16
        fmla    v0.4s, v1.4s, v2.4s
        subs    x3, x3, #4
        b.hs    four
reduce: faddp   v0.4s, v0.4s, v0.4s
        faddp   s0, v0.2s
        adds    x3, x3, #4              // 0 to 3 are left
        b.eq    done
one:    ldr     s1, [x0], #4
        ldr     s2, [x1], #4
        fmadd   s0, s1, s2, s0
        subs    x3, x3, #1
        b.ne    one
done:   str     s0, [x2]
        ret
