/* The real plugin. */
static int real_leaf(void) {
    return 5;
}

int plugin_run(void) {
    return real_leaf();
}
