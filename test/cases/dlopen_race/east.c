/* The east plugin. */
static int east_leaf(void) {
    return 1;
}

int plugin_run(void) {
    return east_leaf();
}
