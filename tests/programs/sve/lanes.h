/* Inputs for programs that use SVE's intrinsics, and a way to print a vector of any length. */
#include <arm_sve.h>

#include "../support.h"

enum { N = 301 }; /* No multiple of any length, and more than the bytes of the longest. */
static uint8_t bytes[N];
static int16_t halves[N];
static int32_t words[N];
static uint64_t longs[N];
static float floats[N];
static double doubles[N];

NOINLINE static void fill(void) {
    for (int i = 0; i < N; i++) {
        uint64_t bits = longs[i] = next_random();
        bytes[i] = bits >> 8, halves[i] = bits >> 16, words[i] = bits >> 32;
        floats[i] = halves[i] / 77.0f, doubles[i] = words[i] / 9999.0;
    }
}

NOINLINE static void show_vector(const char *label, svuint8_t vector) {
    static uint8_t stored[256];
    svst1(svptrue_b8(), stored, vector);
    show_bytes(label, stored, svcntb());
}

#define SHOW(vector) show_vector(#vector, svreinterpret_u8(vector))
#define SHOW_TRUTHS(predicate) show_vector(#predicate, svdup_u8_z(predicate, 1))
#define SHOW_ARRAY(array) show_bytes(#array, array, sizeof array)
