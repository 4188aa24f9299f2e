// dot_vector.s, with four sums that do not wait for each other. The last step of docs/tutorial.md.

        .global kernel
kernel: movi    v0.4s, #0
        movi    v1.4s, #0
        movi    v2.4s, #0
        movi    v3.4s, #0
        subs    x3, x3, #16
        b.lo    reduce
many:   ldp     q16, q17, [x0], #32
        ldp     q20, q21, [x1], #32
        ldp     q18, q19, [x0], #32
        ldp     q22, q23, [x1], #32
        fmla    v0.4s, v16.4s, v20.4s
        fmla    v1.4s, v17.4s, v21.4s
        fmla    v2.4s, v18.4s, v22.4s
        subs    x3, x3, #16
        fmla    v3.4s, v19.4s, v23.4s
        b.hs    many
reduce: fadd    v0.4s, v0.4s, v1.4s
        fadd    v2.4s, v2.4s, v3.4s
        fadd    v0.4s, v0.4s, v2.4s
        faddp   v0.4s, v0.4s, v0.4s
        faddp   s0, v0.2s
        adds    x3, x3, #16             // 0 to 15 are left
        b.eq    done
one:    ldr     s1, [x0], #4
        ldr     s2, [x1], #4
        fmadd   s0, s1, s2, s0
        subs    x3, x3, #1
        b.ne    one
done:   str     s0, [x2]
        ret
