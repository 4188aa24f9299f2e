/* Recursion: Fibonacci, Takeuchi and eight queens, nearly all calls and returns. */
#define ROUNDS 1600
#include "bench.h"

__attribute__((noipa)) static long fibonacci(long n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }

__attribute__((noipa)) static int tak(int x, int y, int z) {
    return y < x ? tak(tak(x - 1, y, z), tak(y - 1, z, x), tak(z - 1, x, y)) : z;
}

__attribute__((noipa)) static int queens(unsigned columns, unsigned left, unsigned right) {
    int ways = !columns;
    for (unsigned open = columns & ~(left | right); open; open &= open - 1) {
        unsigned square = open & -open;
        ways += queens(columns ^ square, (left | square) << 1, (right | square) >> 1);
    }
    return ways;
}

static uint64_t one_round(void) {
    return mix(mix(fibonacci(22 + next_random() % 2), tak(18, 12, 6)), queens(0xff, 0, 0));
}
