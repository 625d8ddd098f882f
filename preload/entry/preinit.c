/* A program's preinit functions run before any constructor, libc's included. To patch in time, the
 * shim puts a function of its own in their place while the loader relocates it. */
#include <link.h>
#include <sys/auxv.h>

#include "base/own_code.h"
#include "base/section.h"
#include "base/settings.h"
#include "entry/load.h"

typedef void Initialiser(int argc, char **argv, char **environment);

/* A sanitizer's preinit function must come before any call of dlopen(). */
__attribute__((weak)) void __sanitizer_set_report_path(const char *path);

static Initialiser *const *originals;
static size_t original_count;

static ElfW(Dyn) * find_entry(ElfW(Dyn) * entry, ElfW(Sxword) tag) {
    while (entry && entry->d_tag != DT_NULL && entry->d_tag != tag)
        entry++;
    return entry && entry->d_tag == tag ? entry : NULL;
}

/* dlopen() would do it, but with arguments that only this gives it. Twice does no harm. */
static void start_libc(int argc, char **argv, char **environment) {
    struct dl_find_object libc;
    if (environ || _dl_find_object((void *)getauxval, &libc) != 0)
        return;
    const struct link_map *map = libc.dlfo_link_map;
    const ElfW(Dyn) *array = find_entry(map->l_ld, DT_INIT_ARRAY);
    const ElfW(Dyn) *size = find_entry(map->l_ld, DT_INIT_ARRAYSZ);
    for (size_t i = 0; array && size && i < size->d_un.d_val / sizeof(Initialiser *); i++)
        ((Initialiser **)(map->l_addr + array->d_un.d_ptr))[i](argc, argv, environment);
}

CALLS_FOR_THE_PROGRAM static void run_first(int argc, char **argv, char **environment) {
    start_libc(argc, argv, environment);
    load_early_to_patch();
    for (size_t i = 0; i < original_count; i++)
        originals[i](argc, argv, environment);
}

/* The executable's dynamic section, if it can be written; it is relocated last. */
static ElfW(Dyn) * find_dynamic_section(uintptr_t *bias) {
    const ElfW(Phdr) *first = (const void *)getauxval(AT_PHDR), *dynamic = NULL;
    for (const ElfW(Phdr) *header = first; header < first + getauxval(AT_PHNUM); header++) {
        if (header->p_type == PT_PHDR)
            *bias = (uintptr_t)first - header->p_vaddr;
        if (header->p_type == PT_DYNAMIC && (header->p_flags & PF_W))
            dynamic = header;
    }
    return dynamic ? (ElfW(Dyn) *)(*bias + dynamic->p_vaddr) : NULL;
}

static void go_first(void) {
    static Initialiser *const own[] = {run_first};
    uintptr_t bias = 0;
    ElfW(Dyn) *dynamic =
        environ || __sanitizer_set_report_path ? NULL : find_dynamic_section(&bias);
    ElfW(Dyn) *array = find_entry(dynamic, DT_PREINIT_ARRAY);
    ElfW(Dyn) *size = find_entry(dynamic, DT_PREINIT_ARRAYSZ);
    if (!array || !size)
        return;
    section_begin();
    if (settings_may_need_patcher()) {
        originals = (Initialiser *const *)(bias + array->d_un.d_ptr);
        original_count = size->d_un.d_val / sizeof *originals;
        array->d_un.d_ptr = (uintptr_t)own - bias;
        size->d_un.d_val = sizeof own;
    }
    section_end();
}

/* The resolver of an indirect function is the only code of ours that runs so early. */
__attribute__((used)) static void (*resolve(void))(void) {
    go_first();
    return go_first;
}

__attribute__((ifunc("resolve"), visibility("hidden"))) void preinit_never_called(void);
__attribute__((used,
               retain)) static void (*const volatile needs_resolving)(void) = preinit_never_called;
