/* Variable arguments, large arguments, atomics, and thread-local, common and weak symbols. */
#include <stdarg.h>

#include "support.h"

static _Thread_local int calls = 5;
static _Thread_local _Alignas(64) char scratch[5000];
_Thread_local double total __attribute__((tls_model("initial-exec"))) = 0.25;
long tally[3] __attribute__((common));
extern int absent __attribute__((weak));
int *const middle = &shared_table[2];

static NOINLINE void add_up(const char *kinds, ...) {
    va_list rest;
    va_start(rest, kinds);
    for (; *kinds; kinds++, calls++)
        total = total * 1.5 + (*kinds == 'd' ? va_arg(rest, double) : va_arg(rest, int));
    va_end(rest);
}

typedef struct { long cells[9]; } Block;

static NOINLINE Block rotate(Block block, int by) {
    Block rotated;
    for (int i = 0; i < 9; i++) rotated.cells[i] = block.cells[(i + by) % 9];
    return rotated;
}

int main(void) {
    add_up("ididididididididid", 1, 2., 3, 4., 5, 6., 7, 8., 9, 10., 11, 12., 13, 14., 15, 16., 17, 18.);
    show_double("total", total);
    shared_counter += calls;
    show("shared", shared_counter);
    scratch[next_random() % 8 + 4990] = calls;
    show_bytes("scratch", scratch + 4980, 20);
    volatile uintptr_t address = (uintptr_t)scratch;
    show("alignment", address % 64);
    show("weak", &absent ? absent : *middle);
    long expected = __atomic_add_fetch(&tally[1], calls, __ATOMIC_SEQ_CST);
    __atomic_compare_exchange_n(&tally[1], &expected, 99, 0, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE);
    show("atomic", __atomic_exchange_n(&tally[1], 0, __ATOMIC_RELAXED) + expected);
    Block block = rotate((Block){{1, 2, 3, 4, 5, 6, 7, 8, 9}}, shared_table[1]);
    show_bytes("block", &block, sizeof block);
    return 0;
}
