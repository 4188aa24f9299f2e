/* Scalar floating point: iteration, rounding, conversion and special values. */
#include "support.h"

static NOINLINE double cube_root(double x) {
    double root = x;
    for (int i = 0; i < 20; i++) root -= (root * root * root - x) / (3 * root * root);
    return root;
}

static NOINLINE int escape_time(float re, float im) {
    float x = 0, y = 0;
    int steps = 0;
    for (; steps < 30 && x * x + y * y <= 4; steps++) {
        float next = x * x - y * y + re;
        y = 2 * x * y + im, x = next;
    }
    return steps;
}

static NOINLINE unsigned order(double a, double b) {
    return (a < b) | (a <= b) << 1 | (a == b) << 2 | (a > b) << 3 | __builtin_isunordered(a, b) << 4;
}

typedef struct { float x, y, z; } Point;

static NOINLINE Point cross(Point a, Point b) {
    return (Point){a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

static volatile double samples[] = {0.0, -0.0, 2.5, -3.5, 1e-310, 1e18, __builtin_inf(), __builtin_nan("")};

int main(void) {
    show_double("cube root", cube_root(samples[2]));
    long steps = 0;
    for (int i = 0; i < 64; i++) steps = steps * 3 % 1000003 + escape_time(i % 8 / 3.0f - 2, i / 8 / 4.0f - 1);
    show("mandelbrot", steps);
    double results[COUNT(samples)][8];
    for (size_t i = 0; i < COUNT(samples); i++) {
        double x = samples[i], y = samples[(i + 3) % COUNT(samples)], *out = results[i];
        out[0] = __builtin_floor(x), out[1] = __builtin_round(x), out[2] = __builtin_sqrt(__builtin_fabs(x));
        out[3] = (float)x, out[4] = __builtin_fmax(x, y), out[5] = __builtin_copysign(y, x);
        out[6] = order(x, y), out[7] = (__fp16)x;
    }
    show_bytes("special values", results, sizeof results);
    show("to integers", (long)samples[3] + (unsigned long)samples[5] + (int)(samples[2] * 256));
    show_double("from integers", (double)next_random() + (float)(int)next_random());
    Point normal = cross((Point){samples[2], 1, 2}, (Point){3, samples[3], 0.1f});
    show_bytes("cross product", &normal, sizeof normal);
    return 0;
}
