/* Predicated loops with tails, reductions, gathers and scatters; by hand, and as the compiler vectorises them. */
#include "lanes.h"

NOINLINE static void clipped_axpy(int64_t count, float scale, const float *x, float *y) {
    for (int64_t i = 0; i < count; i += svcntw()) {
        svbool_t active = svwhilelt_b32(i, count);
        svfloat32_t sum = svmla_x(active, svld1(active, y + i), svld1(active, x + i), scale);
        svst1(svcmpgt(active, sum, -100.0f), y + i, svsqrt_m(sum, svcmpge(active, sum, 0.0f), sum));
    }
}

NOINLINE static void reductions(int64_t count) {
    double ordered = 0;
    svfloat64_t partial = svdup_f64(0);
    svint64_t least = svdup_s64(INT64_MAX);
    uint64_t parity = 0, positive = 0;
    for (int64_t i = 0; i < count; i += svcntd()) {
        svbool_t active = svwhilelt_b64(i, count);
        svfloat64_t x = svld1(active, doubles + i);
        ordered = svadda(active, ordered, x);
        partial = svmla_m(active, partial, x, x);
        least = svmin_m(active, least, svld1sh_s64(active, halves + i));
        parity ^= sveorv(active, svld1(active, longs + i));
        positive += svcntp_b64(active, svcmpgt(active, x, 0.0));
    }
    show_double("ordered", ordered);
    show_double("pairwise", svaddv(svptrue_b64(), partial));
    show_double("largest", svmaxnmv(svptrue_b64(), partial));
    show("least", svminv(svptrue_b64(), least));
    show("parity", parity);
    show("positive", positive);
}

/* Of two lanes with one index, the later is stored. */
NOINLINE static void gather_and_scatter(int64_t count) {
    for (int64_t i = 0; i < count; i += svcntw()) {
        svbool_t active = svwhilelt_b32(i, count);
        svuint32_t index = svld1ub_u32(active, bytes + i);
        svint32_t gathered = svld1sh_gather_index_s32(active, halves, index);
        svst1_scatter_index(active, words, svlsr_x(active, index, 3), svsub_x(active, gathered, svindex_s32(i, 3)));
    }
    /* An inactive lane may hold any address. */
    svbool_t some = svptrue_pat_b64(SV_VL1);
    SHOW(svld1_gather_u64(some, svindex_u64((uint64_t)longs, 1ull << 40)));
}

NOINLINE static int64_t keep_odd(int64_t count, int32_t *values) {
    int64_t kept = 0;
    for (int64_t i = 0; i < count; i += svcntw()) {
        svbool_t active = svwhilelt_b32(i, count);
        svint32_t x = svld1(active, values + i);
        svbool_t odd = svcmpne(active, svand_x(active, x, 1), 0);
        int64_t found = svcntp_b32(active, odd);
        svst1(svwhilelt_b32((int64_t)0, found), values + kept, svcompact(odd, x));
        kept += found;
    }
    return kept;
}

NOINLINE static void swap_channels(int64_t pixels, uint8_t *data) {
    for (int64_t i = 0; i < pixels; i += svcntb()) {
        svbool_t active = svwhilelt_b8(i, pixels);
        svuint8x3_t colour = svld3(active, data + 3 * i);
        svst3(active, data + 3 * i, svcreate3(svget3(colour, 2), svqadd(svget3(colour, 1), 40), svget3(colour, 0)));
    }
}

NOINLINE static int64_t left_to_the_compiler(int count, float *restrict out, const double *restrict in) {
    int64_t total = 0;
    for (int i = 0; i < count; i++) out[i] = in[bytes[i]] > 0 ? in[i] / 3 : halves[i];
    for (int i = 0; i < count; i++) total += words[i] / (bytes[i] | 1);
    for (int i = 0; i < count; i++) halves[i] = (halves[i] * bytes[count - 1 - i]) >> 7;
    return total;
}

int main(void) {
    static const int counts[] = {0, 1, 17, N};
    static float others[N];
    for (unsigned i = 0; i < COUNT(counts); i++) {
        fill();
        show("total", left_to_the_compiler(counts[i], others, doubles));
        clipped_axpy(counts[i], 1.25f, others, floats);
        reductions(counts[i]);
        gather_and_scatter(counts[i]);
        show("kept", keep_odd(counts[i], words));
        swap_channels(counts[i] / 3, bytes);
        SHOW_ARRAY(bytes), SHOW_ARRAY(halves), SHOW_ARRAY(words), SHOW_ARRAY(floats);
    }
    return 0;
}
