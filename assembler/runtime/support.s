// What compiled code expects of its loader, of libgcc, of the thread library and of the C++ library.
// Each function has a section, so that only what a program reaches is linked.

// This follows the program's own text, so running off the end of that still ends the run.
        .text
        mov     x0, #0
        mov     x8, #94
        svc     #0

// ---- The loader's part

// The linker names a module by the offset of its variables from the thread pointer.
        function __tls_get_addr
        ldp     x0, x1, [x0]
        add     x0, x0, x1
        mrs     x1, tpidr_el0
        add     x0, x0, x1
        ret

// An ifunc resolver's second argument: its own size, AT_HWCAP and AT_HWCAP2. The simulator sets those two.
        .section .data.hwcaps, "aw"
        .balign 8
        .quad   24
.Lhwcaps:
        .quad   0, 0

// The first call of an ifunc comes here, with the address of its slot in x16. The resolver follows the slot.
        function __bind_ifunc
        stp     x16, x30, [sp, #-224]!
        stp x0, x1, [sp, #16]; stp x2, x3, [sp, #32]; stp x4, x5, [sp, #48]; stp x6, x7, [sp, #64]; str x8, [sp, #80]
        stp q0, q1, [sp, #96]; stp q2, q3, [sp, #128]; stp q4, q5, [sp, #160]; stp q6, q7, [sp, #192]
        adrp    x1, .Lhwcaps
        add     x1, x1, :lo12:.Lhwcaps
        ldr     x0, [x1], #-8
        orr     x0, x0, #1 << 62        // says that there is a second argument
        ldr     x17, [x16, #8]
        blr     x17
        mov     x17, x0
        ldp x0, x1, [sp, #16]; ldp x2, x3, [sp, #32]; ldp x4, x5, [sp, #48]; ldp x6, x7, [sp, #64]; ldr x8, [sp, #80]
        ldp q0, q1, [sp, #96]; ldp q2, q3, [sp, #128]; ldp q4, q5, [sp, #160]; ldp q6, q7, [sp, #192]
        ldp     x16, x30, [sp], #224
        str     x17, [x16]
        br      x17

        function getauxval
        alias   __getauxval
        adrp    x1, .Lhwcaps
        add     x1, x1, :lo12:.Lhwcaps
        ldp     x1, x2, [x1]
        cmp     x0, #16                 // AT_HWCAP
        csel    x1, x1, xzr, eq
        cmp     x0, #26                 // AT_HWCAP2
        csel    x1, x2, x1, eq
        mov     x2, #4096
        cmp     x0, #6                  // AT_PAGESZ
        csel    x0, x2, x1, eq
        ret

// ---- Atomic operations, which gcc and clang call unless they may use LSE. One ordering serves for all.

        .macro  atomic name
        .section .text.\name, "ax"
        .balign 4
  .irp order, acq_rel, relax, acq, rel, sync
__aarch64_\name\()_\order:
  .endr
        .endm

        .macro  update name, operation, r, size
        atomic  \name
        mov     \r\()16, \r\()0
1:      ldaxr\size \r\()0, [x1]
  .ifb \operation
        stlxr\size w15, \r\()16, [x1]
  .else
        \operation \r\()17, \r\()0, \r\()16
        stlxr\size w15, \r\()17, [x1]
  .endif
        cbnz    w15, 1b
        ret
        .endm

        .macro  atomics bytes, r, size, extension
        update  swp\bytes, , \r, \size
        update  ldadd\bytes, add, \r, \size
        update  ldclr\bytes, bic, \r, \size
        update  ldeor\bytes, eor, \r, \size
        update  ldset\bytes, orr, \r, \size
        atomic  cas\bytes
        mov     \r\()16, \r\()0
1:      ldaxr\size \r\()0, [x2]
        cmp     \r\()0, \r\()16, \extension
        b.ne    2f
        stlxr\size w17, \r\()1, [x2]
        cbnz    w17, 1b
2:      ret
        .endm

        atomics 1, w, b, uxtb
        atomics 2, w, h, uxth
        atomics 4, w, , uxtw
        atomics 8, x, , uxtx

// ---- Threads. There is only one, so nothing ever waits.

        function pthread_once
        ldr     w2, [x0]
        cbnz    w2, 1f
        mov     w2, #2
        str     w2, [x0]
        stp     x29, x30, [sp, #-16]!
        blr     x1
        ldp     x29, x30, [sp], #16
1:      mov     w0, #0
        ret

        function pthread_mutex_lock
        alias   pthread_mutex_unlock
        alias   pthread_mutex_init
        alias   pthread_mutex_destroy
        mov     w0, #0
        ret

// ---- C++

        function _Znwm                  // operator new, and new[]
        alias   _Znam
        stp     x29, x30, [sp, #-16]!
        bl      malloc
        cbnz    x0, 1f
        bl      abort
1:      ldp     x29, x30, [sp], #16
        ret

        function _ZdlPv                 // operator delete and delete[], with and without a size
        alias   _ZdlPvm
        alias   _ZdaPv
        alias   _ZdaPvm
        b       free

        function __cxa_guard_acquire
        ldrb    w0, [x0]
        eor     w0, w0, #1
        ret

        function __cxa_guard_release
        mov     w1, #1
        strb    w1, [x0]
        ret

        function __cxa_thread_atexit    // the one thread ends with the program
        alias   __cxa_thread_atexit_impl
        b       __cxa_atexit

// Any file that includes <iostream> constructs a std::ios_base::Init, whether or not it uses a stream.
        function _ZNSt8ios_base4InitC1Ev
        alias   _ZNSt8ios_base4InitD1Ev
        ret
