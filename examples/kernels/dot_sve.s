// void kernel(const float *a, const float *b, float *result, long n), for any n and any vector length.
        .arch   armv8.2-a+sve
        .global kernel
kernel: mov     z0.s, #0
        mov     x4, #0
        whilelt p0.s, x4, x3            // the lanes that are within the arrays
1:      ld1w    z1.s, p0/z, [x0, x4, lsl #2]
        ld1w    z2.s, p0/z, [x1, x4, lsl #2]
        fmla    z0.s, p0/m, z1.s, z2.s
        incw    x4
        whilelt p0.s, x4, x3
        b.first 1b
        ptrue   p0.s
        faddv   s0, p0, z0.s
        str     s0, [x2]
        ret
