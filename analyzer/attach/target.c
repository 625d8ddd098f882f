#include "attach/target.h"

#include <elf.h>
#include <fcntl.h>
#include <inttypes.h>
#include <link.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* ---- /proc ---- */

char *target_status(pid_t tid, const char *field) {
    g_autofree char *path = g_strdup_printf("/proc/%d/status", tid);
    g_autofree char *label = g_strdup_printf("\n%s:", field);
    g_autofree char *status = NULL;
    const char *line =
        g_file_get_contents(path, &status, NULL, NULL) ? strstr(status, label) : NULL;
    const char *value = line ? line + strlen(label) : "";
    return g_strstrip(g_strndup(value, strcspn(value, "\n")));
}

static bool is_alive(pid_t tid) {
    g_autofree char *state = target_status(tid, "State");
    return *state && !strchr("ZX", *state);
}

GArray *target_threads(pid_t pid) {
    GArray *threads = g_array_new(FALSE, FALSE, sizeof(pid_t));
    g_autofree char *path = g_strdup_printf("/proc/%d/task", pid);
    g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
    for (const char *name; folder && (name = g_dir_read_name(folder));) {
        pid_t tid = (pid_t)g_ascii_strtoll(name, NULL, 10);
        if (tid != pid || is_alive(tid)) /* only the first stays when it has ended */
            g_array_append_val(threads, tid);
    }
    return threads;
}

char *target_path(pid_t pid, const char *name) {
    g_autoptr(GArray) threads = is_alive(pid) ? NULL : target_threads(pid);
    return g_strdup_printf("/proc/%d/%s",
                           threads && threads->len ? g_array_index(threads, pid_t, 0) : pid, name);
}

/* ---- Memory ---- */

static void clear_mapping(void *mapping) {
    g_free(((Mapping *)mapping)->path);
}

bool target_open(Target *target, pid_t pid) {
    g_autofree char *path = target_path(pid, "mem");
    *target = (Target){.pid = pid,
                       .mappings = g_array_new(FALSE, FALSE, sizeof(Mapping)),
                       .modules = g_array_new(FALSE, FALSE, sizeof(LoadedModule))};
    g_array_set_clear_func(target->mappings, clear_mapping);
    target->memory = open(path, O_RDWR | O_CLOEXEC);
    return target->memory >= 0;
}

bool target_read(const Target *target, uint64_t address, void *data, size_t size) {
    return pread(target->memory, data, size, (off_t)address) == (ssize_t)size;
}

bool target_write(const Target *target, uint64_t address, const void *data, size_t size) {
    return pwrite(target->memory, data, size, (off_t)address) == (ssize_t)size;
}

static int compare_with_mapping(const void *address, const void *element) {
    const Mapping *mapping = element;
    uint64_t at = *(const uint64_t *)address;
    return at < mapping->begin ? -1 : at >= mapping->end;
}

const Mapping *target_mapping_at(const Target *target, uint64_t address) {
    const GArray *all = target->mappings;
    return all->len ? bsearch(&address, all->data, all->len, sizeof(Mapping), compare_with_mapping)
                    : NULL;
}

static void read_mappings(Target *target) {
    g_autofree char *path = target_path(target->pid, "maps");
    g_autofree char *text = NULL;
    g_auto(GStrv) lines =
        g_strsplit(g_file_get_contents(path, &text, NULL, NULL) ? text : "", "\n", -1);
    g_array_set_size(target->mappings, 0);
    for (char **line = lines; *line && **line; line++) {
        char *at = *line;
        Mapping mapping = {.begin = g_ascii_strtoull(at, &at, 16)};
        mapping.end = g_ascii_strtoull(at + 1, &at, 16);
        mapping.is_code = at[strlen(" rw")] == 'x';
        mapping.starts_file = g_ascii_strtoull(at + strlen(" rwxp"), &at, 16) == 0;
        for (int field = 0; field < 2; field++) /* the device and the inode */
            at += 1 + strcspn(at + 1, " ");
        mapping.path = g_strdup(g_strchug(at));
        g_array_append_val(target->mappings, mapping);
    }
}

/* ---- Symbols ---- */

static uint64_t read_word(const Target *target, uint64_t address, size_t size) {
    uint64_t value = 0;
    return target_read(target, address, &value, size) ? value : 0;
}

/* The loader adds the bias to these in place, where it can write there. */
static uint64_t dynamic_address(const Target *target, const LoadedModule *module, int64_t tag) {
    Elf64_Dyn entry;
    for (uint64_t at = module->dynamic;
         target_read(target, at, &entry, sizeof entry) && entry.d_tag != DT_NULL;
         at += sizeof entry)
        if (entry.d_tag == tag)
            return entry.d_un.d_ptr + (entry.d_un.d_ptr < module->bias ? module->bias : 0);
    return 0;
}

