#include "locks/site_names.h"

#include "symbols/lines.h"
#include "symbols/names.h"

struct SiteNames {
    Symbols *symbols;
    GStringChunk *strings;
    GHashTable *by_frame; /* a SiteFrame to its LockSite */
    GHashTable *by_looks;
    GHashTable *releasers; /* Functions */
    GHashTable *surveyed;  /* the Processes that have added to those */
    GRegex *library, *wrapper;
};

/* A function on the stack, or one that is inlined in that. */
typedef struct {
    Names names;
    const char *file;
    uint32_t line;
} Scope;

#define LIBRARY_NAMES                                                                              \
    "^(std::|__gnu_cxx::|boost::|__gthread_|__glibcxx_|__libcpp_|__pthread_|pthread_(mutex|cond|"  \
    "rwlock)_)"

/* For where no release has shown what a function is: Mutex::Lock, ScopedLock's constructor,
 * uv_mutex_lock. */
#define WRAPPER_NAMES                                                                              \
    "(^|::)(\\w*(Mutex|Lock|Guard|Cond|Monitor)\\w*|(\\w+_)?(mutex|lock|guard|cond)\\w*)::(\\2|"   \
    "(?i)\\w*lock(_?shared)?|acquire|(timed)?_?wait\\w*|signal\\w*|notify\\w*|broadcast)$|"        \
    "(^|_)(mutex_(try|timed)?lock|rwlock_\\w*lock|cond_((timed_?)?wait|signal|broadcast))$"

SiteNames *site_names_new(Symbols *symbols) {
    SiteNames *names = g_new(SiteNames, 1);
    *names = (SiteNames){symbols,
                         g_string_chunk_new(4096),
                         g_hash_table_new(NULL, NULL),
                         g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
                         g_hash_table_new(NULL, NULL),
                         g_hash_table_new(NULL, NULL),
                         g_regex_new(LIBRARY_NAMES, G_REGEX_RAW, 0, NULL),
                         g_regex_new(WRAPPER_NAMES, G_REGEX_RAW, 0, NULL)};
    return names;
}

void site_names_free(SiteNames *names) {
    g_regex_unref(names->library);
    g_regex_unref(names->wrapper);
    g_hash_table_unref(names->by_frame);
    g_hash_table_unref(names->by_looks);
    g_hash_table_unref(names->releasers);
    g_hash_table_unref(names->surveyed);
    g_string_chunk_free(names->strings);
    g_free(names);
}

static const LockSite *site_of(SiteNames *names, Scope scope) {
    g_autofree char *looks =
        g_strdup_printf("%s\n%s\n%u", scope.names.name, scope.file, scope.line);
    LockSite *site = g_hash_table_lookup(names->by_looks, looks);
    if (!site) {
        site = g_new(LockSite, 1);
        *site = (LockSite){g_string_chunk_insert_const(names->strings, scope.names.name),
                           scope.names.qualified_name, scope.file, scope.line};
        g_hash_table_insert(names->by_looks, g_steal_pointer(&looks), site);
    }
    return site;
}

/* Innermost first. Returns how many there are. */
static size_t list_frames(const Process *process, uint32_t site, const SiteFrame **frames) {
    size_t count = 0;
    for (const SiteFrame *frame;
         count < FT_MOST_SITE_FRAMES && (frame = lock_records_frame(&process->locks, site));
         site = frame->inner) {
        memmove(frames + 1, frames, count++ * sizeof(void *));
        *frames = frame;
    }
    return count;
}

static const Function *host_of(SiteNames *names, const SiteFrame *frame) {
    return frame->module ? symbols_function_around(names->symbols, frame->module, frame->offset)
                         : NULL;
}

/* Lists the frames at the release of a frame's lock. Returns where that frame is among them, or
 * else their count. */
static size_t find_holder(SiteNames *names, const Process *process, const SiteFrame *frame,
                          const SiteFrame **releases, size_t *count) {
    size_t at = 0;
    *count = frame->module ? list_frames(process, frame->release, releases) : 0;
    while (at < *count && host_of(names, releases[at]) != host_of(names, frame))
        at++;
    return at;
}

/* How many of the innermost functions in `lines` had ended by the release. */
static guint count_ended(SiteNames *names, const Process *process, const SiteFrame *frame,
                         const GArray *lines) {
    const SiteFrame *releases[FT_MOST_SITE_FRAMES];
    size_t count, at = find_holder(names, process, frame, releases, &count);
    guint alive = 1;
    const GArray *later = at < count ? lines_at(frame->module, releases[at]->offset) : NULL;
    while (later && alive < MIN(lines->len, later->len) &&
           g_str_equal(g_array_index(lines, SourceLine, lines->len - 1 - alive).symbol,
                       g_array_index(later, SourceLine, later->len - 1 - alive).symbol))
        alive++;
    return lines->len > alive ? lines->len - alive : 0;
}

