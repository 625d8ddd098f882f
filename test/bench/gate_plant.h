/* PLANT() at the start of a function makes it slower by an amount that is chosen when linking. */
extern volatile long planted_rounds;
static unsigned planted_calls;

/* In few long bursts, which the processor cannot hide behind the work around them. */
#define PLANT()                                                                                    \
    if (__builtin_expect(++planted_calls % PLANT_EVERY == 0, 0))                                   \
        for (unsigned long left = planted_rounds, x = 1; left > 0; left--) {                       \
            x *= x;                                                                                \
            __asm__ volatile("" : "+r"(x));                                                        \
        }
