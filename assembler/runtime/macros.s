// What comes before each source of the runtime.

        .macro  function name
        .section .text.\name, "ax"
        .balign 4
\name:
        .endm

// Another name for what follows.
        .macro  alias name
\name:
        .endm

        .macro  address register, symbol
        adrp    \register, \symbol
        add     \register, \register, :lo12:\symbol
        .endm

// Calls each function of a table, with the arguments that are saved in the frame.
        .macro  call_each table
        address x19, __\table\()_start
8:      address x0, __\table\()_end
        cmp     x19, x0
        b.hs    9f
        ldp     x0, x1, [sp, #16]
        ldr     x2, [sp, #32]
        ldr     x3, [x19], #8
        blr     x3
        b       8b
9:
        .endm
