#include "locks/lock_names.h"

#include <inttypes.h>

#include "symbols/variables.h"

/* One lock of one process. Sums of any number of others have no address, and go by their site. */
typedef struct {
    const Process *process;
    uint64_t address;
    uint32_t area_or_site;
    LockClass class;

    const LockSite *sites[4]; /* the first few that waited for it */
    Lock *lock;
} Instance;

struct LockNames {
    SiteNames *sites;
    GHashTable *instances; /* a set */
    GHashTable *by_looks;  /* to a Lock */
    GHashTable *variables; /* by Module */
    GHashTable *weights;   /* a LockSite to the ticks waited there, as a double */
    GStringChunk *strings;
};

/* ---- Instances ---- */

static guint hash_instance(const void *data) {
    const Instance *instance = data;
    return g_int64_hash(&instance->address) * 31 + instance->area_or_site +
           instance->process->info.key;
}

static gboolean instances_are_equal(const void *left, const void *right) {
    const Instance *a = left, *b = right;
    return a->process == b->process && a->address == b->address &&
           a->area_or_site == b->area_or_site && a->class == b->class;
}

static Instance *instance_of(LockNames *names, const Process *process, const FtLockWait *wait) {
    Instance key = {process, wait->lock, wait->lock ? wait->area : wait->site,
                    .class = wait->kind == FT_LOCK_MUTEX       ? LOCK_MUTEX
                             : wait->kind == FT_LOCK_CONDITION ? LOCK_CONDITION
                                                               : LOCK_READ_WRITE};
    Instance *instance = g_hash_table_lookup(names->instances, &key);
    if (!instance)
        g_hash_table_add(names->instances, instance = g_memdup2(&key, sizeof key));
    return instance;
}

static double *weight_of(LockNames *names, const LockSite *site) {
    double *weight = g_hash_table_lookup(names->weights, site);
    if (!weight)
        g_hash_table_insert(names->weights, (void *)site, weight = g_new0(double, 1));
    return weight;
}

static Instance *note_wait(LockNames *names, const Process *process, const FtLockWait *wait) {
    Instance *instance = instance_of(names, process, wait);
    const LockSite *site = site_names_find(names->sites, process, wait->site);
    *weight_of(names, site) += (double)wait->ticks;
    size_t lightest = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(instance->sites); i++) {
        if (!instance->sites[i] || instance->sites[i] == site) {
            instance->sites[i] = site;
            return instance;
        }
        if (*weight_of(names, instance->sites[i]) < *weight_of(names, instance->sites[lightest]))
            lightest = i;
    }
    if (*weight_of(names, site) > *weight_of(names, instance->sites[lightest]))
        instance->sites[lightest] = site;
    return instance;
}

/* ---- Names ---- */

static char *name_variable(LockNames *names, const Module *module, uint64_t offset) {
    Variables *variables = g_hash_table_lookup(names->variables, module);
    if (!variables)
        g_hash_table_insert(names->variables, (void *)module, variables = variables_open(module));
    char *name = variables_name_lock(variables, offset);
    return name ? name : g_strdup_printf("%s+0x%" PRIx64, module->name, offset);
}

/* By the site that waits most in the whole run, so that the shards of one table get one name. */
static char *name_by_site(LockNames *names, const Instance *instance) {
    const LockSite *site = instance->sites[0];
    for (size_t i = 1; i < G_N_ELEMENTS(instance->sites) && instance->sites[i]; i++)
        if (*weight_of(names, instance->sites[i]) > *weight_of(names, site))
            site = instance->sites[i];
    const char *what = instance->class == LOCK_CONDITION ? "condition" : "lock";
    g_autofree char *file = g_path_get_basename(site->file);
    return *site->file
               ? g_strdup_printf("%s in %s (%s:%u)", what, site->short_name, file, site->line)
               : g_strdup_printf("%s in %s", what, site->short_name);
}

static void name_instance(LockNames *names, Instance *instance) {
    const LockArea *area =
        instance->address ? lock_records_area(&instance->process->locks, instance->area_or_site)
                          : NULL;
    const Module *module = area ? area->module : NULL;
    uint64_t offset = module ? instance->address - area->bias : 0;
    g_autofree char *name =
        module ? name_variable(names, module, offset) : name_by_site(names, instance);
    g_autofree char *looks =
        g_strdup_printf("%d %p %" PRIx64 " %s", instance->class, (void *)module, offset, name);
    Lock *lock = g_hash_table_lookup(names->by_looks, looks);
    if (!lock) {
        lock = g_new(Lock, 1);
        *lock =
            (Lock){g_string_chunk_insert(names->strings, name), instance->class, module != NULL, 0};
        g_hash_table_insert(names->by_looks, g_steal_pointer(&looks), lock);
    }
    lock->instances++;
    instance->lock = lock;
}

/* ---- The names of a run ---- */

LockNames *lock_names_new(SiteNames *sites) {
    LockNames *names = g_new(LockNames, 1);
    *names = (LockNames){
        .sites = sites,
        .instances = g_hash_table_new_full(hash_instance, instances_are_equal, g_free, NULL),
        .by_looks = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
        .variables = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)variables_close),
        .weights = g_hash_table_new_full(NULL, NULL, NULL, g_free),
        .strings = g_string_chunk_new(4096),
    };
    return names;
}

void lock_names_free(LockNames *names) {
    g_hash_table_unref(names->instances);
    g_hash_table_unref(names->by_looks);
    g_hash_table_unref(names->variables);
    g_hash_table_unref(names->weights);
    g_string_chunk_free(names->strings);
    g_free(names);
}

void lock_names_note(LockNames *names, const Process *process, const FtLockWait *wait) {
    note_wait(names, process, wait);
}

void lock_names_settle(LockNames *names) {
    GHashTableIter instances;
    g_hash_table_iter_init(&instances, names->instances);
    for (void *instance; g_hash_table_iter_next(&instances, &instance, NULL);)
        name_instance(names, instance);
}

const Lock *lock_names_find(LockNames *names, const Process *process, const FtLockWait *wait) {
    Instance *instance = instance_of(names, process, wait);
    if (!instance->lock) /* a running writer has come to it since */
        name_instance(names, note_wait(names, process, wait));
    return instance->lock;
}
