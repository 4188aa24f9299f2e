/* Lives in glibc: formatting, parsing, the allocator, qsort and the string functions. */
#define ROUNDS 890
#include "bench.h"

enum { LINES = 300 };

static int by_text(const void *a, const void *b) { return strcmp(*(char *const *)a, *(char *const *)b); }

static uint64_t one_round(void) {
    char *lines[LINES], buffer[80];
    for (int i = 0; i < LINES; i++) {
        uint64_t number = next_random();
        snprintf(buffer, sizeof buffer, "%" PRIu64 " %.9g item-%04x", number >> 40, next_fraction() * 1e4, i);
        lines[i] = strdup(buffer);
    }
    qsort(lines, LINES, sizeof *lines, by_text);
    uint64_t sum = 0;
    for (int i = 0; i < LINES; i++) {
        char *rest;
        sum = mix(sum, strtol(lines[i], &rest, 10));
        sum = mix(sum, strtod(rest, &rest) * 1e5);
        sum = mix(sum, strlen(lines[i]) + strtoul(strstr(rest, "item-") + 5, NULL, 16));
        free(lines[i]);
    }
    return sum;
}
