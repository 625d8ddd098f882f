/* The decoy plugin. */
static int decoy_leaf(void) {
    return 6;
}

int plugin_run(void) {
    return decoy_leaf();
}