static bool is_library_module(const Module *module) {
    static const char *const prefixes[] = {"libc.so", "libstdc++.so", "libc++.so", "libftrace"};
    for (size_t i = 0; i < G_N_ELEMENTS(prefixes); i++)
        if (g_str_has_prefix(module->name, prefixes[i]))
            return true;
    return false;
}

static bool is_library(const SiteNames *names, const Scope *scope) {
    return g_regex_match(names->library, scope->names.qualified_name, 0, NULL) ||
           strstr(scope->file, "/include/c++/");
}

/* Of the functions at one instruction, innermost first. */
static Scope scope_at(SiteNames *names, const SiteFrame *frame, guint index) {
    const Function *host = host_of(names, frame);
    const GArray *lines = lines_at(frame->module, frame->offset);
    SourceLine line =
        lines->len ? g_array_index(lines, SourceLine, index) : (SourceLine){.file = ""};
    Scope scope = {{host->name, host->qualified_name}, line.file, line.line};
    if (index + 1 >= lines->len || !*line.symbol)
        return scope;
    scope.names = names_from_symbol(line.symbol, "", false, names->strings);
    g_autofree char *scoped = g_str_equal(scope.names.name, line.symbol)
                                  ? lines_scoped_name(frame->module, frame->offset, index)
                                  : NULL;
    if (scoped)
        scope.names.name = scope.names.qualified_name =
            g_string_chunk_insert_const(names->strings, scoped);
    return scope;
}

static bool looks_like_wrapper(const SiteNames *names, const Scope *scope) {
    return g_regex_match(names->wrapper, scope->names.qualified_name, 0, NULL);
}

/* Notes the short functions that have released a lock for a caller. */
static void note_releasers(SiteNames *names, const Process *process) {
    GHashTableIter frames;
    g_hash_table_iter_init(&frames, process->locks.frames);
    for (void *holder; g_hash_table_iter_next(&frames, NULL, &holder);) {
        const SiteFrame *releases[FT_MOST_SITE_FRAMES];
        size_t count, at = find_holder(names, process, holder, releases, &count);
        for (size_t i = 0; at < count && i < at && releases[i]->is_short; i++)
            g_hash_table_add(names->releasers, (void *)host_of(names, releases[i]));
    }
}

/* False if the frame holds only plumbing; `scope` is then its host. */
static bool find_scope(SiteNames *names, const Process *process, const SiteFrame *frame,
                       Scope *scope) {
    const GArray *lines = lines_at(frame->module, frame->offset);
    guint count = MAX(lines->len, 1);
    guint ended = frame->release ? count_ended(names, process, frame, lines) : 0;
    bool is_wrapper =
        frame->is_wrapper ||
        (!frame->release && g_hash_table_contains(names->releasers, host_of(names, frame)));
    for (guint i = ended; i < count && !is_wrapper; i++) {
        *scope = scope_at(names, frame, i);
        if (!is_library(names, scope) && (frame->release || !looks_like_wrapper(names, scope)))
            return true;
    }
    /* A jump to the release leaves no trace of what was inlined in, say, std::thread's code. */
    for (int takes_lambdas = false; takes_lambdas <= true; takes_lambdas++)
        for (guint i = ended; i-- > 0;) {
            *scope = scope_at(names, frame, i);
            if (!is_library(names, scope) && !looks_like_wrapper(names, scope) &&
                (takes_lambdas || !strstr(scope->names.name, "{lambda")))
                return true;
        }
    *scope = scope_at(names, frame, count - 1);
    return false;
}

/* Failing all else, the outermost of the program's own frames is the best. */
static Scope choose_scope(SiteNames *names, const Process *process, uint32_t site) {
    const SiteFrame *frames[FT_MOST_SITE_FRAMES];
    Scope scope = {{"[unknown]", "[unknown]"}, "", 0};
    size_t count = list_frames(process, site, frames);
    for (size_t i = 0; i < count; i++)
        if (frames[i]->module && !is_library_module(frames[i]->module) &&
            find_scope(names, process, frames[i], &scope))
            break;
    return scope;
}

const LockSite *site_names_find(SiteNames *names, const Process *process, uint32_t site) {
    const SiteFrame *frame = lock_records_frame(&process->locks, site);
    const LockSite *found = g_hash_table_lookup(names->by_frame, frame);
    if (!found) {
        if (frame && g_hash_table_add(names->surveyed, (void *)process))
            note_releasers(names, process);
        found = site_of(names, choose_scope(names, process, site));
        g_hash_table_insert(names->by_frame, (void *)frame, (void *)found);
    }
    return found;
}
