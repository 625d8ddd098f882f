/* For service.c. */
__attribute__((noinline)) static void plugin_inner(void (*request)(void)) {
    request();
}

void plugin_run(void (*request)(void)) {
    plugin_inner(request);
}
