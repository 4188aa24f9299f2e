// Prints its arguments, one a line. Linux starts a program with sp at argc, followed by argv and a null pointer.
//
//      optab run examples/echo.s -- one two

        .text
        .global _start
_start: add     x19, sp, #16            // &argv[1]
next:   ldr     x1, [x19], #8
        cbz     x1, done
        mov     x3, x1
scan:   ldrb    w4, [x3], #1
        cbnz    w4, scan
        mov     w4, #10                 // a newline, over the string's closing zero
        strb    w4, [x3, #-1]
        mov     x0, #1                  // standard output
        sub     x2, x3, x1
        mov     x8, #64                 // write
        svc     #0
        b       next
done:   mov     x0, #0
        mov     x8, #93                 // exit
        svc     #0
