/* Which word holds it, the secret and the rotation are glibc's own business, and have changed. So
 * they are worked out from buffers of our own, and must fit all of those. */
#include "entry/wrappers/jump_buffer.h"

#include "entry/wrappers/original.h"

WRAPS(_setjmp);

enum {
    WORD_BITS = 8 * sizeof(uintptr_t),
    WORDS = sizeof(__jmp_buf) / sizeof(uintptr_t),
    TRIALS = 4
};

typedef struct {
    unsigned word, rotation;
    uintptr_t secret;
} Scrambling;

typedef struct {
    uintptr_t sp;
    __jmp_buf saved;
} Trial;

static Scrambling scrambling;
static volatile enum { UNTRIED, UNDERSTOOD, NOT_UNDERSTOOD } state;

static uintptr_t unscramble(Scrambling how, const void *saved) {
    uintptr_t word = ((const uintptr_t *)saved)[how.word];
    return (word >> how.rotation | word << (-how.rotation % WORD_BITS)) ^ how.secret;
}

/* A tail call, like the wrappers', so that what is saved is the caller's stack pointer. */
static OPAQUE int save(jmp_buf buffer, uintptr_t *sp) {
    int (*original)(jmp_buf) = (int (*)(jmp_buf))ORIGINAL(_setjmp);
    __asm__("" : "+r"(original));
    *sp = CALLER_STACK_POINTER();
    return original(buffer);
}

/* Only the stack pointer differs between the trials: an alloca leaves the frame pointer alone. */
static void run_trials(Trial trials[TRIALS]) {
    jmp_buf buffer;
    for (int i = 0; i < TRIALS; i++) {
        size_t size = 16 + 32 * (size_t)i;
        __asm__("" : "+r"(size));
        void *gap = __builtin_alloca(size);
        __asm__ volatile("" : : "r"(gap));
        save(buffer, &trials[i].sp);
        __builtin_memcpy(trials[i].saved, buffer->__jmpbuf, sizeof trials[i].saved);
    }
}

static bool explains(Scrambling how, const Trial trials[TRIALS]) {
    for (int i = 0; i < TRIALS; i++)
        if (unscramble(how, trials[i].saved) != trials[i].sp ||
            (i > 0 && trials[i].sp == trials[i - 1].sp))
            return false;
    return true;
}

/* A register may hold a copy of the stack pointer in the trials, but only the real one is
 * scrambled. */
__attribute__((constructor)) static void learn(void) {
    state = NOT_UNDERSTOOD;
    if (!ORIGINAL(_setjmp)) /* the shim comes after libc, so its wrappers are never called */
        return;
    Trial trials[TRIALS];
    run_trials(trials);
    for (unsigned i = 0; i < WORDS * WORD_BITS; i++) {
        Scrambling how = {.word = i / WORD_BITS, .rotation = i % WORD_BITS};
        how.secret = unscramble(how, trials[0].saved) ^ trials[0].sp;
        if ((how.rotation || how.secret >> WORD_BITS / 2) && explains(how, trials)) {
            scrambling = how;
            state = UNDERSTOOD;
            return;
        }
    }
}

uintptr_t jump_buffer_sp(const struct __jmp_buf_tag *buffer) {
    if (state == UNTRIED)
        learn();
    return state == UNDERSTOOD ? unscramble(scrambling, buffer->__jmpbuf) : 0;
}
