/* SVE floating point: heat spreads over a plate. Each row ends in a partial vector, and hot cells also radiate. */
#define ROUNDS 100
#include "../bench.h"

#include <arm_sve.h>

enum { N = 203, STEPS = 24 };
static float plates[2][N][N];

static float step(float (*restrict next)[N], float (*restrict now)[N]) {
    svfloat32_t energy = svdup_f32(0);
    for (int row = 1; row < N - 1; row++)
        for (int64_t column = 1; column < N - 1; column += svcntw()) {
            svbool_t inside = svwhilelt_b32(column, (int64_t)N - 1);
            const float *at = &now[row][column];
            svfloat32_t across = svadd_x(inside, svld1(inside, at - 1), svld1(inside, at + 1));
            svfloat32_t down = svadd_x(inside, svld1(inside, at - N), svld1(inside, at + N));
            svfloat32_t heat = svmul_x(inside, svld1(inside, at), 0.2f);
            heat = svmla_x(inside, heat, svadd_x(inside, across, down), 0.2f);
            heat = svmul_m(svcmpgt(inside, heat, 0.5f), heat, 0.99f);
            energy = svmla_m(inside, energy, heat, heat);
            svst1(inside, &next[row][column], heat);
        }
    return svaddv(svptrue_b32(), energy);
}

static uint64_t one_round(void) {
    uint64_t sum = 0;
    for (int row = 0; row < N; row++)
        for (int column = 0; column < N; column++)
            plates[0][row][column] = next_fraction();
    for (int i = 0; i < STEPS; i++)
        sum = mix(sum, 1000 * step(plates[~i & 1], plates[i & 1]));
    return mix_bytes(sum, plates, sizeof plates);
}
