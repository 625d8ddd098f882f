/* The part of sampled_work.c that has to come from another file. */
#define FOR_A_WHILE(statement)                                                                     \
    for (clock_t end = clock() + CLOCKS_PER_SEC / 10; clock() < end;)                              \
    statement

#define SPIN()                                                                                     \
    for (volatile int i = 0; i < 100000; i++)                                                      \
    continue

__attribute__((always_inline, no_instrument_function)) static inline void inlined(void) {
    SPIN(); /* in header */
}
