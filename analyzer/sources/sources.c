#include "sources/sources.h"

#include "base/error.h"
#include "profile/select.h"
#include "sources/merge.h"
#include "sources/saved_profile.h"

struct Sources {
    char **paths;
    Symbols *symbols;
    ProgressFunc progress;
    Profiler *profiler; /* of the traces among the paths, or NULL */
    GPtrArray *saved;   /* the Profiles of the others */
    Profile *whole;     /* with saved profiles: everything, merged */
};

void sources_free(Sources *sources) {
    if (!sources)
        return;
    profile_free(sources->whole);
    g_ptr_array_unref(sources->saved);
    if (sources->profiler)
        profiler_free(sources->profiler);
    g_strfreev(sources->paths);
    g_free(sources);
}

/* Each saved profile numbers its processes and threads from 1. Its own are the only ones that need
 * a new key, as the profiler's come first. */
static void renumber(const Profile *part, const Profile *whole) {
    for (guint i = 0; i < part->processes->len; i++)
        ((ProcessInfo *)part->processes->pdata[i])->key += whole->processes->len;
    for (guint i = 0; i < part->threads->len; i++)
        ((ThreadInfo *)part->threads->pdata[i])->key += whole->threads->len;
}

static bool merge_sources(Sources *sources, const GPtrArray *saved_paths, GError **error) {
    sources->whole = sources->profiler ? profiler_profile(sources->profiler, &(Selection){0}, error)
                                       : profile_new();
    if (!sources->whole)
        return false;
    for (guint i = 0; i < saved_paths->len; i++) {
        Profile *part = saved_profile_load(saved_paths->pdata[i], sources->symbols, error);
        if (!part)
            return false;
        g_ptr_array_add(sources->saved, part);
        renumber(part, sources->whole);
        merge_shard(sources->whole, part);
    }
    merge_finish(sources->whole);
    symbols_shorten_names(sources->symbols); /* patterns may use them */
    return true;
}

Sources *sources_open(const char *const *paths, Symbols *symbols, ProgressFunc progress,
                      GError **error) {
    g_autoptr(Sources) sources = g_new(Sources, 1);
    *sources = (Sources){.paths = g_strdupv((char **)paths),
                         .symbols = symbols,
                         .progress = progress,
                         .saved = g_ptr_array_new_with_free_func((GDestroyNotify)profile_free)};
    g_autoptr(GPtrArray) traces = g_ptr_array_new();
    g_autoptr(GPtrArray) saved = g_ptr_array_new();
    for (char **path = sources->paths; *path; path++)
        g_ptr_array_add(saved_profile_detect(*path) ? saved : traces, *path);

    if (traces->len) {
        g_ptr_array_add(traces, NULL);
        sources->profiler =
            profiler_open((const char *const *)traces->pdata, symbols, progress, error);
        if (!sources->profiler)
            return NULL;
    }
    if (saved->len && !merge_sources(sources, saved, error))
        return NULL;
    return g_steal_pointer(&sources);
}

const char *const *sources_paths(const Sources *sources) {
    return (const char *const *)sources->paths;
}

Profiler *sources_profiler(const Sources *sources) {
    return sources->whole ? NULL : sources->profiler;
}

/* The first part of the selection that only a trace can honour, or NULL. */
static const char *option_needing_trace(const Selection *selection) {
    if (selection->threads || selection->thread_key)
        return "choosing threads";
    if (selection->processes || selection->process_key)
        return "choosing processes";
    if (selection->call.thread_key)
        return "--call";
    if (selection->from_ns || selection->to_ns)
        return "a time window";
    return selection->raw ? "--raw" : NULL;
}

Profile *sources_profile(Sources *sources, const Selection *selection, GError **error) {
    if (!sources->whole)
        return profiler_profile(sources->profiler, selection, error);
    const char *option = option_needing_trace(selection);
    if (option) {
        fail(error, "a saved profile holds one merged call tree, so %s needs the trace itself",
             option);
        return NULL;
    }
    return profile_select(sources->whole, selection, error);
}

static bool visit_processes(Sources *sources, const Selection *selection, ShardFunc visit,
                            void *data, GError **error) {
    g_autoptr(Profile) whole = sources_profile(sources, selection, error);
    if (!whole)
        return false;
    /* Launchers and shells are processes of the run too, but do none of its work. */
    g_autoptr(GHashTable) working = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < whole->threads->len; i++) {
        const ThreadInfo *thread = whole->threads->pdata[i];
        if (thread->total_ns > 0 || thread->calls > 0)
            g_hash_table_add(working, (void *)thread->process);
    }
    for (guint i = 0; i < whole->processes->len; i++) {
        const ProcessInfo *process = whole->processes->pdata[i];
        if (!g_hash_table_contains(working, process))
            continue;
        Selection one = *selection;
        one.process_key = process->key;
        g_autoptr(Profile) profile = sources_profile(sources, &one, error);
        if (!profile)
            return false;
        g_autofree char *label = g_strdup_printf("%s:%u", process->host, process->pid);
        visit(label, profile, data);
    }
    return true;
}

bool sources_visit_shards(Sources *sources, const Selection *selection, ShardFunc visit, void *data,
                          GError **error) {
    if (!sources->whole && !sources->paths[1])
        return visit_processes(sources, selection, visit, data, error);
    for (char **path = sources->paths; *path; path++) {
        g_autoptr(Sources) shard =
            sources_open((const char *[]){*path, NULL}, sources->symbols, sources->progress, error);
        g_autoptr(Profile) profile = shard ? sources_profile(shard, selection, error) : NULL;
        if (!profile)
            return false;
        visit(*path, profile, data);
    }
    return true;
}
