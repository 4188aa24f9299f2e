/* The everyday C library: arguments, input, formats, the heap, strings, mathematics and exit handlers. */
#include <math.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static jmp_buf escape;

static int compare(const void *a, const void *b) { return *(const int *)a - *(const int *)b; }
static void farewell(void) { puts("farewell"); }
__attribute__((constructor)) static void greet(void) { atexit(farewell); }

int main(int argc, char **argv) {
    for (int i = 1; i < argc; i++) printf("[%8s] %zu\n", argv[i], strlen(argv[i]));
    int count;
    double x;
    char word[20];
    if (scanf("%d %lf %19s", &count, &x, word) != 3) return 1;
    printf("%.17g %e %a %Lf %s\n", sin(x), exp(x), pow(x, 0.3), (long double)x / 3, strstr(word, "ab"));
    int *numbers = calloc(count, sizeof *numbers);
    for (int i = 0; i < count; i++) numbers[i] = rand() % 1000;
    qsort(numbers, count, sizeof *numbers, compare);
    for (size_t size = 1 << 12; size <= 1 << 24; size *= 4) {
        numbers = realloc(numbers, size);
        memset((char *)numbers + size - 1000, 0, 1000);
    }
    printf("%d %d %d\n", numbers[0], numbers[count / 2], numbers[count - 1]);
    free(numbers);
    volatile size_t too_much = (size_t)1 << 60;
    printf("%p %d\n", malloc(too_much), getchar());
    if (!setjmp(escape)) longjmp(escape, 1);
    return 7;
}
