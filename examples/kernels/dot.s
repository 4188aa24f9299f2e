// The dot product of two arrays of floats, written the obvious way. docs/tutorial.md makes it faster.
//
//      void kernel(const float *a, const float *b, float *sum, size_t n)

        .global kernel
kernel: movi    d0, #0
        cbz     x3, done
next:   ldr     s1, [x0], #4
        ldr     s2, [x1], #4
        fmadd   s0, s1, s2, s0
        subs    x3, x3, #1
        b.ne    next
done:   str     s0, [x2]
        ret
