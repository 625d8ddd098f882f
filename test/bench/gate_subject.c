/* A program of six stages. -DSLOW=<stage> -DPERCENT=<n> gives one stage n% more work inside the
 * same calls; -DSLOW=-1 slows every stage; -DEXTRA_CALLS=<n> makes n% more calls of stage 0.
 *
 * No stage reads what another wrote. Otherwise more work in one would change the addresses that
 * another visits, and with them its true cost. */
#include <stdint.h>
#include <stdio.h>

#ifndef SLOW
#define SLOW 99
#define PERCENT 0
#endif
#ifndef EXTRA_CALLS
#define EXTRA_CALLS 0
#endif

#define STAGE __attribute__((noinline))
#define WORK(stage, base)                                                                          \
    (scale * (base) * (SLOW == (stage) || SLOW < 0 ? 100 + PERCENT : 100) / 100)

enum { ROUNDS = 2000, TABLE_SIZE = 1 << 14 };
static volatile int scale = 1; /* keeps the loops the same shape in every build */
static uint32_t table[TABLE_SIZE], states[6];
static volatile uint32_t scratch[TABLE_SIZE];

STAGE static void generate(void) {
    uint32_t state = states[0];
    for (int i = WORK(0, 4000); i > 0; i--) {
        state = state * 1664525 + 1013904223;
        scratch[(state >> 16) % TABLE_SIZE] = state;
    }
    states[0] = state;
}

STAGE static void checksum(void) {
    for (int i = WORK(1, 9000); i > 0; i--)
        states[1] = (states[1] ^ table[i]) * 16777619;
}

STAGE static void chase(void) {
    for (int i = WORK(2, 2500); i > 0; i--)
        states[2] = table[states[2]];
}

STAGE static void divide(void) {
    for (int i = WORK(3, 2000); i > 0; i--)
        states[3] = (states[3] + 0x9e3779b9) / (i % 7 + 2) + i;
}

STAGE static void smooth(void) {
    double level = states[4];
    for (int i = WORK(4, 4000); i > 0; i--)
        level = level * 0.5 + (table[i] >> 2);
    states[4] = (uint32_t)level;
}

STAGE static void format(void) {
    char text[32];
    for (int i = WORK(5, 100); i > 0; i--)
        states[5] += snprintf(text, sizeof text, "%u-%u", table[i] * 40503, table[i]);
}

int main(void) {
    for (uint32_t i = 0; i < TABLE_SIZE; i++)
        table[i] = (i * 1664525 + 1013904223) % TABLE_SIZE; /* one cycle through every entry */
    for (int round = 0; round < ROUNDS; round++) {
        generate();
        if (round % 100 < EXTRA_CALLS)
            generate();
        checksum();
        chase();
        divide();
        smooth();
        format();
    }
    printf("%u\n", states[0] ^ states[1] ^ states[2] ^ states[3] ^ states[4] ^ states[5]);
    return 0;
}
