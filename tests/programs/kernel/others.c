/* Streams, clocks, futexes and limits. Standard input and output are pipes. */
#include "show.h"
#include <fcntl.h>
#include <linux/futex.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <time.h>

static void streams(void) {
    char *end = numbered(2, PRIVATE) + 2 * PAGE;
    struct stat status;
    memset(end - 2 * PAGE, '.', 2 * PAGE);
    SHOW(read(0, end, 1));
    SHOW(read(0, end, 0));
    SHOW(read(0, end - 100, 1000));
    SHOW(write(1, end - 8, 16));
    SHOW(write(1, end, 0));
    SHOW(writev(1, (struct iovec[]){{"lost", 4}, {end, 1}}, 2));
    SHOW(writev(1, (struct iovec[]){{"lost", -1}}, 1));
    SHOW(CALL(writev, 9, 0, 1));
    SHOW(CALL(readv, 1, 0, 2000));
    SHOW(lseek(0, 0, 9));
    SHOW(fcntl(1, F_SETFD, FD_CLOEXEC) + fcntl(1, F_GETFD) + fcntl(0, F_GETFD));
    SHOW(fcntl(1, F_GETFL));
    SHOW(fstatat(1, "", &status, 0));
    SHOW(fstatat(1, "", &status, AT_EMPTY_PATH) + (status.st_uid == getuid()));
    SHOW(fstatat(9, "", &status, AT_EMPTY_PATH));
}

static long now(void) {
    struct timespec time;
    return clock_gettime(CLOCK_MONOTONIC, &time), time.tv_sec * 1000000000 + time.tv_nsec;
}

static void clocks(void) {
    struct timespec time = {};
    struct rusage usage;
    int names[] = {0, 1, 2, 3, 4, 5, 6, 7, 10, 11, 12, -6, -1};
    for (int i = 0; i < sizeof names / sizeof *names; i++) {
        printf("%d: ", names[i]), SHOW(CALL(clock_gettime, names[i], &time));
        SHOW(CALL(clock_nanosleep, names[i], TIMER_ABSTIME, &(struct timespec){}, 0));
    }
    SHOW(nanosleep(&(struct timespec){0, 1000000000}, 0));
    SHOW(getrusage(2, &usage));
    SHOW(getrusage(-2, &usage));
}

static void futexes(void) {
    int word = 5;
    long start = now();
    SHOW(CALL(futex, &word, FUTEX_WAIT, 4, 0));
    SHOW(CALL(futex, &word, FUTEX_WAIT_PRIVATE, 5, &(struct timespec){0, 3000000}));
    SHOW(now() - start >= 3000000);
    SHOW(CALL(futex, &word, FUTEX_WAIT, 5, &(struct timespec){-1, 0}));
    SHOW(CALL(futex, &word, FUTEX_WAIT_BITSET, 5, &(struct timespec){}, 0, 1));
    SHOW(CALL(futex, &word, FUTEX_WAIT_BITSET, 5, &(struct timespec){}, 0, 0));
    SHOW(CALL(futex, &word, FUTEX_WAKE, 1));
    SHOW(CALL(futex, (char *)&word + 1, FUTEX_WAKE, 1));
    SHOW(CALL(futex, 8, FUTEX_WAKE, 1));
    SHOW(CALL(futex, 8, FUTEX_WAKE_PRIVATE, 1));
    SHOW(CALL(futex, &word, 99, 1));
}

static void identity(void) {
    long buffer[200];
    struct rlimit limit;
    SHOW(CALL(getrandom, buffer, 8, 64));
    SHOW(CALL(getrandom, buffer, 8, 6));
    SHOW(CALL(set_robust_list, buffer, 8));
    SHOW(CALL(sched_getaffinity, 0, 1028, buffer));
    SHOW(CALL(sched_getaffinity, 1 << 30, 1024, buffer));
    SHOW(prlimit(1 << 30, RLIMIT_STACK, 0, &limit));
    SHOW(getrlimit(RLIMIT_STACK, &limit) + setrlimit(RLIMIT_STACK, &limit));
    SHOW(setrlimit(RLIMIT_STACK, &(struct rlimit){2, 1}));
    SHOW(kill(1 << 30, 0));
}

int main(void) { streams(), clocks(), futexes(), identity(); }
