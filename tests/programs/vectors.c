/* Loops that compilers vectorise. The length leaves a tail. */
#include "support.h"

enum { N = 67, SIDE = 8 };
uint8_t pixels[3 * N], grey[N], other[N];
int16_t halves[N];
int32_t words[N];
int64_t longs[N];
float xs[N], ys[N];
double doubles[N], left[SIDE][SIDE], product[SIDE][SIDE];

#define EACH for (int i = 0; i < N; i++)
#define SHOW(array) show_bytes(#array, array, sizeof array)

static NOINLINE void integers(void) {
    EACH grey[i] = (77 * pixels[3 * i] + 150 * pixels[3 * i + 1] + 29 * pixels[3 * i + 2]) >> 8;
    EACH other[i] = (grey[i] + pixels[i] + 1) >> 1;
    EACH halves[i] = words[i] > 30000 ? 30000 : words[i] < -30000 ? -30000 : words[i];
    EACH words[i] = words[i] / 7 + (halves[N - 1 - i] << (i & 3)) + __builtin_clz(words[i] | 1);
    EACH longs[i] = (int64_t)words[i] * halves[i];
    EACH pixels[2 * i] = grey[i], pixels[2 * i + 1] = other[i];
    SHOW(halves), SHOW(longs), SHOW(pixels);
}

static NOINLINE void reductions(void) {
    int distance = 0, dot = 0, largest = words[0];
    EACH distance += __builtin_abs(grey[i] - other[i]);
    EACH dot += halves[i] * (int8_t)grey[i];
    EACH largest = words[i] > largest ? words[i] : largest;
    show("distance", distance), show("dot", dot), show("largest", largest);
}

static NOINLINE void floats(float scale) {
    EACH xs[i] = words[i], ys[i] = grey[i] + 1;
    EACH ys[i] = scale * xs[i] + xs[i] / ys[i];
    EACH doubles[i] = ys[i] > 0 ? ys[i] : -0.5 * xs[i];
    EACH words[i] = doubles[i];
    for (int i = 0; i < SIDE * SIDE; i++) left[i / SIDE][i % SIDE] = doubles[i];
    for (int i = 0; i < SIDE; i++)
        for (int k = 0; k < SIDE; k++)
            for (int j = 0; j < SIDE; j++) product[i][j] += left[i][k] * left[k][j];
    SHOW(ys), SHOW(words), SHOW(product);
}

int main(void) {
    for (size_t i = 0; i < COUNT(pixels); i++) pixels[i] = next_random();
    EACH words[i] = (int32_t)next_random() >> 15;
    integers();
    reductions();
    floats(next_random() % 9 + 0.3f);
    return 0;
}
