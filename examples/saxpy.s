// y += a * x, four floats at a time and then one at a time.
//
//      void saxpy(size_t n, float a, const float *x, float *y)
//
// Call it from Python, as the README does, or run the small main below, whose exit status is the last y, 25.

        .text
        .global saxpy
saxpy:  subs    x0, x0, #4
        b.lo    tail
four:   ldr     q1, [x1], #16
        ldr     q2, [x2]
        fmla    v2.4s, v1.4s, v0.s[0]
        subs    x0, x0, #4
        str     q2, [x2], #16
        b.hs    four
tail:   adds    x0, x0, #4              // 0 to 3 are left
        b.eq    done
one:    ldr     s1, [x1], #4
        ldr     s2, [x2]
        fmadd   s2, s1, s0, s2
        subs    x0, x0, #1
        str     s2, [x2], #4
        b.ne    one
done:   ret

        .global main
main:   stp     x29, x30, [sp, #-16]!
        mov     x0, #6
        fmov    s0, #4.0
        adr     x1, xs
        adr     x2, ys
        bl      saxpy
        adr     x2, ys
        ldr     s0, [x2, #20]
        fcvtzs  w0, s0
        ldp     x29, x30, [sp], #16
        ret

        .data
        .balign 16
xs:     .float  1, 2, 3, 4, 5, 6
ys:     .float  1, 1, 1, 1, 1, 1
