// A dot product with one sum. Without -ffast-math, a compiler may not reorder the additions.
#include <stddef.h>

float dot(const float *a, const float *b, size_t n)
{
    float sum = 0;
    for (size_t i = 0; i < n; i++)
        sum += a[i] * b[i];
    return sum;
}
