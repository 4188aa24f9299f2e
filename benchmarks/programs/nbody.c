/* Scalar floating point: bodies under gravity, with square roots and divisions. */
#define ROUNDS 960
#include "bench.h"

#include <math.h>

enum { BODIES = 16, STEPS = 100 };
static struct body { double x, y, z, vx, vy, vz, mass; } bodies[BODIES];

static void step(double dt) {
    for (struct body *a = bodies; a < bodies + BODIES; a++) {
        for (struct body *b = a + 1; b < bodies + BODIES; b++) {
            double dx = a->x - b->x, dy = a->y - b->y, dz = a->z - b->z;
            double squared = dx * dx + dy * dy + dz * dz + 0.01;
            double pull = dt / (squared * sqrt(squared));
            a->vx -= dx * b->mass * pull, a->vy -= dy * b->mass * pull, a->vz -= dz * b->mass * pull;
            b->vx += dx * a->mass * pull, b->vy += dy * a->mass * pull, b->vz += dz * a->mass * pull;
        }
        a->x += dt * a->vx, a->y += dt * a->vy, a->z += dt * a->vz;
    }
}

static uint64_t one_round(void) {
    for (int i = 0; i < BODIES; i++) {
        bodies[i] = (struct body){.mass = next_fraction()};
        bodies[i].x = next_fraction();
        bodies[i].y = next_fraction();
        bodies[i].z = next_fraction();
    }
    for (int i = 0; i < STEPS; i++)
        step(0.001);
    return mix_bytes(0, bodies, sizeof bodies);
}
