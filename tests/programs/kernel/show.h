#define _GNU_SOURCE
#include <errno.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#define SHOW(call) (errno = 0, result = (long)(call), printf("%s = %ld, errno %d\n", #call, result, errno))
#define CALL(name, ...) syscall(SYS_##name, __VA_ARGS__)
enum { PAGE = 4096, RW = PROT_READ | PROT_WRITE, PRIVATE = MAP_PRIVATE | MAP_ANONYMOUS, SHARED = MAP_SHARED | MAP_ANONYMOUS };

static long result;

/* Pages that start with 1, 2, 3 and so on, and then as many that are not mapped. */
static char *numbered(long count, int flags) {
    char *pages = mmap(0, 2 * count * PAGE, RW, flags, -1, 0);
    munmap(pages + count * PAGE, count * PAGE);
    for (int i = 0; i < count; i++) pages[i * PAGE] = i + 1;
    return pages;
}

static void handle(int signal, void (*handler)(int, siginfo_t *, void *), int flags) {
    sigaction(signal, &(struct sigaction){.sa_sigaction = handler, .sa_flags = SA_SIGINFO | flags}, 0);
}
