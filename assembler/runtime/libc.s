// The built-in C runtime. Each function has a section, so that only what a program reaches is linked.
// x30 is the caller's wherever a bad pointer can be met: a fault is blamed on that call.

        .macro  variable name, value
        .section .data.\name, "aw"
        .balign 8
\name:  .quad   \value
        .endm

        .macro  system number
        mov     x8, #\number
        svc     #0
        .endm

// A function starts with this. The load faults unless sp is aligned. x17 keeps the caller's flags.
        .macro  enter
        ldur    xzr, [sp, #-16]
        mrs     x17, nzcv
        .endm

// A function ends with this, which spoils all that AAPCS64 lets it: a program that relies on any of it fails here,
// and not only on Linux. N, Z and C are inverted, and the stack is overwritten below sp.
// With an argument, x0 holds a floating-point result.
        .macro  leave floating
        eor     x17, x17, #0xe0000000
        msr     nzcv, x17
        mov     x18, #SPOILED
        add x1, x18, #1; add x2, x18, #2; add x3, x18, #3; add x4, x18, #4; add x5, x18, #5
        add x6, x18, #6; add x7, x18, #7; add x8, x18, #8; add x9, x18, #9; add x10, x18, #10
        add x11, x18, #11; add x12, x18, #12; add x13, x18, #13; add x14, x18, #14; add x15, x18, #15
        add x16, x18, #16; add x17, x18, #17
        dup v0.2d, x18; dup v1.2d, x18; dup v2.2d, x18; dup v3.2d, x18; dup v4.2d, x18; dup v5.2d, x18
        dup v6.2d, x18; dup v7.2d, x18; dup v16.2d, x18; dup v17.2d, x18; dup v18.2d, x18; dup v19.2d, x18
        dup v20.2d, x18; dup v21.2d, x18; dup v22.2d, x18; dup v23.2d, x18; dup v24.2d, x18; dup v25.2d, x18
        dup v26.2d, x18; dup v27.2d, x18; dup v28.2d, x18; dup v29.2d, x18; dup v30.2d, x18; dup v31.2d, x18
        mov v8.d[1], x18; mov v9.d[1], x18; mov v10.d[1], x18; mov v11.d[1], x18
        mov v12.d[1], x18; mov v13.d[1], x18; mov v14.d[1], x18; mov v15.d[1], x18
        stp q0, q0, [sp, #-32]; stp q0, q0, [sp, #-64]; stp q0, q0, [sp, #-96]; stp q0, q0, [sp, #-128]
        .ifnb   \floating
        mov     v0.d[0], x0
        mov     x0, x18
        .endif
        ret
        .endm

// The simulator does the work, in simulator/process/linux/stdio/. Linux has no such call.
        .macro  hosted name, number, floating
        function \name
        enter
        system  0x7000 + \number
        leave   \floating
        .endm

        .equ    WRITE, 64
        .equ    EXIT_GROUP, 94
        .equ    KILL, 129
        .equ    GETPID, 172
        .equ    MUNMAP, 215
        .equ    MMAP, 222

// This follows the program's own text, so running off the end of that still ends the run.
        .text
        mov     x0, #0
        system  EXIT_GROUP

// errno, and then each descriptor's error indicator. The simulator looks for this name, and keeps both if it is linked.
        .section .bss.state, "aw", %nobits
        .balign 4
__libc_state:
        .space  4 + 1024

// Sets errno from a system call's result. Leaves its address in x1.
        .macro  set_errno
        address x1, __libc_state
        neg     w0, w0
        str     w0, [x1]
        .endm

// ---- Starting and ending

// Runs the constructors. Then it goes on to x16, or returns if that is null. If x17 is set, x16 will return to exit.
        function __libc_init
        cbz     x17, 1f
        address x30, exit
1:      stp     x19, x30, [sp, #-48]!
        stp     x0, x1, [sp, #16]
        stp     x2, x16, [sp, #32]
        address x0, __fini_array_end
        adrp    x1, .Ldestructors_end
        str     x0, [x1, :lo12:.Ldestructors_end]
        call_each preinit_array
        call_each init_array
        ldp     x0, x1, [sp, #16]
        ldp     x2, x16, [sp, #32]
        ldp     x19, x30, [sp], #48
        cbz     x16, 2f
        br      x16
2:      ret

        variable .Ldestructors_end, 0   // Null unless the destructors are still to be called.
        variable .Lexit_handlers, 0     // The latest: a link to the one before, a function and its argument.
        variable __dso_handle, 0

        function atexit
        alias   __cxa_atexit
        enter
        stp     x0, x1, [sp, #-32]!
        stp     x17, x30, [sp, #16]
        mov     x0, #24
        bl      malloc
        ldp     x17, x30, [sp, #16]
        ldp     x2, x3, [sp], #32
        cbz     x0, 1f
        address x4, .Lexit_handlers
        ldr     x1, [x4]
        stp     x1, x2, [x0]
        str     x3, [x0, #16]
        str     x0, [x4]
1:      cmp     x0, #0
        csetm   w0, eq
        leave

// The handlers, latest first, and then the destructors. Any of them may add a handler, or call exit.
        function exit
        enter
        mov     x19, x0
1:      address x2, .Lexit_handlers
        ldr     x0, [x2]
        cbz     x0, 2f
        ldp     x1, x3, [x0]
        str     x1, [x2]
        ldr     x0, [x0, #16]
        blr     x3
        b       1b
2:      address x2, .Ldestructors_end
        ldr     x20, [x2]
        str     xzr, [x2]
3:      address x1, __fini_array_start
        cmp     x20, x1
        b.ls    4f
        ldr     x3, [x20, #-8]!
        blr     x3
        b       3b
4:      address x2, .Lexit_handlers
        ldr     x0, [x2]
        cbnz    x0, 1b
        mov     x0, x19
        system  EXIT_GROUP

        function _exit
        system  EXIT_GROUP

        .macro  raise_abort
        system  GETPID
        mov     x1, #6                  // SIGABRT
        system  KILL
        udf     #0
        .endm

        function abort
        enter
        raise_abort

        .macro  die message
        mov     x0, #2
        adr     x1, 8f
        mov     x2, #9f - 8f
        system  WRITE
        raise_abort
8:      .ascii  "\message\n"
9:      .balign 4
        .endm

        variable __stack_chk_guard, 0x5ca1ab1e0ddba100

        function __stack_chk_fail
        die     "*** stack smashing detected ***"

// The __*_chk functions, which _FORTIFY_SOURCE calls, are also given the size of the destination.
        function __chk_fail
        die     "*** buffer overflow detected ***"

// ---- Formatting and input

        hosted  printf, 0
        hosted  fprintf, 1
        hosted  sprintf, 2
        hosted  snprintf, 3
        hosted  __printf_chk, 4
        hosted  __fprintf_chk, 5
        hosted  scanf, 6
        hosted  fscanf, 7
        hosted  sscanf, 8
        hosted  getchar, 9
        hosted  getc, 10
        hosted  fgetc, 10
        hosted  fgets, 11
        hosted  strtol, 12
        hosted  atoi, 13
        hosted  atol, 13
        hosted  __assert_fail, 14
        hosted  __sprintf_chk, 15
        hosted  __snprintf_chk, 16
        hosted  __fgets_chk, 17
        hosted  __isoc99_scanf, 18
        hosted  __isoc99_fscanf, 19
        hosted  __isoc99_sscanf, 20
        hosted  __isoc23_scanf, 21
        hosted  __isoc23_fscanf, 22
        hosted  __isoc23_sscanf, 23
        hosted  __isoc23_strtol, 24

// ---- Output, which is not buffered. A FILE holds only its descriptor.

        variable stdin, .Lfiles
        variable stdout, .Lfiles + 4
        variable stderr, .Lfiles + 8

        .section .data.files, "aw"
        .balign 4
.Lfiles:
        .word   0, 1, 2
.Lcharacter:
        .byte   0
.Lnewline:
        .byte   '\n'

// Writes x2 bytes at x1 to the descriptor in w9, or else goes to `failed`.
        .macro  send failed
        cbz     x2, 9f
        ubfx    x1, x1, #0, #56         // Linux takes no tag
8:      mov     w0, w9
        system  WRITE
        tbnz    x0, #63, \failed
        add     x1, x1, x0
        subs    x2, x2, x0
        b.ne    8b
9:
        .endm

// Follows a `send` that failed.
        .macro  give_up result
        set_errno
        and     x9, x9, #1023
        add     x1, x1, x9
        strb    w0, [x1, #4]
        mov     w0, #\result
        .endm

// The length of the string at x1, in x2.
        .macro  measure
        mov     x2, #-1
8:      add     x2, x2, #1
        ldrb    w3, [x1, x2]
        cbnz    w3, 8b
        .endm

        function putchar
        address x1, .Lfiles + 4
        b       fputc

        function fputc
        alias   putc
        enter
        ldr     w9, [x1]
        and     w10, w0, #255
        address x1, .Lcharacter
        strb    w10, [x1]
        mov     x2, #1
        send    1f
        mov     w0, w10
        b       2f
1:      give_up -1
2:      leave

        function puts
        enter
        mov     x1, x0
        measure
        add     x10, x2, #1
        mov     w9, #1
        send    1f
        address x1, .Lnewline
        mov     x2, #1
        send    1f
        mov     w0, w10
        b       2f
1:      give_up -1
2:      leave

        function fputs
        enter
        ldr     w9, [x1]
        mov     x1, x0
        measure
        send    1f
        mov     w0, #1
        b       2f
1:      give_up -1
2:      leave

        function fwrite
        enter
        ldr     w9, [x3]
        mov     x10, x2
        mul     x2, x1, x2
        cbz     x2, 3f
        mov     x1, x0
        sub     x3, x2, #1
        ldrb    wzr, [x1]               // write would only return EFAULT
        ldrb    wzr, [x1, x3]
        send    1f
        mov     x0, x10
        b       2f
1:      give_up 0
3:      mov     x0, #0
2:      leave

        function fflush
        alias   setbuf
        enter
        mov     w0, #0
        leave

        function setvbuf
        enter
        cmp     w2, #2                  // _IONBF is the last of the modes
        csetm   w0, hi
        leave

// ---- Memory and strings

// Goes on to `plain` if the x2 bytes that it will write fit in the x3 that there are.
        .macro  check_size plain
        cmp     x2, x3
        b.hi    __chk_fail
        msr     nzcv, x17
        b       \plain
        .endm

        function __memmove_chk
        alias   __memcpy_chk
        enter
        check_size memmove

        function __memset_chk
        enter
        check_size memset

        function memmove
        alias   memcpy
        enter
        sub     x3, x0, x1
        cmp     x3, x2
        b.lo    4f                      // the source starts under the destination and runs into it
        mov     x3, x0
        b       2f
1:      ldp     x4, x5, [x1], #16
        stp     x4, x5, [x3], #16
2:      subs    x2, x2, #16
        b.hs    1b
        adds    x2, x2, #16
        b.eq    7f
3:      ldrb    w4, [x1], #1
        strb    w4, [x3], #1
        subs    x2, x2, #1
        b.ne    3b
        b       7f
4:      tst     x2, #7
        b.eq    5f
        sub     x2, x2, #1
        ldrb    w4, [x1, x2]
        strb    w4, [x0, x2]
        b       4b
5:      cbz     x2, 7f
6:      subs    x2, x2, #8
        ldr     x4, [x1, x2]
        str     x4, [x0, x2]
        b.ne    6b
7:      leave

        function memset
        enter
        and     x1, x1, #255
        mov     x3, #0x0101010101010101
        mul     x1, x1, x3
        mov     x3, x0
        b       2f
1:      stp     x1, x1, [x3], #16
2:      subs    x2, x2, #16
        b.hs    1b
        adds    x2, x2, #16
        b.eq    4f
3:      strb    w1, [x3], #1
        subs    x2, x2, #1
        b.ne    3b
4:      leave

        function memcmp
        alias   bcmp
        enter
        mov     w3, #0
        cbz     x2, 2f
1:      ldrb    w3, [x0], #1
        ldrb    w4, [x1], #1
        subs    w3, w3, w4
        sub     x2, x2, #1
        ccmp    x2, #0, #4, eq
        b.ne    1b
2:      mov     w0, w3
        leave

        function strlen
        enter
        mov     x1, x0
        measure
        mov     x0, x2
        leave

        function strcmp
        mov     x2, #-1
        b       strncmp

        function strncmp
        enter
        mov     w3, #0
        cbz     x2, 2f
1:      ldrb    w3, [x0], #1
        ldrb    w4, [x1], #1
        subs    w3, w3, w4
        sub     x2, x2, #1
        ccmp    w4, #0, #4, eq
        ccmp    x2, #0, #4, ne
        b.ne    1b
2:      mov     w0, w3
        leave

// Copies the string at x1 to x2, which ends past the zero.
        .macro  append
8:      ldrb    w3, [x1], #1
        strb    w3, [x2], #1
        cbnz    w3, 8b
        .endm

// Goes on to `plain` if the string at x1 fits in x2 bytes.
        .macro  check_string plain
        mov     x4, x2
        measure
        cmp     x2, x4
        b.hs    __chk_fail
        msr     nzcv, x17
        b       \plain
        .endm

        function __strcpy_chk
        enter
        check_string strcpy

        function __stpcpy_chk
        enter
        check_string stpcpy

        function __strcat_chk
        enter
        mov     x4, x0
1:      ldrb    w3, [x4], #1
        cbz     w3, 2f
        subs    x2, x2, #1
        b.hs    1b
        b       __chk_fail
2:      check_string strcat

        function strcpy
        enter
        mov     x2, x0
        append
        leave

        function stpcpy
        enter
        mov     x2, x0
        append
        sub     x0, x2, #1
        leave

        function strcat
        enter
        sub     x2, x0, #1
1:      ldrb    w3, [x2, #1]!
        cbnz    w3, 1b
        append
        leave

// ---- The heap
//
// A block starts with 8 bytes of header. In use, that is its size << 16 | IN_USE. A small block's size is a power of
// two, and once freed it waits on that size's list, with the next as its header. A large one is a mapping of its own.

        .equ    IN_USE, 0xa11d
        .equ    LARGEST_SMALL, 1 << 17
        .equ    CHUNK, 1 << 20          // Small blocks are cut from mappings of this size.

        .section .bss.heap, "aw", %nobits
        .balign 16
.Lheap: .space  16                      // the next address in the newest chunk, and the bytes left there
        .space  8 * 16                  // the lists, by the logarithm of the size, which is at least 5

// Maps x1 bytes at x0, or else goes to `failed`.
        .macro  map failed
        mov     x0, #0
        mov     x2, #3                  // PROT_READ | PROT_WRITE
        mov     x3, #0x22               // MAP_PRIVATE | MAP_ANONYMOUS
        mov     x4, #-1
        mov     x5, #0
        system  MMAP
        tbnz    x0, #63, \failed
        .endm

// The size of the block whose contents are at x0, in x9.
        .macro  inspect failed
        ldur    x9, [x0, #-8]
        mov     w10, #IN_USE
        cmp     w10, w9, uxth
        b.ne    \failed
        lsr     x9, x9, #16
        .endm

        function malloc
        enter
        lsr     x9, x0, #47
        cbnz    x9, 5f
        add     x9, x0, #7
        cmp     x9, #LARGEST_SMALL
        b.hs    4f
        orr     x9, x9, #31
        clz     x9, x9
        mov     x10, #64
        sub     x10, x10, x9
        mov     x9, #1
        lsl     x9, x9, x10
        address x11, .Lheap
        ldr     x0, [x11, x10, lsl #3]
        cbz     x0, 1f
        ldur    x1, [x0, #-8]
        str     x1, [x11, x10, lsl #3]
        b       3f
1:      ldp     x0, x1, [x11]
        cmp     x1, x9
        b.hs    2f
        mov     x1, #CHUNK
        map     5f
        add     x0, x0, #16
        sub     x1, x1, #16
2:      add     x2, x0, x9
        sub     x1, x1, x9
        stp     x2, x1, [x11]
3:      lsl     x9, x9, #16
        movk    x9, #IN_USE
        stur    x9, [x0, #-8]
        b       6f
4:      add     x9, x9, #1, lsl #12
        add     x9, x9, #8
        and     x9, x9, #-4096          // whole pages, with 16 bytes before the contents
        mov     x1, x9
        map     5f
        add     x0, x0, #16
        b       3b
5:      mov     x0, #-12                // ENOMEM
        set_errno
        mov     x0, #0
6:      leave

        function free
        enter
        cbz     x0, 2f
        inspect 3f
        cmp     x9, #LARGEST_SMALL
        b.hi    1f
        rbit    x10, x9
        clz     x10, x10
        address x11, .Lheap
        ldr     x1, [x11, x10, lsl #3]
        stur    x1, [x0, #-8]
        str     x0, [x11, x10, lsl #3]
        b       2f
1:      sub     x0, x0, #16
        mov     x1, x9
        system  MUNMAP
2:      mov     x0, #SPOILED
        leave
3:      die     "free: the block is already free, overrun, or not from malloc"

        function calloc
        enter
        umulh   x2, x0, x1
        mul     x0, x0, x1
        cmp     x2, #0
        csinv   x0, x0, xzr, eq
        stp     x17, x30, [sp, #-32]!
        str     x0, [sp, #16]
        bl      malloc
        ldr     x2, [sp, #16]
        cbz     x0, 1f
        cmp     x2, #LARGEST_SMALL
        b.hs    1f                      // a new mapping is zero
        mov     w1, #0
        bl      memset
1:      ldp     x17, x30, [sp], #32
        leave

        function realloc
        cbnz    x0, 1f
        mov     x0, x1
        b       malloc
1:      enter
        inspect 4f
        stp     x17, x30, [sp, #-48]!
        stp     x0, xzr, [sp, #16]      // the old block and the new one
        cbz     x1, 2f                  // as in glibc, a size of zero frees the block
        sub     x2, x9, #8
        cmp     x9, #LARGEST_SMALL
        sub     x9, x9, #16
        csel    x2, x9, x2, hi          // what the old one holds
        cmp     x1, x2
        b.ls    3f
        str     x2, [sp, #32]
        mov     x0, x1
        bl      malloc
        cbz     x0, 3f
        str     x0, [sp, #24]
        ldr     x1, [sp, #16]
        ldr     x2, [sp, #32]
        bl      memmove
2:      ldr     x0, [sp, #16]
        bl      free
        ldr     x0, [sp, #24]
3:      ldp     x17, x30, [sp], #48
        leave
4:      die     "realloc: the block is already free, overrun, or not from malloc"
