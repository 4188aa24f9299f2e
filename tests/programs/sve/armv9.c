/* SVE2, I8MM and BF16, and SVE's permutes and predicates. */
#include <arm_neon.h>

#include "lanes.h"

NOINLINE static void sve2(svbool_t some, svuint8_t b, svint16_t h, svint32_t s, svuint64_t d) {
    svuint8_t reversed = svrev(b);
    SHOW(svqrshrnt(svqrshrnb(s, 9), svmullt(h, h), 12));
    SHOW(svqdmlalb_lane(s, h, h, 5));
    SHOW(svadalp_m(some, s, h));
    SHOW(svrhadd_z(some, b, reversed));
    SHOW(svabalb(svreinterpret_u16(h), b, reversed));
    SHOW(svqrdcmlah(h, h, svrev(h), 90));
    SHOW(svcadd(s, svrev(s), 270));
    SHOW(svadclb(d, svrev(d), d));
    SHOW(svbsl(b, reversed, svdup_u8(0x3c)));
    SHOW(svxar(d, svrev(d), 23));
    SHOW(svpmullb_pair(b, reversed));
    SHOW(svmaxp_m(some, h, svrev(h)));
    SHOW(svtbl2(svcreate2(b, reversed), svlsr_x(some, b, 2)));
    SHOW(svhistcnt_z(some, svand_x(svptrue_b8(), s, 3), svindex_s32(0, 1)));
    SHOW(svhistseg(b, reversed));
    SHOW_TRUTHS(svmatch(some, svand_x(svptrue_b8(), b, 31), svindex_u8(1, 2)));
    SHOW_TRUTHS(svwhilegt_b16((int32_t)bytes[0] % 8, 0));
    SHOW_TRUTHS(svwhilewr(bytes, bytes + bytes[1] % 16));
}

NOINLINE static void permutes(svbool_t some, svuint8_t b, svint16_t h, svfloat32_t f) {
    SHOW(svsplice(svbrka_z(svptrue_b8(), some), b, svrev(b)));
    SHOW(svzip2(h, svuzp1(h, svrev(h))));
    SHOW(svext(b, svtrn1(b, svrev(b)), 5));
    SHOW(svunpkhi(h));
    SHOW(svinsr(f, svlastb(some, f)));
    SHOW(svdupq_lane(h, 1));
    SHOW(svcmla_m(some, f, f, svrev(f), 90));
    SHOW(svcvt_s32_z(some, svrinta_x(some, f)));
    SHOW(svcvtnt_f16_m(svcvt_f16_z(some, f), some, svrecpe(f)));
    SHOW_TRUTHS(svpnext_b16(some, svpfirst(some, svpfalse())));
    SHOW_TRUTHS(svunpklo(svrev_b8(some)));
}

NOINLINE static void matrices(svuint8_t b, svint32_t s, svfloat32_t f) {
    svint8_t c = svreinterpret_s8(s);
    svbfloat16_t brain = svcvtnt_bf16_m(svcvt_bf16_z(svptrue_b32(), f), svptrue_b32(), svrev(f));
    SHOW(svmmla(s, c, svrev(c)));
    SHOW(svusmmla(s, b, c));
    SHOW(svsudot_lane(svusdot(s, b, c), c, b, 2));
    SHOW(svbfdot(f, brain, svrev(brain)));
    SHOW(svbfmlalt_lane(f, brain, brain, 3));
    SHOW(svbfmmla(f, brain, svrev(brain)));
}

NOINLINE static void neon_matrices(void) {
    uint8x16_t b = vld1q_u8(bytes);
    int8x16_t c = vld1q_s8((int8_t *)halves);
    float32x4_t f = vld1q_f32(floats);
    bfloat16x8_t brain = vcvtq_high_bf16_f32(vcvtq_low_bf16_f32(f), vld1q_f32(floats + 4));
    vst1q_s32(words, vusdotq_s32(vusmmlaq_s32(vmmlaq_s32(vld1q_s32(words), c, c), b, c), b, c));
    vst1q_f32(floats, vbfmlalbq_f32(vbfdotq_f32(vbfmmlaq_f32(f, brain, brain), brain, brain), brain, brain));
    SHOW_ARRAY(words), SHOW_ARRAY(floats);
}

int main(void) {
    for (int round = 0; round < 2; round++) {
        fill();
        svbool_t all = svptrue_b8(), some = svcmplt(all, svld1(all, bytes + 7), 170);
        sve2(some, svld1(all, bytes), svld1(all, halves), svld1(all, words), svld1(all, longs));
        permutes(some, svld1(all, bytes), svld1(all, halves), svld1(all, floats));
        matrices(svld1(all, bytes), svld1(all, words), svld1(all, floats));
        neon_matrices();
    }
    return 0;
}
