/* The west plugin. */
static int west_leaf(void) {
    return 10;
}

int plugin_run(void) {
    return west_leaf();
}
