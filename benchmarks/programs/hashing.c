/* Scalar integers and memory: a hash table of 2 MiB, and a table-driven CRC of its keys. */
#define ROUNDS 320
#include "bench.h"

enum { SLOT_BITS = 18, SLOTS = 1 << SLOT_BITS, KEYS = 100000 };
static struct { uint32_t key, count; } slots[SLOTS];
static uint32_t remainders[256];

static uint32_t crc(uint32_t word) {
    for (int i = 0; i < 4; i++)
        word = remainders[word & 255] ^ word >> 8;
    return word;
}

static uint32_t count(uint32_t key) {
    uint32_t at = crc(key) * 0x9e3779b1 >> (32 - SLOT_BITS);
    while (slots[at].key && slots[at].key != key)
        at = (at + 1) % SLOTS;
    slots[at].key = key;
    return ++slots[at].count;
}

static uint64_t one_round(void) {
    for (uint32_t byte = 0; byte < 256; byte++) {
        uint32_t remainder = byte;
        for (int bit = 0; bit < 8; bit++)
            remainder = remainder >> 1 ^ (remainder & 1 ? 0xedb88320 : 0);
        remainders[byte] = remainder;
    }
    uint64_t sum = 0;
    for (int i = 0; i < KEYS; i++)
        sum = mix(sum, count(next_random() % (SLOTS / 2) + 1));
    return sum;
}
