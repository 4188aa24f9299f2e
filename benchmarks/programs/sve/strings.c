/* SVE2 on text: the lengths of lines by first-faulting loads, a change of case, and a count of punctuation. */
#define ROUNDS 100
#include "../bench.h"

#include <arm_sve.h>

enum { SIZE = 1 << 15, PASSES = 40 };
static uint8_t text[SIZE + 1], raised[SIZE];

static int64_t length_of(const uint8_t *line) {
    for (int64_t length = 0;;) {
        svsetffr();
        svuint8_t letters = svldff1(svptrue_b8(), line + length);
        svbool_t loaded = svrdffr(), ends = svcmpeq(loaded, letters, 0);
        length += svcntp_b8(loaded, svbrkb_z(loaded, ends));
        if (svptest_any(loaded, ends))
            return length;
    }
}

/* Copies in upper case, and counts the marks. */
static uint64_t raise_case(uint8_t *to, const uint8_t *from, int64_t length) {
    svuint8_t marks = svld1rq(svptrue_b8(), (const uint8_t *)".,;:!?'\"()[]{}<>");
    uint64_t count = 0;
    for (int64_t at = 0; at < length; at += svcntb()) {
        svbool_t inside = svwhilelt_b8(at, length);
        svuint8_t letters = svld1(inside, from + at);
        count += svcntp_b8(inside, svmatch(inside, letters, marks));
        svbool_t lower = svcmplt(inside, svsub_x(inside, letters, 'a'), 26);
        svst1(inside, to + at, svsub_m(lower, letters, 32));
    }
    return count;
}

static uint64_t one_round(void) {
    uint64_t sum = 0;
    for (int at = 0; at < SIZE; at++) {
        uint64_t bits = next_random();
        text[at] = bits % 128 ? ' ' + (bits >> 8) % 95 : 0;
    }
    for (int pass = 0; pass < PASSES; pass++)
        for (int64_t at = pass; at < SIZE;) {
            int64_t length = length_of(text + at);
            sum = mix(sum, raise_case(raised + at, text + at, length));
            at += length + 1;
        }
    return mix_bytes(sum, raised, sizeof raised);
}
