/* With FREESTANDING, this also has the few library functions that compilers call. */
#include "support.h"

_Thread_local long shared_counter = 40;
int shared_table[4] = {2, 3, 5, 7};

#ifdef FREESTANDING
void show_text(const char *text) {
    size_t length = 0;
    while (text[length]) length++;
    register long x0 __asm__("x0") = 1, x1 __asm__("x1") = (long)text, x2 __asm__("x2") = length, x8 __asm__("x8") = 64;
    __asm__ volatile("svc #0" : "+r"(x0) : "r"(x1), "r"(x2), "r"(x8) : "memory");
}

void show(const char *label, uint64_t value) {
    char digits[19];
    for (int i = 16; i > 0; i--, value >>= 4) digits[i] = "0123456789abcdef"[value & 15];
    digits[0] = ' ', digits[17] = '\n', digits[18] = 0;
    show_text(label);
    show_text(digits);
}

void *memset(void *to, int byte, size_t size) {
    for (volatile char *at = to; size--;) *at++ = byte;
    return to;
}

void *memcpy(void *to, const void *from, size_t size) {
    const char *source = from;
    for (volatile char *at = to; size--;) *at++ = *source++;
    return to;
}
#else
#include <stdio.h>

void show_text(const char *text) { fputs(text, stdout); }
void show(const char *label, uint64_t value) { printf("%s %016lx\n", label, value); }
#endif

void show_bytes(const char *label, const void *data, size_t size) {
    uint64_t sum = size;
    for (const unsigned char *at = data; size--;) sum = sum * 1000003 + *at++;
    show(label, sum);
}

uint64_t next_random(void) {
    static uint64_t state = 1;
    state = state * 0x2545f4914f6cdd1d + 12345;
    return state ^ state >> 29;
}
