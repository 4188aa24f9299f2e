// Prints a line and exits, through Linux's write and exit calls.

        .text
        .global _start
_start: mov     x0, #1                  // standard output
        adr     x1, message
        mov     x2, #length
        mov     x8, #64                 // write
        svc     #0
        mov     x0, #0
        mov     x8, #93                 // exit
        svc     #0

        .section .rodata
message:
        .ascii  "Hello from AArch64\n"
        .equ    length, . - message
