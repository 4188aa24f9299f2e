/* Scalar floating point: a dependent chain with a comparison in every trip. */
#define ROUNDS 180
#include "bench.h"

enum { SIDE = 64, LIMIT = 200 };

static int escape_time(double real, double imaginary) {
    double x = 0, y = 0;
    int trips = 0;
    for (; trips < LIMIT && x * x + y * y <= 4; trips++) {
        double next_x = x * x - y * y + real;
        y = 2 * x * y + imaginary;
        x = next_x;
    }
    return trips;
}

static uint64_t one_round(void) {
    double pitch = (2.5 + next_fraction() / 10) / SIDE;
    uint64_t sum = 0;
    for (int row = 0; row < SIDE; row++)
        for (int column = 0; column < SIDE; column++)
            sum = mix(sum, escape_time(column * pitch - 2, row * pitch - 1.25));
    return sum;
}
