/* System calls at their edges. It prints only what any Linux would, and ends on a failed assertion. */
#define _GNU_SOURCE
#include <assert.h>
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

#define SHOW(call) (errno = 0, result = (long)(call), printf("%s = %ld, errno %d\n", #call, result, errno))
enum { PAGE = 4096, RW = PROT_READ | PROT_WRITE, ANONYMOUS = MAP_PRIVATE | MAP_ANONYMOUS };

static long result;
static volatile int caught;

static void catch(int signal) { caught += signal; }

static void memory(void) {
    char *pages = mmap(0, 3 * PAGE, RW, ANONYMOUS, -1, 0);
    pages[0] = pages[PAGE] = pages[2 * PAGE] = 9;
    SHOW(madvise(pages + PAGE, PAGE, MADV_DONTNEED));
    SHOW(pages[0] + pages[PAGE]);
    SHOW(mremap(pages, PAGE, 2 * PAGE, 0));
    char *moved = mremap(pages, PAGE, 64 * PAGE, MREMAP_MAYMOVE);
    SHOW(moved[0] + moved[63 * PAGE]);
    SHOW(*(char *)mmap(pages + 2 * PAGE, PAGE, RW, ANONYMOUS | MAP_FIXED, -1, 0));
    SHOW(mmap(0, 0, RW, ANONYMOUS, -1, 0));
    SHOW(munmap(moved + 1, PAGE));
    SHOW(mprotect(moved, PAGE, PROT_READ));
    SHOW(getrandom(moved, 8, 0));
    SHOW(getrandom(moved + PAGE, 8, 0));
    SHOW(munmap(moved, 64 * PAGE));
    SHOW(mprotect(moved, PAGE, PROT_READ));
    char *heap = sbrk(2 * PAGE);
    heap[2 * PAGE - 1] = 1;
    SHOW((char *)sbrk(-PAGE) - heap);
}

static void streams(void) {
    char first[4] = "", second[4] = "";
    struct iovec pieces[] = {{first, 3}, {second, 3}}, swapped[] = {pieces[1], pieces[0]};
    struct stat status;
    SHOW(readv(0, pieces, 2));
    SHOW(writev(1, swapped, 2));
    SHOW(fstat(1, &status) + S_ISFIFO(status.st_mode));
    SHOW(isatty(1));
    SHOW(lseek(0, 0, SEEK_SET));
    SHOW(write(0, first, 1));
    SHOW(close(0));
    SHOW(read(0, first, 1));
}

static void signals(void) {
    sigset_t set;
    sigemptyset(&set), sigaddset(&set, SIGUSR1);
    signal(SIGUSR1, catch), signal(SIGTERM, SIG_IGN);
    SHOW(raise(SIGTERM) + raise(SIGCHLD) + raise(SIGUSR1));
    SHOW(sigprocmask(SIG_BLOCK, &set, 0));
    SHOW(raise(SIGUSR1));
    SHOW(caught);
    SHOW(sigprocmask(SIG_UNBLOCK, &set, 0));
    SHOW(caught);
    SHOW(signal(SIGKILL, catch));
}

int main(void) {
    struct timespec before, after;
    struct utsname name;
    struct rlimit limit;
    setvbuf(stdout, 0, _IOLBF, 0);
    memory(), streams(), signals();
    clock_gettime(CLOCK_MONOTONIC, &before), usleep(2000), clock_gettime(CLOCK_MONOTONIC, &after);
    SHOW((after.tv_sec - before.tv_sec) * 1000000000 + after.tv_nsec - before.tv_nsec > 2000000);
    SHOW(clock() > 0 && time(0) > 0);
    SHOW(clock_gettime(99, &after));
    SHOW(getrlimit(RLIMIT_STACK, &limit));
    SHOW(getauxval(AT_PAGESZ));
    uname(&name), printf("%s %s\n", name.sysname, name.machine);
    assert(!caught);
}
