/* Integer SIMD: colour to grey, a saturating sharpen and sums of absolute differences. */
#define ROUNDS 750
#include "bench.h"

#include <arm_neon.h>

enum { PIXELS = 16384, PASSES = 16 };
static uint64_t colour[3 * PIXELS / 8];
static uint8_t grey[PIXELS + 16], sharp[PIXELS];

static void to_grey(uint8_t red_weight) {
    for (int at = 0; at < PIXELS; at += 8) {
        uint8x8x3_t rgb = vld3_u8((uint8_t *)colour + 3 * at);
        uint16x8_t sum = vmull_u8(rgb.val[0], vdup_n_u8(red_weight));
        sum = vmlal_u8(sum, rgb.val[1], vdup_n_u8(150));
        sum = vmlal_u8(sum, rgb.val[2], vdup_n_u8(29));
        vst1_u8(grey + at, vqrshrn_n_u16(sum, 8));
    }
}

static uint32_t sharpen(void) {
    uint32x4_t change = vdupq_n_u32(0);
    for (int at = 0; at < PIXELS; at += 16) {
        uint8x16_t left = vld1q_u8(grey + at), next = vld1q_u8(grey + at + 16), middle = vextq_u8(left, next, 1);
        uint8x16_t blurred = vrhaddq_u8(left, vextq_u8(left, next, 2));
        uint8x16_t result = vqaddq_u8(middle, vqsubq_u8(middle, blurred));
        vst1q_u8(sharp + at, result);
        change = vpadalq_u16(change, vpaddlq_u8(vabdq_u8(result, left)));
    }
    return vaddvq_u32(change);
}

static uint64_t one_round(void) {
    uint64_t sum = 0;
    for (int i = 0; i < 3 * PIXELS / 8; i++)
        colour[i] = next_random();
    for (int pass = 0; pass < PASSES; pass++) {
        to_grey(62 + pass);
        sum = mix(sum, sharpen());
    }
    return mix_bytes(sum, sharp, sizeof sharp);
}
