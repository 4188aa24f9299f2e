/* What an AArch64 handler finds in its context, and what comes of changing it. */
#include "show.h"

static void skip(int signal, siginfo_t *info, void *argument) {
    mcontext_t *context = &((ucontext_t *)argument)->uc_mcontext;
    struct fpsimd_context *vectors = (void *)context->__reserved;
    /* For SIGILL, QEMU has another code than Linux. */
    printf("%d %d %d: ", signal, signal == SIGILL ? 0 : info->si_code, info->si_addr == (void *)context->pc);
    printf("%llu %llx %x %x %x %x\n", context->regs[9], context->pstate >> 28, vectors->head.magic, vectors->head.size,
           vectors->fpcr, (int)vectors->vregs[31]);
    context->pc += 4, context->regs[9] += 1, context->pstate ^= 1 << 30, vectors->vregs[31] += 2, vectors->fpcr = 1 << 22;
    asm volatile("movi v30.2d, #0" : : : "v30");
}

#define TRY(instruction)                                                                                       \
    asm volatile("mov x9, #70; fmov d31, x9; fmov d30, x9; cmp x9, #70;" instruction ";mov %0, x9; mrs %1, nzcv;" \
                 "fmov %2, d31; fmov %3, d30; mrs %4, fpcr"                                                    \
                 : "=r"(a), "=r"(b), "=r"(c), "=r"(d), "=r"(e) : : "x9", "v30", "v31", "cc", "memory");        \
    printf("%ld %lx %ld %ld %lx\n", a, b, c, d, e)

int main(void) {
    long a, b, c, d, e;
    handle(SIGILL, skip, 0), handle(SIGTRAP, skip, 0), handle(SIGSEGV, skip, 0);
    for (int i = 0; i < 3; i++) {
        TRY("udf #0");
        TRY("brk #1");
        TRY("mrs x9, sctlr_el1");
        TRY("ldr x9, [x9]");
    }
    /* A fault whose signal is blocked ends the program. */
    sigset_t all;
    fflush(stdout), sigfillset(&all), sigprocmask(SIG_BLOCK, &all, 0);
    asm volatile("udf #0");
}
