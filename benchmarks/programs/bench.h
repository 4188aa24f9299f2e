/* What the programs share. Each defines ROUNDS, includes this file and defines `one_round`.
 * An argument of N does N percent of the rounds. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static uint64_t one_round(void);

/* Xorshift: every round has new inputs, so the compiler can skip none. */
static inline uint64_t next_random(void) {
    static uint64_t state = 0x9e3779b97f4a7c15;
    state ^= state << 13;
    state ^= state >> 7;
    return state ^= state << 17;
}

/* In [0, 1). */
static inline double next_fraction(void) { return (next_random() >> 11) * 0x1p-53; }

static inline uint64_t mix(uint64_t sum, uint64_t value) { return (sum ^ sum >> 32 ^ value) * 0x100000001b3; }

static inline uint64_t mix_bytes(uint64_t sum, const void *data, size_t size) {
    for (size_t at = 0; at + 8 <= size; at += 8) {
        uint64_t word;
        memcpy(&word, (const char *)data + at, 8);
        sum = mix(sum, word);
    }
    return sum;
}

int main(int argc, char **argv) {
    long percent = argc > 1 ? atol(argv[1]) : 100;
    uint64_t sum = 0;
    for (long round = 0; round * 100 < ROUNDS * percent; round++)
        sum = mix(sum, one_round());
    printf("%016" PRIx64 "\n", sum);
    return 0;
}
