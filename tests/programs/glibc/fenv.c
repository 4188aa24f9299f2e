/* The floating-point environment. glibc's narrowing functions round to odd, which they do by reading the inexact flag. */
#define _GNU_SOURCE
#include <fenv.h>
#include <float.h>
#include <math.h>
#include <stdio.h>

static volatile double values[] = {0, -1, 3, 1 + 0x1p-24, 0x1p-60, DBL_MIN, DBL_TRUE_MIN, DBL_MAX, INFINITY, NAN};
enum { COUNT = sizeof values / sizeof *values };

#define SHOW(expression)                                                                                               \
    do {                                                                                                               \
        feclearexcept(FE_ALL_EXCEPT);                                                                                  \
        volatile double result = (expression);                                                                         \
        int raised = fetestexcept(FE_ALL_EXCEPT);                                                                      \
        printf(" %a:%x", result, raised);                                                                              \
    } while (0)

int main(void) {
    static const int roundings[] = {FE_TONEAREST, FE_UPWARD};
    for (int mode = 0; mode < 2; mode++) {
        fesetround(roundings[mode]);
        for (volatile double *a = values; a < values + COUNT; a++) {
            SHOW(log(*a));
            SHOW(exp(*a));
            SHOW(rint(*a));
            SHOW(nearbyint(*a));
            SHOW(lrint(*a));
            for (volatile double *b = values; b < values + COUNT; b++) {
                SHOW(fadd(*a, *b));
                SHOW(fdiv(*a, *b));
                SHOW(*a * *b);
                SHOW((long double)*a / *b);
                SHOW(*a < *b);
                SHOW(isless(*a, *b));
                putchar('\n');
            }
        }
    }
}
