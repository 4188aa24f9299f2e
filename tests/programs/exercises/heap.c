// Blocks of every size must keep their contents while others come and go.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static uint64_t state = 1, hash;
static unsigned char *blocks[16];
static size_t sizes[16];
volatile size_t huge = SIZE_MAX;

static size_t next(size_t limit) {
    state = state * 6364136223846793005 + 1442695040888963407;
    return (state >> 33) % limit;
}

static void mix(const unsigned char *bytes, size_t size) {
    for (size_t i = 0; i < size; i += 1 + size / 64) hash = hash * 31 + bytes[i] + bytes[size - 1 - i];
}

int main(void) {
    for (int round = 0; round < 600; round++) {
        size_t i = next(16), size = ((size_t)1 << next(19)) + next(24), old = sizes[i];
        size -= size > 20 ? 20 : 0;
        mix(blocks[i], old);
        if (next(2)) {
            blocks[i] = realloc(blocks[i], size);
            if (size > old) memset(blocks[i] + old, round, size - old);
        } else {
            free(blocks[i]);
            blocks[i] = next(2) ? calloc(size, 1) : memset(malloc(size), round, size);
        }
        sizes[i] = size;
        hash += (uintptr_t)blocks[i] % 16;
        unsigned char bytes[100];
        for (int j = 0; j < 100; j++) bytes[j] = j;
        memmove(bytes + next(40), bytes + next(40), next(60));
        memcpy(blocks[i], bytes, size < 100 ? size : 100);
    }
    void *volatile refused[] = {malloc(huge), malloc(huge >> 8), calloc(huge / 2 + 2, 2), realloc(blocks[0], huge - 8)};
    printf("%lx %p %p %p %p\n", hash, refused[0], refused[1], refused[2], refused[3]);
    return 7;
}
