/* The new plugin. */
static int new_leaf(void) {
    return 10;
}

int plugin_run(void) {
    return new_leaf();
}
