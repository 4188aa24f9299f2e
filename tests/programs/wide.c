/* 128-bit arithmetic and bit-fields. */
#include "support.h"

typedef unsigned __int128 Wide;

static void show_wide(const char *label, Wide value) { show(label, value >> 64), show(label, value); }

static NOINLINE Wide divide(Wide n, Wide d) {
    Wide quotient = 0, rest = 0;
    for (int bit = 127; bit >= 0; bit--) {
        rest = rest << 1 | (n >> bit & 1);
        if (rest >= d) rest -= d, quotient |= (Wide)1 << bit;
    }
    return quotient;
}

static NOINLINE void factorial(uint64_t *limbs, int count, unsigned n) {
    for (limbs[0] = 1; n > 1; n--) {
        Wide carry = 0;
        for (int i = 0; i < count; i++, carry >>= 64) limbs[i] = carry += (Wide)limbs[i] * n;
    }
}

static struct { signed low : 5; unsigned middle : 19; int64_t high : 40; } fields;

int main(void) {
    Wide a = (Wide)next_random() << 64, b = next_random();
    a |= next_random();
    show_wide("product", a * (a + b));
    show_wide("signed product", (__int128)(int64_t)b * (int64_t)a);
    show_wide("signed shift", (__int128)-a >> (b & 127));
    show_wide("quotient", divide(a, b));
    show("order", ((__int128)a < (__int128)-b) + 2 * (a > b));
    uint64_t limbs[6] = {0};
    factorial(limbs, COUNT(limbs), 10 * shared_table[3]);
    show_bytes("factorial", limbs, sizeof limbs);
    int64_t result;
    show("overflow", __builtin_mul_overflow((int64_t)a, (int64_t)b, &result));
    fields.low = a, fields.middle = b, fields.high = result;
    show("fields", fields.low * fields.high + fields.middle);
    return 0;
}
