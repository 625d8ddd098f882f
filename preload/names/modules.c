#include "names/modules.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/auxv.h>

#include "base/arena.h"
#include "names/elf_file.h"
#include "store/descriptor.h"
#include "store/records.h"

/* A forked child keeps these, and describes them again under its own `generation`. */
typedef struct Module {
    const char *loader_name;
    const char *path;
    BuildId build_id;
    ElfFile file;
    uintptr_t start; /* where it was last seen */
    uint32_t unloads_seen;
    uint32_t generation;
    uint32_t id;
    struct Module *next;
} Module;

static Module *modules;
static uint32_t generation, last_id;
volatile uint32_t modules_unloads;
volatile int modules_unloading;

void modules_begin(void) {
    generation++;
    last_id = 0;
    modules_unloading = 0;
}

static char path[PATH_MAX];

static void take_path_if_mapped_here(char *line, void *data) {
    const Module *module = data;
    const char *cursor = line;
    if (text_read_number(&cursor, 16) == module->start && (cursor = strchr(cursor, '/')))
        TEXT_ADD(&TEXT_IN(path), cursor);
}

static int read_module(void *data) {
    Module *module = data;
    bool executable = module->loader_name[0] == '\0';
    TEXT_ADD(&TEXT_IN(path), executable ? (const char *)getauxval(AT_EXECFN) : module->loader_name);
    /* The loader's name may be relative to a directory that the program has left; the kernel's is
     * not. */
    if (executable || path[0] != '/') {
        int fd = system_open("/proc/self/maps", O_RDONLY);
        text_read_lines(fd, take_path_if_mapped_here, module);
        system_close(fd);
    }
    const char *copy = arena_copy(path, strlen(path));
    module->path = copy ? copy : module->loader_name;
    int result = elf_file_open(&module->file, path, &module->build_id);
    if (result != 0 && executable &&
        module->build_id.size) /* deleted or replaced since it started */
        result = elf_file_open(&module->file, "/proc/self/exe", &module->build_id);
    return result;
}

static bool is_unchanged(const Module *module) {
    struct statx status;
    return system_stat(module->path, &status) == 0 && status.stx_size == module->file.file_size &&
           status.stx_mtime.tv_sec * NS_PER_SECOND + status.stx_mtime.tv_nsec ==
               module->file.file_mtime_ns;
}

static Module *find_or_read(const struct dl_find_object *object) {
    const struct link_map *map = object->dlfo_link_map;
    uintptr_t start = (uintptr_t)object->dlfo_map_start;
    uint32_t unloads = modules_unloads;
    for (Module *module = modules; module; module = module->next)
        if (module->start == start && module->unloads_seen == unloads &&
            strcmp(module->loader_name, map->l_name) == 0)
            return module;

    /* An executable's segments may be reported one by one, but its header is by its program
     * headers. */
    if (!map->l_name[0])
        start = getauxval(AT_PHDR) & ~(getauxval(AT_PAGESZ) - 1);
    BuildId build_id = elf_loaded_build_id((const void *)start, map->l_addr);
    Module *module = modules;
    while (module && !(strcmp(module->loader_name, map->l_name) == 0 &&
                       memcmp(&module->build_id, &build_id, sizeof build_id) == 0 &&
                       (build_id.size || !map->l_name[0] || is_unchanged(module))))
        module = module->next;
    if (!module) {
        module = arena_allocate(sizeof *module);
        const char *name = arena_copy(map->l_name, strlen(map->l_name));
        if (!module || !name)
            return NULL;
        *module = (Module){.loader_name = name,
                           .path = name,
                           .build_id = build_id,
                           .start = start,
                           .next = modules};
        if (descriptor_borrow(read_module, module) != 0)
            elf_file_from_memory(&module->file, map);
        /* Only once it is whole, should another thread fork. */
        __atomic_store_n(&modules, module, __ATOMIC_RELEASE);
    }
    module->start = (uintptr_t)object->dlfo_map_start;
    module->unloads_seen = unloads;
    return module;
}

static void describe(Module *module) {
    module->generation = generation;
    module->id = ++last_id;
    FtModuleRecord record = {
        .id = module->id,
        .build_id_size = module->build_id.size,
        .file_size = module->file.file_size,
        .file_mtime_ns = module->file.file_mtime_ns,
    };
    memcpy(record.build_id, module->build_id.bytes, sizeof record.build_id);
    RECORD(FT_RECORD_MODULE, record, module->path);
}

/* Unlike dl_iterate_phdr(), _dl_find_object() takes no lock and is safe in a signal handler. */
Location modules_locate(uintptr_t address) {
    struct dl_find_object object;
    Module *module = _dl_find_object((void *)address, &object) == 0 ? find_or_read(&object) : NULL;
    if (!module)
        return (Location){.offset = address};
    if (module->generation != generation)
        describe(module);
    return (Location){module, module->id, address - object.dlfo_link_map->l_addr};
}

Location modules_locate_function(uintptr_t function, uintptr_t site) {
    Location location = modules_locate(function);
    const ElfFile *file = location.module ? &location.module->file : NULL;
    uint32_t symbol = file ? elf_file_symbol_at(file, location.offset) : 0;
    if (!symbol || file->symbols[symbol].st_shndx != SHN_UNDEF)
        return location;
    Location host = modules_locate(site);
    uint32_t real =
        host.module ? elf_file_symbol_named(&host.module->file, elf_file_name(file, symbol)) : 0;
    if (!real)
        return location;
    host.offset = host.module->file.symbols[real].st_value;
    return host;
}

Location modules_locate_in(const struct link_map *map, uintptr_t address) {
    struct dl_find_object object = {.dlfo_link_map = (struct link_map *)map,
                                    .dlfo_map_start = (void *)map->l_addr};
    bool is_found =
        _dl_find_object((void *)address, &object) == 0 || system_is_readable(map->l_addr);
    return (Location){is_found ? find_or_read(&object) : NULL, 0, address - map->l_addr};
}

const char *modules_peek_name(Location location) {
    const ElfFile *file = location.module ? &location.module->file : NULL;
    uint32_t symbol = file ? elf_file_symbol_at(file, location.offset) : 0;
    return symbol ? elf_file_name(file, symbol) : "";
}

const char *modules_name(Location location) {
    const ElfFile *file = location.module ? &location.module->file : NULL;
    uint32_t symbol = file ? elf_file_symbol_at(file, location.offset) : 0;
    if (!symbol)
        return "";
    SymbolLinks *links = &file->links[symbol];
    if (links->stamp != generation) {
        links->stamp = generation;
        FtSymbolRecord record = {
            .module = location.module_id,
            .offset = file->symbols[symbol].st_value,
            .size = file->symbols[symbol].st_size,
        };
        RECORD(FT_RECORD_SYMBOL, record, elf_file_name(file, symbol),
               elf_file_name(file, links->unit));
    }
    return elf_file_name(file, symbol);
}
