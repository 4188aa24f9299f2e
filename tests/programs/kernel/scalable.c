/* SVE and Linux: the vector length, faults at a page's end, and the registers in handlers and threads. */
#include "show.h"

#include <arm_sve.h>
#include <pthread.h>
#include <sys/auxv.h>
#include <sys/prctl.h>

static size_t first_faulting_strlen(const char *text) {
    for (size_t length = 0;;) {
        svsetffr();
        svuint8_t letters = svldff1(svptrue_b8(), (const uint8_t *)text + length);
        svbool_t loaded = svrdffr(), ends = svcmpeq(loaded, letters, 0);
        length += svcntp_b8(loaded, svbrkb_z(loaded, ends));
        if (svptest_any(loaded, ends)) return length;
    }
}

static void at_the_end_of_a_page(void) {
    char *end = numbered(1, PRIVATE) + PAGE;
    memset(end - PAGE, 'a', PAGE - 1);
    for (long size = 1; size < 600; size = 3 * size + 1) {
        svbool_t inside = svwhilelt_b8(0l, size);
        long sum = svaddv(inside, svld1(inside, (uint8_t *)end - size));
        printf("%zu %zu %ld\n", first_faulting_strlen(end - size), strlen(end - size), sum);
    }
    svsetffr();
    volatile long loaded = svaddv(svpfalse(), svldnf1(svptrue_b8(), (uint8_t *)end));
    SHOW(loaded + svcntp_b8(svptrue_b8(), svrdffr()));
}

static struct sve_context *sve_record(mcontext_t *context) {
    struct _aarch64_ctx *head = (void *)context->__reserved;
    while (head->magic != SVE_MAGIC)
        head = head->magic == EXTRA_MAGIC ? (void *)((struct extra_context *)head)->datap : (char *)head + head->size;
    return (void *)head;
}

static void change_the_record(int signal, siginfo_t *info, void *argument) {
    mcontext_t *context = &((ucontext_t *)argument)->uc_mcontext;
    struct sve_context *sve = sve_record(context);
    unsigned quads = sve_vq_from_vl(sve->vl);
    uint8_t *record = (void *)sve, *z = record + SVE_SIG_ZREG_OFFSET(quads, 9);
    printf("%d %d: %d %d %x %x\n", sve->vl, sve->head.size >= SVE_SIG_CONTEXT_SIZE(quads), z[1], z[sve->vl - 1],
           record[SVE_SIG_PREG_OFFSET(quads, 5)], record[SVE_SIG_FFR_OFFSET(quads)]);
    if (quads > 1) z[sve->vl - 1] += 100;
    record[SVE_SIG_PREG_OFFSET(quads, 5) + 1] = 0x81;
    context->pc += 4;
    asm volatile("mov z9.b, #1; mov z31.b, #2; ptrue p5.b; setffr" : : : "z9", "z31", "p5");
}

static void across_a_signal(void) {
    long low, high, truths, unfaulted;
    handle(SIGTRAP, change_the_record, 0);
    asm volatile("index z9.b, #3, #1; index z31.h, #0, #7; ptrue p5.h, vl3; ptrue p0.b, vl7; wrffr p0.b; brk #1;"
                 "ptrue p0.b; uaddv d0, p0, z9.b; fmov %0, d0; uaddv d0, p0, z31.h; fmov %1, d0;"
                 "cntp %2, p0, p5.b; rdffr p1.b; cntp %3, p0, p1.b"
                 : "=r"(low), "=r"(high), "=r"(truths), "=r"(unfaulted)
                 : : "z0", "z9", "z31", "p0", "p1", "p5", "memory");
    printf("%ld %ld %ld %ld\n", low, high, truths, unfaulted);
}

/* Long enough to lose the processor on the way. */
static void *count(void *step) {
    svbool_t some = svwhilelt_b32(0l, (long)step);
    svuint32_t totals = svindex_u32(0, 1);
    for (int i = 0; i < 100000; i++) totals = svmad_m(some, totals, svdup_u32(3), (uint32_t)(long)step);
    return (void *)svaddv(svptrue_b32(), totals);
}

int main(void) {
    unsigned long features;
    asm("mrs %0, id_aa64zfr0_el1" : "=r"(features));
    SHOW((getauxval(AT_HWCAP) & HWCAP_SVE) && (getauxval(AT_HWCAP2) & HWCAP2_SVE2) && (features & 15));
    SHOW(svcntb());
    SHOW(prctl(PR_SVE_GET_VL));
    SHOW(prctl(PR_SVE_SET_VL, svcntb()));
    SHOW(prctl(PR_SVE_SET_VL, 17));
    at_the_end_of_a_page();
    across_a_signal();
    pthread_t other;
    void *theirs;
    pthread_create(&other, 0, count, (void *)3);
    SHOW(count((void *)7));
    pthread_join(other, &theirs);
    SHOW(theirs);
}
