/* Vectors and predicates as arguments and results, in callee-saved registers, and spilled to the stack. */
#include "lanes.h"

/* The last vector and the last predicate are passed in memory. */
NOINLINE svint32_t many(svint32x4_t a, svint32x4_t b, svint32_t c, svbool_t p, svbool_t q, svbool_t r, svbool_t s,
                        svbool_t t) {
    svint32_t sum = svmla_m(p, svget4(a, 0), svget4(a, 3), svget4(b, 1));
    return svsel(svnand_z(t, q, r), sveor_m(s, sum, svget4(b, 3)), c);
}

NOINLINE svint32x2_t recursive(int depth, svint32_t x, svbool_t active) {
    if (!depth) return svcreate2(x, svnot_z(active, x));
    svbool_t negative = svcmplt(active, x, 0);
    svint32_t scaled = svmul_x(svptrue_b32(), x, 77773);
    svint32x2_t deeper = recursive(depth - 1, scaled, svnot_z(svptrue_b32(), negative));
    return svcreate2(svadd_m(negative, svget2(deeper, 1), x), svsub_m(active, scaled, svget2(deeper, 0)));
}

/* It need keep no predicate, and only 64 bits of some vectors. */
NOINLINE void ordinary(void) {
    __asm__ volatile("pfalse p4.b; pfalse p15.b; movi v8.2d, #0; movi v23.2d, #0" : : : "p4", "p15", "v8", "v23");
    show("ordinary", next_random());
}

NOINLINE svint32_t across_a_call(svint32_t x, svbool_t active) {
    int32_t local[svcntw()];
    svst1(svptrue_b32(), local, svrev(x));
    ordinary();
    return svadd_m(active, x, local[1]);
}

int main(void) {
    fill();
    svbool_t all = svptrue_b32();
    svint32x4_t a = svld4(all, words), b = svld4(all, words + 40);
    svint32_t x = svld1(all, words + 100);
    svbool_t p = svcmpgt(all, x, 0), q = svcmpgt(all, svget4(a, 1), x), r = svrev_b32(q);
    SHOW(many(a, b, x, p, q, r, svrev_b32(p), all));
    svint32x2_t pair = recursive(5 + bytes[0] % 2, x, q);
    SHOW(across_a_call(svget2(pair, 0), p));
    SHOW(svget2(pair, 1));
    SHOW(svget4(b, 2));
    SHOW_TRUTHS(r);
    return 0;
}
