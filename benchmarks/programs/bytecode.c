/* Indirect jumps: a threaded stack machine that counts Collatz steps. */
#define ROUNDS 1500
#include "bench.h"

enum { PUSH, LOAD, STORE, ADD, SUB, MUL, AND, SHR, JUMP, JUMP_IF_ZERO, HALT };
enum { VALUE, STEPS };
enum { TOP = 0, EVEN = 33, DONE = 42 };

static const uint8_t collatz[] = {
    [TOP] = LOAD, VALUE, PUSH, 1, SUB, JUMP_IF_ZERO, DONE,
    LOAD, STEPS, PUSH, 1, ADD, STORE, STEPS,
    LOAD, VALUE, PUSH, 1, AND, JUMP_IF_ZERO, EVEN,
    LOAD, VALUE, PUSH, 3, MUL, PUSH, 1, ADD, STORE, VALUE, JUMP, TOP,
    [EVEN] = LOAD, VALUE, PUSH, 1, SHR, STORE, VALUE, JUMP, TOP,
    [DONE] = LOAD, STEPS, HALT,
};

__attribute__((noipa)) static uint64_t interpret(const uint8_t *code, uint64_t value) {
    static const void *const handlers[] = {
        &&push, &&load, &&store, &&add, &&sub, &&mul, &&and, &&shr, &&jump, &&jump_if_zero, &&halt,
    };
    uint64_t variables[] = {value, 0}, stack[8] = {0}, *top = stack;
    const uint8_t *pc = code;
#define NEXT goto *handlers[*pc++]
    NEXT;
push:         *++top = *pc++;                    NEXT;
load:         *++top = variables[*pc++];         NEXT;
store:        variables[*pc++] = *top--;         NEXT;
add:          top--, top[0] += top[1];           NEXT;
sub:          top--, top[0] -= top[1];           NEXT;
mul:          top--, top[0] *= top[1];           NEXT;
and:          top--, top[0] &= top[1];           NEXT;
shr:          top--, top[0] >>= top[1];          NEXT;
jump:         pc = code + *pc;                   NEXT;
jump_if_zero: pc = *top-- ? pc + 1 : code + *pc; NEXT;
halt:         return *top;
}

static uint64_t one_round(void) {
    uint64_t sum = 0;
    for (int i = 0; i < 50; i++)
        sum = mix(sum, interpret(collatz, next_random() % 1000000 + 1));
    return sum;
}
