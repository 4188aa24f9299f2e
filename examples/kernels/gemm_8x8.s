// One 8 x 8 tile of a matrix product, from packed panels: c = a' * b.
//
//      struct tile {
//          const float *a;     // k columns of 8 floats
//          const float *b;     // k rows of 8 floats
//          float *c;           // 8 rows of 8 floats
//          size_t stride;      // bytes from one row of c to the next
//          size_t k;
//      };
//      void gemm(const struct tile *tile)

        .global gemm
gemm:   ldp     x1, x2, [x0]
        ldp     x3, x4, [x0, #16]
        ldr     x5, [x0, #32]
        .irp    sum, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31
        movi    v\sum\().4s, #0
        .endr
        cbz     x5, store
step:   ldp     q0, q1, [x1], #32
        ldp     q2, q3, [x2], #32
        subs    x5, x5, #1
        fmla    v16.4s, v2.4s, v0.s[0]
        fmla    v17.4s, v3.4s, v0.s[0]
        fmla    v18.4s, v2.4s, v0.s[1]
        fmla    v19.4s, v3.4s, v0.s[1]
        fmla    v20.4s, v2.4s, v0.s[2]
        fmla    v21.4s, v3.4s, v0.s[2]
        fmla    v22.4s, v2.4s, v0.s[3]
        fmla    v23.4s, v3.4s, v0.s[3]
        fmla    v24.4s, v2.4s, v1.s[0]
        fmla    v25.4s, v3.4s, v1.s[0]
        fmla    v26.4s, v2.4s, v1.s[1]
        fmla    v27.4s, v3.4s, v1.s[1]
        fmla    v28.4s, v2.4s, v1.s[2]
        fmla    v29.4s, v3.4s, v1.s[2]
        fmla    v30.4s, v2.4s, v1.s[3]
        fmla    v31.4s, v3.4s, v1.s[3]
        b.ne    step
store:  st1     {v16.4s, v17.4s}, [x3], x4
        st1     {v18.4s, v19.4s}, [x3], x4
        st1     {v20.4s, v21.4s}, [x3], x4
        st1     {v22.4s, v23.4s}, [x3], x4
        st1     {v24.4s, v25.4s}, [x3], x4
        st1     {v26.4s, v27.4s}, [x3], x4
        st1     {v28.4s, v29.4s}, [x3], x4
        st1     {v30.4s, v31.4s}, [x3], x4
        ret
