// A course exercise: read some numbers into the heap, and print their range and mean.
// printf, scanf, malloc and free come from the built-in runtime.
//
//     echo 3 10 -4 1 | optab run examples/average.s

        .section .rodata
prompt: .asciz  "How many numbers? "
number: .asciz  "%ld"
answer: .asciz  "%ld numbers from %ld to %ld, mean %.2f\n"

        .text
        .global main
main:   stp     x29, x30, [sp, #-48]!
        mov     x29, sp
        stp     x19, x20, [sp, #16]
        stp     x21, xzr, [sp, #32]     // the count at sp + 40 stays 0 if none is read
        ldr     x0, =prompt
        bl      printf
        ldr     x0, =number
        add     x1, sp, #40
        bl      scanf
        ldr     x19, [sp, #40]          // the count
        cmp     x19, #0
        b.le    failed
        lsl     x0, x19, #3
        bl      malloc
        cbz     x0, failed
        mov     x20, x0                 // the array

        mov     x21, #0
input:  ldr     x0, =number
        add     x1, x20, x21, lsl #3
        bl      scanf
        cmp     w0, #1
        b.ne    failed
        add     x21, x21, #1
        cmp     x21, x19
        b.lt    input

        ldr     x2, [x20]               // the least
        mov     x3, x2                  // the greatest
        mov     x4, #0                  // the sum
sum:    sub     x21, x21, #1
        ldr     x5, [x20, x21, lsl #3]
        add     x4, x4, x5
        cmp     x5, x2
        csel    x2, x5, x2, lt
        cmp     x5, x3
        csel    x3, x5, x3, gt
        cbnz    x21, sum

        scvtf   d0, x4
        scvtf   d1, x19
        fdiv    d0, d0, d1              // a double goes in d0, whatever its place in the format
        ldr     x0, =answer
        mov     x1, x19
        bl      printf
        mov     x0, x20
        bl      free

        mov     w0, #0
        ldr     x21, [sp, #32]
        ldp     x19, x20, [sp, #16]
        ldp     x29, x30, [sp], #48
        ret

failed: mov     w0, #1
        bl      exit
