/* Makes enough calls to need more room in the trace. */
static int library_leaf(int value) {
    return value % 10;
}

int library_run(void) {
    int last = 0;
    for (int i = 0; i < 100000; i++)
        last = library_leaf(i);
    return last;
}
