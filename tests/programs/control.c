/* Switch tables, computed goto, function pointers, recursion and variable-length arrays. */
#include "support.h"

static NOINLINE uint64_t interpret(const unsigned char *code, uint64_t a, uint64_t b) {
    for (;;) switch (*code++) {
        case 0: return a ^ b;
        case 1: a += b; break;
        case 2: b -= a >> 3; break;
        case 3: a *= b | 1; break;
        case 4: a = a << 13 | a >> 51; /* Falls through. */
        case 5: b ^= __builtin_bswap64(a); break;
        case 6: a /= (b & 255) + 1; break;
        case 7: b += (int32_t)a % 1001; break;
        case 8: a += __builtin_popcountll(b) + __builtin_ctzll(a | 1 << 20); break;
        default: b = ~b;
    }
}

static NOINLINE const char *name_of(int day) {
    switch (day) {
        case 0: return "none\n";
        case 1: return "one\n";
        case 2: return "two\n";
        case 3: return "three\n";
        case 4: return "four\n";
        default: return "many\n";
    }
}

static NOINLINE int collatz(unsigned n) {
    static void *const parity[] = {&&even, &&odd};
    int steps = 0;
    goto *parity[n & 1];
even: n /= 2, steps++;
    goto *parity[n & 1];
odd: if (n == 1) return steps;
    n = 3 * n + 1, steps++;
    goto even;
}

static int ackermann(int m, int n) { return !m ? n + 1 : ackermann(m - 1, n ? ackermann(m, n - 1) : 1); }

static int queens(int all, int columns, int left, int right) {
    int found = columns == all;
    for (int free = all & ~(columns | left | right), bit; (bit = free & -free); free ^= bit)
        found += queens(all, columns | bit, (left | bit) << 1, (right | bit) >> 1);
    return found;
}

static int rising(short a, short b) { return a <= b; }
static int falling(short a, short b) { return a >= b; }
int (*orders[])(short, short) = {rising, falling};

static void merge_sort(short *items, int count, int (*before)(short, short)) {
    if (count < 2) return;
    int half = count / 2;
    short merged[count];
    merge_sort(items, half, before), merge_sort(items + half, count - half, before);
    for (int i = 0, j = half, k = 0; k < count; k++)
        merged[k] = j == count || (i < half && before(items[i], items[j])) ? items[i++] : items[j++];
    for (int i = 0; i < count; i++) items[i] = merged[i];
}

int main(void) {
    unsigned char code[100] = {0};
    short items[40];
    for (size_t i = 0; i + 1 < COUNT(code); i++) code[i] = next_random() % 10 + 1;
    show("interpreter", interpret(code, next_random(), 3));
    for (int i = 0; i < 3; i++) show_text(name_of(next_random() % 6));
    show("collatz", collatz(shared_table[1] * 9));
    show("ackermann", ackermann(shared_table[0], 5));
    show("queens", queens((1 << (shared_table[2] + 1)) - 1, 0, 0, 0));
    for (size_t i = 0; i < COUNT(items); i++) items[i] = next_random();
    merge_sort(items, COUNT(items), orders[next_random() & 1]);
    show_bytes("sorted", items, sizeof items);
    return 3;
}
