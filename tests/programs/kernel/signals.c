/* Signals that a program sends to itself, at their edges and then at random. */
#include "show.h"

static char spare[1 << 16];
static sigset_t none, all;
static sigjmp_buf escape;

static long blocked(void) {
    sigset_t set;
    return sigprocmask(SIG_BLOCK, 0, &set), *(long *)&set;
}

static long pending(void) {
    sigset_t set;
    return sigpending(&set), *(long *)&set;
}

static void note(int signal, siginfo_t *info, void *context) {
    int ours = info->si_pid == getpid() && info->si_uid == getuid();
    long before = *(long *)&((ucontext_t *)context)->uc_sigmask;
    printf("[%d %d %d %d %d %lx %lx]", signal, info->si_signo, info->si_code, info->si_int, ours, blocked(), before);
}

static void aside(int signal, siginfo_t *info, void *context) {
    stack_t now;
    SHOW((char *)&now > spare && (char *)&now < spare + sizeof spare);
    SHOW(sigaltstack(0, &now) + now.ss_flags);
    SHOW(sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, 0));
    if (signal == SIGSEGV) siglongjmp(escape, 1);
}

static void mend(int signal, siginfo_t *info, void *context) {
    SHOW(info->si_code * PAGE + (long)info->si_addr % PAGE);
    mprotect((void *)((long)info->si_addr & -PAGE), PAGE, RW);
}

static int descend(volatile char *above) {
    volatile char frame[PAGE] = {*above};
    return descend(frame) + frame[1];
}

static void edges(void) {
    struct sigaction action = {.sa_sigaction = note, .sa_mask = all, .sa_flags = SA_SIGINFO | SA_RESETHAND | 0x400};
    sigaction(SIGUSR1, &action, 0), raise(SIGUSR1), sigaction(SIGUSR1, 0, &action);
    SHOW(action.sa_handler);
    SHOW(action.sa_flags & ~0x4000000);  // But for SA_RESTORER, which depends on the C library.
    SHOW(*(long *)&action.sa_mask);
    SHOW(CALL(rt_sigaction, SIGUSR1, 0, 0, 4));
    SHOW(CALL(rt_sigprocmask, SIG_BLOCK, &none, 0, 16));
    SHOW(CALL(rt_sigprocmask, 3, &none, 0, 8));
    SHOW(CALL(rt_sigpending, &none, 9));
    SHOW(kill(getpid(), 65));
    SHOW(kill(getpid(), 0));
    SHOW(CALL(tkill, 0, 0));
    SHOW(CALL(tgkill, -1, getpid(), 0));

    handle(SIGUSR1, note, 0), sigprocmask(SIG_SETMASK, &all, 0), raise(SIGUSR1);
    SHOW(sigsuspend(&none));
    SHOW(blocked());
    SHOW(sigtimedwait(&all, 0, &(struct timespec){0, 1000}));
    SHOW(sigtimedwait(&all, 0, &(struct timespec){0, -1}));
    sigprocmask(SIG_SETMASK, &none, 0);

    volatile char *pages = numbered(2, PRIVATE);
    handle(SIGSEGV, mend, 0), mprotect((void *)pages, PAGE, PROT_READ);
    SHOW((pages[24] = 8, pages[24] + pages[0]));
    mprotect((void *)pages + PAGE, PAGE, PROT_NONE);
    SHOW(*(volatile int *)(pages + PAGE - 2));

    SHOW(sigaltstack(&(stack_t){spare, 0, 1000}, 0));
    SHOW(sigaltstack(&(stack_t){spare, 4, sizeof spare}, 0));
    handle(SIGUSR1, aside, SA_ONSTACK), raise(SIGUSR1);
    sigaltstack(&(stack_t){spare, 1 << 31, sizeof spare}, 0), raise(SIGUSR1), raise(SIGUSR1);
    sigaltstack(&(stack_t){spare, 0, sizeof spare}, 0), raise(SIGUSR1);
    handle(SIGSEGV, aside, SA_ONSTACK);
    if (!sigsetjmp(escape, 1)) descend(spare);
}

static long next(long limit) {
    static unsigned long state = 1;
    state = state * 6364136223846793005 + 1442695040888963407;
    return (state >> 33) % limit;
}

static void at_random(void) {
    int signals[] = {SIGHUP, SIGFPE, SIGUSR1, SIGCHLD, SIGCONT, SIGTSTP, 40, 41};
    for (int i = 0; i < 8; i++) handle(signals[i], note, 0);
    for (int step = 0; step < 600; step++) {
        int number = signals[next(8)];
        sigset_t set = none;
        siginfo_t info = {};
        for (int i = 0; i < 8; i++)
            if (next(2)) sigaddset(&set, signals[i]);
        switch (next(10)) {
        case 0: case 1: raise(number); break;
        case 2: case 3: kill(getpid(), number); break;
        case 4: sigqueue(getpid(), number, (union sigval){step}); break;
        case 5: sigprocmask(SIG_BLOCK, &set, 0); break;
        case 6: sigprocmask(next(3), &set, 0); break;
        case 7: signal(number, number == SIGCHLD || number == SIGCONT ? SIG_DFL : SIG_IGN); break;
        case 8: sigaction(number, &(struct sigaction){.sa_sigaction = note, set, SA_SIGINFO | SA_NODEFER * next(2)}, 0); break;
        case 9: SHOW(sigtimedwait(&set, &info, &(struct timespec){})), SHOW(info.si_int);
        }
        printf("%lx\n", pending());
    }
}

int main(void) {
    sigfillset(&all), sigprocmask(SIG_SETMASK, &none, 0);
    edges(), at_random();
}
