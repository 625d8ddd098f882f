#include "cli/shim_options.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "base/error.h"
#include "base/units.h"
#include "output/option_values.h"

/* The shim warns of a bad value and runs the program regardless. Checking here saves that run. */

static char **settings;

static gboolean set(const char *variable, const char *value) {
    settings = g_environ_setenv(settings, variable, value, TRUE);
    return TRUE;
}

static gboolean set_choice(const char *variable, const char *const *choices, const char *option,
                           const char *value, GError **error) {
    int choice = 0;
    return option_choice(option, value, choices, &choice, error) && set(variable, choices[choice]);
}

static gboolean set_number(const char *variable, const char *option, const char *value,
                           GError **error) {
    unsigned number = 0;
    return option_number(option, value, &number, error) && set(variable, value);
}

static gboolean set_size(const char *variable, const char *option, const char *value,
                         GError **error) {
    if (!g_regex_match_simple("^\\s*\\d+(\\.\\d+)?\\s*([KMGT]i?)?B?\\s*$", value,
                              G_REGEX_CASELESS | G_REGEX_RAW, 0))
        return fail(error, "%s takes a size such as 500M or 2G, not '%s'", option, value);
    return set(variable, value);
}

static gboolean add_patterns(const char *variable, const char *option, const char *value,
                             GError **error) {
    const char *earlier = g_environ_getenv(settings, variable);
    if (earlier && (*earlier == '@' || *value == '@'))
        return fail(error, "%s takes either patterns or one @FILE", option);
    if (*value == '@' && access(value + 1, R_OK) != 0)
        return fail(error, "%s: cannot read %s: %s", option, value + 1, g_strerror(errno));
    g_autofree char *list = earlier ? g_strconcat(earlier, ",", value, NULL) : g_strdup(value);
    return set(variable, list);
}

static OPTION_CALLBACK(set_mode) {
    static const char *const modes[] = {"trace", "summary", "ring", NULL};
    return set_choice("FTRACE_MODE", modes, option, value, error);
}

static OPTION_CALLBACK(set_sample_source) {
    static const char *const sources[] = {"perf", "timer", NULL};
    return set_choice("FTRACE_SAMPLE_SOURCE", sources, option, value, error);
}

static OPTION_CALLBACK(set_sample_rate) {
    return set_number("FTRACE_SAMPLE", option, value ? value : "1000", error);
}

static OPTION_CALLBACK(add_patched) {
    if (!value[strspn(value, ", \t")])
        return fail(error, "--patch= needs globs. For the program alone, write --patch");
    return add_patterns("FTRACE_PATCH", option, value, error);
}

static OPTION_CALLBACK(add_args) {
    if (!value[strspn(value, ", \t")])
        return fail(error, "--args takes functions, such as serve or 'serve(request->id)'");
    return add_patterns("FTRACE_ARGS", option, value, error);
}

static OPTION_CALLBACK(add_excluded) {
    return add_patterns("FTRACE_EXCLUDE", option, value, error);
}

static OPTION_CALLBACK(add_focused) {
    return add_patterns("FTRACE_FOCUS", option, value, error);
}

static OPTION_CALLBACK(set_max_depth) {
    return set_number("FTRACE_MAX_DEPTH", option, value, error);
}

/* Reports repeat the setting, so it stays as it was typed where the shim can read that. */
static char *spell_time(const char *typed, int64_t ns) {
    if (g_regex_match_simple("^\\d+(\\.\\d+)?[num]?s\\z", typed, G_REGEX_RAW, 0))
        return g_strdup(typed);
    static const char *const units[] = {"ns", "us", "ms", "s"};
    size_t unit = 0;
    for (; ns % 1000 == 0 && unit + 1 < G_N_ELEMENTS(units); unit++)
        ns /= 1000;
    return g_strdup_printf("%" PRId64 "%s", ns, units[unit]);
}

static gboolean set_time(const char *variable, const char *option, const char *value,
                         GError **error) {
    int64_t ns = 0;
    if (!option_duration(option, value, &ns, error))
        return FALSE;
    g_autofree char *text = spell_time(value, ns);
    return set(variable, text);
}

static OPTION_CALLBACK(set_min_time) {
    return set_time("FTRACE_MIN_TIME", option, value, error);
}

static OPTION_CALLBACK(set_delay) {
    return set_time("FTRACE_DELAY", option, value, error);
}

static OPTION_CALLBACK(set_duration) {
    return set_time("FTRACE_DURATION", option, value, error);
}

static OPTION_CALLBACK(add_start_at) {
    return add_patterns("FTRACE_START_AT", option, value, error);
}

