_start: mov     x1, #2
        fmov    d0, #1.5
loop:   fadd    d0, d0, d0              // doubles d0, and pushes it
        str     d0, [sp, #-16]!
        subs    x1, x1, #1
        b.ne    loop
