/* Big numbers: 2048-bit Montgomery squaring, all wide products and carries. */
#define ROUNDS 720
#include "bench.h"

enum { LIMBS = 32, SQUARINGS = 200 };
typedef unsigned __int128 wide;

/* sum += a * factor, where sum has room for the carry. */
static void add_product(uint64_t *sum, const uint64_t *a, uint64_t factor) {
    wide carry = 0;
    for (int i = 0; i < LIMBS; i++, carry >>= 64)
        *sum = carry += (wide)a[i] * factor + *sum, sum++;
    for (; carry; carry >>= 64)
        *sum = carry += *sum, sum++;
}

static void square(uint64_t *x, const uint64_t *modulus, uint64_t minus_inverse) {
    uint64_t sum[2 * LIMBS + 1] = {0};
    for (int i = 0; i < LIMBS; i++) {
        add_product(sum + i, x, x[i]);
        add_product(sum + i, modulus, sum[i] * minus_inverse);
    }
    memcpy(x, sum + LIMBS, LIMBS * sizeof *x);
}

static uint64_t one_round(void) {
    uint64_t x[LIMBS], modulus[LIMBS], inverse = 1;
    for (int i = 0; i < LIMBS; i++)
        x[i] = next_random(), modulus[i] = next_random() | 1;
    /* Two spare bits keep x under twice the modulus, with no final subtraction. */
    modulus[LIMBS - 1] >>= 2;
    x[LIMBS - 1] = 0;
    for (int i = 0; i < 6; i++)
        inverse *= 2 - modulus[0] * inverse;
    for (int i = 0; i < SQUARINGS; i++)
        square(x, modulus, -inverse);
    return mix_bytes(0, x, sizeof x);
}
