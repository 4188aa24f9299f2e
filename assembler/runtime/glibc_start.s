// Start-up for a program that is linked with glibc's shared library. It stands for crt1.o and for glibc's loader.

// This follows the program's own text, so running off the end of that still ends the run.
        .text
        mov     x0, #0
        b       exit

        .weak   __libc_early_init, _thread_db_sizeof_pthread, _thread_db_pthread_tid

        .section .preinit_array, "aw"
        .balign 8
.Lfirst_constructor:
        .quad   __glibc_init

        .section .text.init, "ax"
        .balign 4
// x0 is argc, or zero unless the entry is main.
__glibc_init:
        stp     x0, x30, [sp, #-16]!
        address x0, _rtld_global_ro     // Its page size is AArch64's largest until the loader sets it.
        ldr     x1, [x0, #24]
        cmp     x1, #1 << 16
        b.ne    1f
        mov     x1, #4096
        str     x1, [x0, #24]
1:      ldr     x1, =_thread_db_sizeof_pthread
        ldr     x2, =_thread_db_pthread_tid
        cbz     x2, 2f
        ldr     w1, [x1]                // Locks need the thread's ID, in a place that glibc describes for debuggers.
        ldr     w2, [x2, #8]
        mrs     x3, tpidr_el0
        sub     x3, x3, x1
        mov     x8, #178                // gettid
        svc     #0
        str     w0, [x3, x2]
2:      mov     x0, #1
        bl      __libc_early_init
        ldr     x0, [sp]
        cbnz    x0, 3f
        address x0, stdout              // Nothing would flush it.
        ldr     x0, [x0]
        mov     x1, #0
        bl      setbuf
3:      ldp     x0, x30, [sp], #16
        ret
        .ltorg

// As in libc.s: runs the constructors and goes on to x16. If x17 is set, x16 will return to exit.
__libc_init:
        .reloc  ., R_AARCH64_NONE, .Lfirst_constructor
        cbz     x17, 1f
        address x30, exit
1:      stp     x19, x30, [sp, #-48]!
        stp     x0, x1, [sp, #16]
        stp     x2, x16, [sp, #32]
        call_each preinit_array
        adr     x0, .Ldestruct
        mov     x1, #0
        mov     x2, #0
        bl      __cxa_atexit
        call_each init_array
        ldp     x0, x1, [sp, #16]
        ldp     x2, x16, [sp, #32]
        ldp     x19, x30, [sp], #48
        br      x16

.Ldestruct:
        stp     x19, x30, [sp, #-16]!
        address x19, __fini_array_end
1:      address x0, __fini_array_start
        cmp     x19, x0
        b.ls    2f
        ldr     x0, [x19, #-8]!
        blr     x0
        b       1b
2:      ldp     x19, x30, [sp], #16
        ret

// The shared library lacks these two.
        .section .text.atexit, "ax"
        .balign 4
atexit: mov     x1, #0
        mov     x2, #0
        b       __cxa_atexit

        .section .data.handle, "aw"
        .balign 8
__dso_handle:
        .quad   0
