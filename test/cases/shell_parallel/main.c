/* Makes enough calls to write several chunks while its siblings do the same. */
static volatile int total;

static void step(void) {
    total++;
}

int main(void) {
    for (int i = 0; i < 50000; i++)
        step();
    return 0;
}
