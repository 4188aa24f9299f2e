/* NEON floating point: a matrix product in 4 x 4 tiles. */
#define ROUNDS 200
#include "bench.h"

#include <arm_neon.h>

enum { N = 96 };
static float a[N][N], b[N][N], c[N][N];

static void tile(int row, int column) {
    float32x4_t sums[4] = {0};
    for (int k = 0; k < N; k++) {
        float32x4_t left = vld1q_f32(&a[k][row]), right = vld1q_f32(&b[k][column]);
        sums[0] = vfmaq_laneq_f32(sums[0], right, left, 0);
        sums[1] = vfmaq_laneq_f32(sums[1], right, left, 1);
        sums[2] = vfmaq_laneq_f32(sums[2], right, left, 2);
        sums[3] = vfmaq_laneq_f32(sums[3], right, left, 3);
    }
    for (int i = 0; i < 4; i++)
        vst1q_f32(&c[row + i][column], sums[i]);
}

static uint64_t one_round(void) {
    for (int i = 0; i < N; i++)
        for (int j = 0; j < N; j++)
            a[i][j] = next_fraction(), b[i][j] = next_fraction();
    for (int row = 0; row < N; row += 4)
        for (int column = 0; column < N; column += 4)
            tile(row, column);
    return mix_bytes(0, c, sizeof c);
}
