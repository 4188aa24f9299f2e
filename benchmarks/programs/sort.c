/* Sorting: quicksort of random words, whose branches no predictor learns. */
#define ROUNDS 800
#include "bench.h"

enum { COUNT = 20000, SHORT_RUN = 12 };
static uint32_t keys[COUNT];

static void insertion_sort(long low, long high) {
    for (long i = low + 1; i <= high; i++) {
        uint32_t key = keys[i];
        long j = i;
        for (; j > low && keys[j - 1] > key; j--)
            keys[j] = keys[j - 1];
        keys[j] = key;
    }
}

static void quicksort(long low, long high) {
    while (high - low > SHORT_RUN) {
        uint32_t pivot = keys[(low + high) / 2];
        long i = low - 1, j = high + 1;
        for (;;) {
            while (keys[++i] < pivot) {}
            while (keys[--j] > pivot) {}
            if (i >= j)
                break;
            uint32_t key = keys[i];
            keys[i] = keys[j], keys[j] = key;
        }
        quicksort(low, j);
        low = j + 1;
    }
    insertion_sort(low, high);
}

static uint64_t one_round(void) {
    for (int i = 0; i < COUNT; i++)
        keys[i] = next_random();
    quicksort(0, COUNT - 1);
    return mix_bytes(0, keys, sizeof keys);
}
