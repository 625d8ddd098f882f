/* The linked plugin. */
static int linked_leaf(void) {
    return 8;
}

int plugin_run(void) {
    return linked_leaf();
}
