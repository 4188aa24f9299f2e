/* Printing for programs that run with and without a C library. */
#include <stddef.h>
#include <stdint.h>

void show_text(const char *text);
void show(const char *label, uint64_t value);

static inline void show_double(const char *label, double value) {
    union { double value; uint64_t bits; } both = {value};
    show(label, both.bits);
}

/* A checksum of an array's bytes. */
void show_bytes(const char *label, const void *data, size_t size);

/* The same numbers on every run, but the compiler cannot know them. */
uint64_t next_random(void);

extern _Thread_local long shared_counter;
extern int shared_table[4];

#define COUNT(array) (sizeof(array) / sizeof *(array))
#define NOINLINE __attribute__((noinline))
