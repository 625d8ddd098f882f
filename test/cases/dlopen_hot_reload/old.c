/* The old plugin. */
static int old_leaf(void) {
    return 1;
}

int plugin_run(void) {
    return old_leaf();
}
