// Runs as assembly on the built-in C runtime, or as a static executable with glibc: see docs/linux.md.

#include <stdio.h>

int main(void)
{
    long total = 0;
    for (long i = 1; i <= 10; i++)
        total += i * i;
    printf("The first ten squares add up to %ld\n", total);
    return 0;
}
