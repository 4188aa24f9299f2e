/* Mappings, at their edges and then at random. */
#include "show.h"
#include <sys/random.h>

static volatile char data[3 * PAGE] __attribute__((aligned(PAGE))) = {5, [PAGE] = 6};
static volatile char zeros[3 * PAGE] __attribute__((aligned(PAGE)));
static const volatile char constants[PAGE] __attribute__((aligned(PAGE), section(".data.rel.ro"))) = {7};
static sigjmp_buf escape;

static void caught(int signal, siginfo_t *info, void *context) { siglongjmp(escape, info->si_code); }

/* A page's first byte, plus 1000 if it is read-only. -1 if it is not mapped, and -2 if it is protected. */
static int probe(volatile char *page) {
    volatile int value = 0, code = sigsetjmp(escape, 1);
    if (code) return value ? value : -code;
    value = 1000 + (unsigned char)*page;
    *page = value - 1000;
    return value - 1000;
}

static void advice(void) {
    data[0] = data[PAGE] = zeros[PAGE] = 9;
    SHOW(madvise((void *)data, PAGE, MADV_DONTNEED) + data[0] * 10 + data[PAGE]);
    SHOW(madvise((void *)zeros + PAGE, 1, MADV_DONTNEED) + zeros[PAGE]);
    SHOW(madvise((void *)constants, PAGE, MADV_DONTNEED) + constants[0]);
    SHOW(mprotect((void *)data + PAGE, PAGE, PROT_READ) + madvise((void *)data + PAGE, PAGE, MADV_DONTNEED) + data[PAGE]);
    SHOW(madvise((void *)data, PAGE, MADV_FREE));
    SHOW(madvise((void *)data, PAGE, MADV_REMOVE));
    mmap((void *)data, PAGE, RW, PRIVATE | MAP_FIXED, -1, 0);
    SHOW(madvise((void *)data, PAGE, MADV_DONTNEED) + data[0]);
    int kinds[] = {-1, 0, 1, 2, 3, 4, 5, 7, 8, 9, 10, 11, 16, 17, 18, 19, 20, 22, 23, 24, 77};
    for (int i = 0; i < sizeof kinds / sizeof *kinds; i++)
        for (int shared = 0; shared < 2; shared++) {
            char *pages = numbered(1, shared ? SHARED : PRIVATE);
            printf("%d, shared %d: ", kinds[i], shared), SHOW(madvise(pages, PAGE, kinds[i]) * 10 + *pages);
        }
    char *pages = numbered(1, PRIVATE);
    SHOW(madvise(pages + 1, PAGE, MADV_DONTNEED));
    SHOW(madvise(pages, -PAGE, MADV_DONTNEED));
    SHOW(madvise(pages + PAGE, 0, MADV_DONTNEED));
    SHOW(mprotect(pages, PAGE, PROT_READ) + madvise(pages, PAGE, 23));
}

static void mapping(void) {
    char *pages = numbered(4, PRIVATE), *hint = (char *)0x30000000;
    SHOW(mmap(hint, PAGE, RW, PRIVATE, -1, 0) == hint);
    SHOW(mmap(hint, PAGE, RW, PRIVATE, -1, 0) == hint);
    SHOW(mmap(hint + 8 * PAGE + 5, PAGE, RW, PRIVATE, -1, 0) - (void *)hint);
    SHOW(mmap(hint, PAGE, RW, PRIVATE | MAP_FIXED_NOREPLACE, -1, 0));
    SHOW(mmap(hint + 1, PAGE, RW, PRIVATE | MAP_FIXED, -1, 0));
    SHOW(CALL(mmap, 0, PAGE, RW, PRIVATE, -1, 1));
    SHOW(mmap(0, PAGE, RW, MAP_ANONYMOUS, -1, 0));
    SHOW(mmap(0, PAGE, RW, PRIVATE | SHARED, -1, 0));
    SHOW(mmap(0, PAGE, RW, SHARED | MAP_GROWSDOWN, -1, 0));
    SHOW(mmap(0, -1, RW, PRIVATE, -1, 0));
    for (int file = -1; file < 2; file++) SHOW(mmap(0, PAGE, PROT_READ, MAP_PRIVATE, file, 0));
    SHOW(munmap(pages, 0));
    SHOW(munmap(pages, -PAGE));
    SHOW(mprotect(pages, PAGE, 0x40));
    SHOW(mprotect(pages, -PAGE, RW));
    SHOW(mprotect(pages + 4 * PAGE, 0, RW));
    SHOW(getrandom(pages + 4 * PAGE - 8, 16, 0));
    SHOW(mremap(pages, PAGE, 0, 0));
    SHOW(mremap(pages, 0, PAGE, MREMAP_MAYMOVE));
    SHOW(mremap(pages, PAGE, PAGE, 8));
    SHOW(mremap(pages, PAGE, PAGE, MREMAP_FIXED, hint));
    SHOW(mremap(pages, 2 * PAGE, PAGE, MREMAP_MAYMOVE | MREMAP_FIXED, pages + PAGE));
    SHOW(mremap(pages, PAGE, 2 * PAGE, MREMAP_MAYMOVE | MREMAP_DONTUNMAP, 0));
    char *moved = mremap(pages, PAGE, PAGE, MREMAP_MAYMOVE | MREMAP_DONTUNMAP, 0);
    SHOW(probe(moved) * 10 + probe(pages));
    mprotect(pages + PAGE, PAGE, PROT_NONE);
    moved = mremap(pages + PAGE, PAGE, 9 * PAGE, MREMAP_MAYMOVE);
    SHOW(probe(moved + 8 * PAGE) * 10 + probe(pages + PAGE));
    SHOW(mprotect(moved, PAGE, RW) + probe(moved));
    SHOW(mremap(moved, 2 * PAGE, 20 * PAGE, MREMAP_MAYMOVE));
    SHOW(mremap(moved, PAGE, 2 * PAGE, MREMAP_MAYMOVE | MREMAP_FIXED, hint) == hint && probe(hint) == 2);
}

static long next(long limit) {
    static unsigned long state = 1;
    state = state * 6364136223846793005 + 1442695040888963407;
    return (state >> 33) % limit;
}

static void at_random(void) {
    char *area = (char *)0x40000000;
    for (int step = 0; step < 200; step++) {
        char *at = area + next(8) * PAGE;
        long size = (1 + next(3)) * PAGE - next(2), rights = (int[]){RW, RW, PROT_READ, PROT_NONE}[next(4)];
        switch (next(6)) {
        case 0: SHOW(mmap(at, size, rights, PRIVATE | MAP_FIXED, -1, 0)); break;
        case 1: SHOW(mmap(at, size, rights, PRIVATE | MAP_FIXED_NOREPLACE, -1, 0)); break;
        case 2: SHOW(munmap(at, size / 2)); break;
        case 3: SHOW(mprotect(at, size, rights)); break;
        case 4: SHOW(madvise(at, size, MADV_DONTNEED)); break;
        case 5: SHOW(next(2) ? mremap(at, PAGE, size, 0) : mremap(at, size, PAGE, 0));
        }
        for (char *page = area; page < area + 11 * PAGE; page += PAGE) {
            int found = probe(page);
            printf(" %d", found);
            if (found == 0) *page = 1 + step % 100;
        }
    }
}

int main(void) {
    handle(SIGSEGV, caught, 0);
    advice(), mapping(), at_random();
}
