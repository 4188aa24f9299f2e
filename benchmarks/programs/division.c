/* Division: greatest common divisors and modular powers. */
#define ROUNDS 2100
#include "bench.h"

static uint64_t gcd(uint64_t a, uint64_t b) { return b ? gcd(b, a % b) : a; }

static int32_t power(int64_t base, uint32_t exponent, int32_t modulus) {
    int64_t result = 1;
    for (; exponent; exponent >>= 1, base = base * base % modulus)
        if (exponent & 1)
            result = result * base % modulus;
    return result;
}

static uint64_t one_round(void) {
    uint64_t sum = 0;
    for (int i = 0; i < 2000; i++) {
        uint64_t a = next_random(), b = next_random();
        sum = mix(sum, gcd(a, b) + power((int32_t)a, b, b >> 33 | 1));
    }
    return sum;
}
