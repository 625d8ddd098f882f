/* The brief plugin. */
static int brief_leaf(void) {
    return 4;
}

int plugin_run(void) {
    return brief_leaf();
}