static OPTION_CALLBACK(set_snapshot_if) {
    const char *limit = strrchr(value, '=');
    int64_t ns = 0;
    if (!limit || limit == value)
        return fail(error, "%s takes a function and a time, such as serve=50ms, not '%s'", option,
                    value);
    if (!option_duration(option, limit + 1, &ns, error))
        return FALSE;
    g_autofree char *time = spell_time(limit + 1, ns);
    g_autofree char *text = g_strdup_printf("%.*s=%s", (int)(limit - value), value, time);
    return set("FTRACE_SNAPSHOT_IF", text);
}

static OPTION_CALLBACK(set_overhead) {
    double percent = g_ascii_strtod(value, NULL);
    if (!g_regex_match_simple("^\\s*\\d+(\\.\\d+)?\\s*%?\\s*$", value, G_REGEX_RAW, 0) ||
        percent < 0.1 || percent > 100)
        return fail(error, "%s takes a share from 0.1%% to 100%%, such as 5%%, not '%s'", option,
                    value);
    return set("FTRACE_OVERHEAD", value);
}

static OPTION_CALLBACK(set_max_size) {
    return set_size("FTRACE_MAX_SIZE", option, value, error);
}

static OPTION_CALLBACK(set_ring_size) {
    return set_size("FTRACE_RING_SIZE", option, value, error);
}

static OPTION_CALLBACK(set_switches) {
    return set("FTRACE_SWITCHES", "1");
}

static OPTION_CALLBACK(set_libcalls) {
    return set("FTRACE_LIBCALLS", "1");
}

static OPTION_CALLBACK(set_paused) {
    return set("FTRACE_PAUSED", "1");
}

static OPTION_CALLBACK(set_monotonic) {
    return set("FTRACE_CLOCK", "monotonic");
}

const GOptionEntry shim_options[] = {
    VALUE_OPTION("mode", "MODE", set_mode, "trace (the default), summary or ring"),
    VALUE_OPTION("overhead", "SHARE", set_overhead,
                 "Drop the busiest functions to cost at most this"),
    {"sample", 0, G_OPTION_FLAG_OPTIONAL_ARG, G_OPTION_ARG_CALLBACK, set_sample_rate,
     "Also take samples (default 1000 Hz)", "HZ"},
    VALUE_OPTION("sample-source", "SOURCE", set_sample_source, "Sample with perf or timer only"),
    FLAG_OPTION("switches", set_switches, "Also record blocking and pre-emption"),
    FLAG_OPTION("libcalls", set_libcalls, "Also record calls into untraced libraries"),
    VALUE_OPTION("args", "GLOBS", add_args, "Record the arguments and results of these"),
    VALUE_OPTION("exclude", "GLOBS", add_excluded, "Do not record these functions; or @FILE"),
    VALUE_OPTION("record-focus", "GLOBS", add_focused,
                 "Record only below these functions; or @FILE"),
    VALUE_OPTION("max-depth", "N", set_max_depth, "Do not record deeper calls"),
    VALUE_OPTION("record-min-time", "TIME", set_min_time, "Do not record shorter calls"),
    VALUE_OPTION("max-size", "SIZE", set_max_size, "Cap the trace (default 8G)"),
    VALUE_OPTION("ring-size", "SIZE", set_ring_size, "Each thread's ring (default 1M)"),
    FLAG_OPTION("paused", set_paused, "Record nothing until --resume or ftrace_resume()"),
    VALUE_OPTION("delay", "TIME", set_delay, "Begin to record after this long"),
    VALUE_OPTION("start-at", "GLOBS", add_start_at, "Begin at the first call of one of these"),
    VALUE_OPTION("duration", "TIME", set_duration, "Record for this long"),
    VALUE_OPTION("snapshot-if", "GLOBS=TIME", set_snapshot_if,
                 "Copy the ring when one takes longer"),
    FLAG_OPTION("monotonic", set_monotonic, "Use CLOCK_MONOTONIC, not the cycle counter"),
    G_OPTION_ENTRY_NULL,
};

const GOptionEntry patch_options[] = {
    VALUE_OPTION("patch", "GLOBS", add_patched,
                 "Trace these modules without hooks; alone, the program"),
    G_OPTION_ENTRY_NULL,
};

const char *shim_options_spell_out(const char *word) {
    return strcmp(word, "--patch") == 0 ? "--patch=1" : word;
}

void shim_options_record_locks(void) {
    set("FTRACE_LOCKS", "1");
}

const char *shim_options_value(const char *variable) {
    const char *value = g_environ_getenv(settings, variable);
    return value ? value : g_getenv(variable);
}

bool shim_options_is_given(const char *variable) {
    return g_environ_getenv(settings, variable) != NULL;
}

void shim_options_imply(const char *variable, const char *value) {
    set(variable, value);
}

char **shim_options_apply(char **environment) {
    for (char **setting = settings; setting && *setting; setting++) {
        g_auto(GStrv) parts = g_strsplit(*setting, "=", 2);
        environment = g_environ_setenv(environment, parts[0], parts[1], TRUE);
    }
    return environment;
}