static uint64_t module_symbol(const Target *target, const LoadedModule *module, const char *name) {
    struct {
        uint32_t bucket_count, first_hashed, filter_words, shift;
    } head;
    uint64_t table = dynamic_address(target, module, DT_GNU_HASH);
    if (!table || !target_read(target, table, &head, sizeof head) || !head.bucket_count)
        return 0;
    uint32_t hash = 5381;
    for (const char *letter = name; *letter; letter++)
        hash = hash * 33 + (uint8_t)*letter;
    uint64_t buckets = table + sizeof head + head.filter_words * sizeof(uint64_t);
    uint64_t chains = buckets + head.bucket_count * sizeof hash;
    uint64_t symbols = dynamic_address(target, module, DT_SYMTAB);
    uint64_t names = dynamic_address(target, module, DT_STRTAB);
    g_autofree char *found = g_strdup(name);
    uint64_t index =
        read_word(target, buckets + hash % head.bucket_count * sizeof hash, sizeof hash);
    for (uint32_t link = 0; index && !(link & 1); index++) {
        Elf64_Sym symbol;
        if (!target_read(target, chains + (index - head.first_hashed) * sizeof link, &link,
                         sizeof link) ||
            !target_read(target, symbols + index * sizeof symbol, &symbol, sizeof symbol))
            break;
        if ((link | 1) == (hash | 1) && symbol.st_shndx != SHN_UNDEF &&
            target_read(target, names + symbol.st_name, found, strlen(name) + 1) &&
            memcmp(found, name, strlen(name) + 1) == 0)
            return module->bias + symbol.st_value;
    }
    return 0;
}

uint64_t target_symbol(const Target *target, const char *name, bool in_libc) {
    for (guint i = 0; i < target->modules->len; i++) {
        const LoadedModule *module = &g_array_index(target->modules, LoadedModule, i);
        uint64_t address = module_symbol(target, module, name);
        if (address && (!in_libc || module_symbol(target, module, "__libc_early_init")))
            return address;
    }
    return 0;
}

/* ---- Modules ---- */

/* The address of glibc's _r_debug, if this is the start of its loader. */
static uint64_t find_debug_in(const Target *target, const Mapping *mapping) {
    Elf64_Ehdr file;
    if (!target_read(target, mapping->begin, &file, sizeof file) ||
        memcmp(file.e_ident, ELFMAG, SELFMAG) != 0 || file.e_ident[EI_CLASS] != ELFCLASS64)
        return 0;
    for (size_t i = 0; i < file.e_phnum; i++) {
        Elf64_Phdr header;
        if (!target_read(target, mapping->begin + file.e_phoff + i * sizeof header, &header,
                         sizeof header) ||
            header.p_type != PT_DYNAMIC)
            continue;
        LoadedModule module = {.bias = mapping->begin, .dynamic = mapping->begin + header.p_vaddr};
        if (module_symbol(target, &module, "_rtld_global"))
            return module_symbol(target, &module, "_r_debug");
    }
    return 0;
}

static const Mapping *find_header(const Target *target, uint64_t address) {
    const Mapping *first = (const Mapping *)target->mappings->data;
    const Mapping *own = target_mapping_at(target, address);
    for (const Mapping *mapping = own; mapping && mapping >= first; mapping--)
        if (mapping->starts_file && strcmp(mapping->path, own->path) == 0)
            return mapping;
    return NULL;
}

static void read_modules(Target *target, uint64_t debug) {
    enum { MOST_MODULES = 65536 }; /* the list may be changing */
    struct link_map map;
    uint64_t at = read_word(target, debug + offsetof(struct r_debug, r_map), sizeof at);
    for (int i = 0; at && i < MOST_MODULES && target_read(target, at, &map, sizeof map); i++) {
        LoadedModule module = {map.l_addr, (uint64_t)map.l_ld,
                               find_header(target, (uint64_t)map.l_ld)};
        if (module.header)
            g_array_append_val(target->modules, module);
        at = (uint64_t)map.l_next;
    }
}

bool target_refresh(Target *target) {
    read_mappings(target);
    g_array_set_size(target->modules, 0);
    target->loader_path = NULL;
    for (guint i = 0; i < target->mappings->len && !target->modules->len; i++) {
        const Mapping *mapping = &g_array_index(target->mappings, Mapping, i);
        bool may_be_loader = mapping->starts_file && strstr(mapping->path, "/ld");
        uint64_t debug = may_be_loader ? find_debug_in(target, mapping) : 0;
        if (debug) {
            target->loader_path = mapping->path;
            read_modules(target, debug);
        }
    }
    /* Any address will do: memory that has gone reads as empty, where a gap gives an error. */
    char byte;
    return target->mappings->len && pread(target->memory, &byte, 1, 0) != 0;
}
