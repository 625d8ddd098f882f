#include "names/modules.h"

#include <dlfcn.h>
#include <string.h>
#include <sys/auxv.h>

#include "names/holdings.h"
#include "store/records.h"

/* A forked child keeps these, and describes them again under its own `generation`. */
typedef struct Module {
    const char *loader_name;
    ModuleFile file;
    uintptr_t start; /* where it was last seen */
    uint32_t unloads_seen;
    uint32_t generation;
    uint32_t id;
    Holding *holdings; /* it is among them itself */
    struct Module *next;
} Module;

static Module *modules;
static uint32_t generation, last_id;
volatile uint32_t modules_unloads;
volatile int modules_unloading;
uint32_t modules_forgotten;

void modules_begin(void) {
    generation++;
    last_id = 0;
    modules_unloading = 0;
}

static bool is_loaded(const Module *module) {
    struct dl_find_object object;
    return _dl_find_object((void *)module->start, &object) == 0 &&
           strcmp(object.dlfo_link_map->l_name, module->loader_name) == 0;
}

/* A program may load one new plugin after another for ever. The latest stay known, as they may come
 * back. */
static void forget_unloaded(const Module *newest) {
    enum { UNLOADED_KEPT = 64 };
    size_t count = 0;
    for (Module **link = &modules, *module; (module = *link);) {
        if (module != newest && module->start == newest->start)
            module->start = 0;
        if (is_loaded(module) || ++count <= UNLOADED_KEPT) {
            link = &module->next;
            continue;
        }
        __atomic_store_n(link, module->next, __ATOMIC_SEQ_CST); /* another thread may fork */
        holdings_release(module->holdings);
        modules_forgotten++;
    }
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
    Loaded loaded = {map, start, elf_loaded_build_id((const void *)start, map->l_addr)};
    Module *module = modules;
    while (module && !(strcmp(module->loader_name, map->l_name) == 0 &&
                       module_file_is_of(&module->file, &loaded)))
        module = module->next;
    bool is_new = !module;
    if (is_new) {
        module = holdings_allocate(sizeof *module);
        const char *name = holdings_copy(map->l_name, strlen(map->l_name));
        if (!module || !name)
            return NULL;
        *module = (Module){.loader_name = name, .next = modules};
        module_file_read(&module->file, &loaded);
        module->holdings = holdings_collect();
        /* Only once it is whole, should another thread fork. */
        __atomic_store_n(&modules, module, __ATOMIC_RELEASE);
    }
    module->start = (uintptr_t)object->dlfo_map_start;
    module->unloads_seen = unloads;
    if (is_new && unloads)
        forget_unloaded(module);
    return module;
}

static void describe(Module *module) {
    module->generation = generation;
    module->id = ++last_id;
    FtModuleRecord record = {
        .id = module->id,
        .build_id_size = module->file.build_id.size,
        .file_size = module->file.size,
        .file_mtime_ns = module->file.mtime_ns,
    };
    memcpy(record.build_id, module->file.build_id.bytes, sizeof record.build_id);
    RECORD(FT_RECORD_MODULE, record, module->file.path);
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

static const ElfFile *symbols_of(Location location) {
    static const ElfFile none;
    return location.module ? &location.module->file.elf : &none;
}

static uint32_t symbol_at(Location location) {
    return elf_file_symbol_at(symbols_of(location), location.offset);
}

/* A PLT slot has no symbol, or an undefined one; mold also names it, as in puts$plt. Returns
 * whether this is one, and sets `symbol` to the undefined one or 0. */
static bool find_slot(const ElfFile *file, uint32_t *symbol) {
    bool is_slot = !*symbol && file->is_complete;
    for (; *symbol; *symbol = elf_file_next_alias(file, *symbol)) {
        if (file->symbols[*symbol].st_shndx == SHN_UNDEF)
            return true;
        const char *name = elf_file_name(file, *symbol);
        is_slot |= name[elf_name_length(name)] == '$';
    }
    return is_slot;
}

Location modules_locate_function(uintptr_t function, uintptr_t site) {
    Location location = modules_locate(function);
    const ElfFile *file = symbols_of(location);
    uint32_t symbol = symbol_at(location);
    if (!find_slot(file, &symbol))
        return location;
    Location host = modules_locate(site);
    uint32_t real = 0;
    if (host.module != location.module)
        real = elf_file_symbol_named(symbols_of(host),
                                     elf_file_name(file, symbol ? symbol : symbol_at(location)));
    else if (!symbol && strchr(elf_file_name(file, symbol_at(host)), '.'))
        real = symbol_at(host); /* blend.avx2, which names the slot that chose it */
    if (!real)
        return location;
    host.offset = symbols_of(host)->symbols[real].st_value;
    return host;
}

Location modules_locate_in(const struct link_map *map, uintptr_t address) {
    struct dl_find_object object = {.dlfo_link_map = (struct link_map *)map,
                                    .dlfo_map_start = (void *)map->l_addr};
    bool is_found =
        _dl_find_object((void *)address, &object) == 0 || system_is_readable(map->l_addr);
    return (Location){is_found ? find_or_read(&object) : NULL, 0, address - map->l_addr};
}

const ModuleFile *modules_file(Location location) {
    return location.module ? &location.module->file : NULL;
}

void modules_record_names(Location location) {
    const ElfFile *file = symbols_of(location);
    uint32_t symbol = symbol_at(location);
    if (!symbol || file->links[symbol].stamp == generation)
        return;
    file->links[symbol].stamp = generation;
    for (; symbol; symbol = elf_file_next_alias(file, symbol)) {
        FtSymbolRecord record = {
            .module = location.module_id,
            .traits = elf_file_traits(file, symbol),
            .offset = file->symbols[symbol].st_value,
            .size = file->symbols[symbol].st_size,
        };
        RECORD(FT_RECORD_SYMBOL, record, elf_file_name(file, symbol),
               elf_file_name(file, file->links[symbol].unit));
    }
}

bool modules_match(Location location, const Patterns *patterns) {
    if (patterns->count == 0)
        return false;
    const ElfFile *file = symbols_of(location);
    uint32_t symbol = symbol_at(location);
    bool matches = location.module && patterns_match_module(patterns, location.module->file.path);
    do
        matches |= patterns_match_symbol(patterns, elf_file_name(file, symbol));
    while (symbol && (symbol = elf_file_next_alias(file, symbol)));
    return matches;
}
