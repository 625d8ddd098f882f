#include "symbols/debuginfod.h"

#include <elfutils/libdwfl.h>
#include <stdlib.h>

bool debuginfod_is_set(void) {
    const char *urls = g_getenv("DEBUGINFOD_URLS");
    return urls && urls[strspn(urls, " ")];
}

static GByteArray *bytes_of(const char *hexadecimal) {
    GByteArray *bytes = g_byte_array_new();
    for (const char *at = hexadecimal; g_ascii_isxdigit(at[0]) && g_ascii_isxdigit(at[1]); at += 2)
        g_byte_array_append(
            bytes, &(guint8){g_ascii_xdigit_value(at[0]) * 16 + g_ascii_xdigit_value(at[1])}, 1);
    return bytes;
}

/* libdw asks the servers for a module that it cannot find. It is given nowhere else to look. */
Binary *debuginfod_fetch(Fetch what, const char *build_id) {
    static char *no_folders = "";
    static const Dwfl_Callbacks callbacks = {.find_elf = dwfl_build_id_find_elf,
                                             .find_debuginfo = dwfl_standard_find_debuginfo,
                                             .debuginfo_path = &no_folders};
    g_autoptr(GByteArray) id = bytes_of(build_id);
    Dwfl *session = debuginfod_is_set() && id->len > 0 ? dwfl_begin(&callbacks) : NULL;
    if (!session)
        return NULL;
    Dwfl_Module *module = dwfl_report_module(session, build_id, 0, 1);
    g_autofree char *path = NULL;
    void *unused = NULL;
    Elf *elf = NULL;
    int fd = -1;
    if (module && dwfl_module_report_build_id(module, id->data, id->len, 0) == 0)
        fd = what == FETCH_BINARY
                 ? dwfl_build_id_find_elf(module, &unused, build_id, 0, &path, &elf)
                 : dwfl_standard_find_debuginfo(module, &unused, build_id, 0, NULL, NULL, 0, &path);
    elf_end(elf);
    dwfl_end(session);
    g_autofree char *label = g_strdup_printf("the file that debuginfod gave for %.8s", build_id);
    g_autoptr(Binary) binary = fd < 0 ? NULL : binary_adopt(fd, path ? path : label, NULL);
    return binary && g_str_equal(binary->build_id, build_id) ? g_steal_pointer(&binary) : NULL;
}
