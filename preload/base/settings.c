#include "base/settings.h"

#include <sys/auxv.h>

#include "base/arena.h"
#include "base/text.h"
#include "ftrace_args.h"

#define KIB UINT64_C(1024)
#define MIB (KIB * KIB)
#define GIB (KIB * MIB)

enum { MAX_PATTERN_FILE = 4 * MIB, MAX_ENVIRONMENT = 2 * MIB, MAX_SECONDS = 100000000 };

#define PATTERNS "globs, or @ and a readable text file of at most 4 MiB"

Settings settings = {
    .output = "trace.bin",
    .mode = FT_MODE_TRACE,
    .max_size = 8 * GIB,
    .ring_size = MIB,
};

typedef struct {
    const char *suffix;
    uint64_t factor;
} Unit;

static const Unit size_units[] = {
    {"", 1},      {"b", 1},        {"k", KIB},       {"kb", KIB}, {"kib", KIB},
    {"m", MIB},   {"mb", MIB},     {"mib", MIB},     {"g", GIB},  {"gb", GIB},
    {"gib", GIB}, {"t", KIB *GIB}, {"tb", KIB *GIB}, {0},
};
static const Unit time_units[] = {
    {"ns", 1}, {"us", 1000}, {"µs", 1000}, {"ms", 1000000}, {"s", NS_PER_SECOND}, {0},
};
static const Unit rate_units[] = {{"", 1}, {"hz", 1}, {"k", 1000}, {"khz", 1000}, {0}};
static const Unit share_units[] = {{"", 10000}, {"%", 10000}, {0}};
static const Unit no_units[] = {{"", 1}, {0}};

static bool is_word(const char *text, const char *word) {
    text += strspn(text, TEXT_BLANKS);
    size_t length = text_trimmed_length(text, strlen(text));
    /* Not strncasecmp(), which needs a locale that the earliest hooks do not have yet. */
    for (size_t i = 0; i < length; i++)
        if (word[i] != (text[i] >= 'A' && text[i] <= 'Z' ? text[i] - 'A' + 'a' : text[i]))
            return false;
    return word[length] == '\0';
}

/* Reads "1.5M" or "10 us". A zero needs no unit. */
static bool read_quantity(const char *text, const Unit *units, uint64_t least, uint64_t most,
                          uint64_t *result) {
    const char *start = text + strspn(text, TEXT_BLANKS), *cursor = start;
    uint64_t number = text_read_number(&cursor, 10), fraction = 0;
    if (cursor == start)
        return false;
    cursor += *cursor == '.' && units != no_units;
    const char *decimals = cursor, *suffix = decimals + strspn(decimals, "0123456789");
    while (units->suffix && !is_word(suffix, units->suffix))
        units++;
    if (!units->suffix && !is_word(start + strspn(start, "0."), ""))
        return false;
    for (const char *digit = suffix; digit-- > decimals;)
        fraction = ((uint64_t)(*digit - '0') * units->factor + fraction) / 10;
    if (__builtin_mul_overflow(number, units->factor, &number) ||
        __builtin_add_overflow(number, fraction, &number) || number < least || number > most)
        return false;
    *result = number;
    return true;
}

/* A copy of the value, or the contents of its @file; or NULL. */
static char *read_list(const char *value, const char *directory) {
    value += strspn(value, TEXT_BLANKS);
    size_t length = text_trimmed_length(value, strlen(value));
    char *list =
        value[0] == '@' ? system_allocate(MAX_PATTERN_FILE + 2) : arena_copy(value, length);
    if (!list)
        return NULL;
    if (value[0] == '@') {
        Text path = {.chars = list, .capacity = MAX_PATTERN_FILE};
        if (value[1] != '/')
            TEXT_ADD(&path, directory, "/");
        text_add_bytes(&path, value + 1, length - 1);
        const char *name = arena_copy(path.chars, path.length);
        long size = name ? system_read_file(name, list, MAX_PATTERN_FILE + 2) : -1;
        if (size < 0 || size > MAX_PATTERN_FILE || strlen(list) < (size_t)size)
            return NULL;
        size_t kept = round_up((size_t)size + 2, LARGEST_PAGE); /* the program may be short of it */
        if (kept < MAX_PATTERN_FILE)
            system_unmap(list + kept, MAX_PATTERN_FILE + 2 - kept);
    }
    return list;
}

static bool read_patterns(const char *value, const char *directory, Patterns *patterns) {
    char *list = read_list(value, directory);
    return list && patterns_split(list, patterns);
}

static bool read_choice(const char *value, const char *no, const char *yes, bool *result) {
    *result = is_word(value, yes);
    return *result || is_word(value, no);
}

static bool read_mode(const char *value) {
    if (is_word(value, "summary"))
        settings.mode = FT_MODE_SUMMARY;
    else if (is_word(value, "ring"))
        settings.mode = FT_MODE_RING;
    return settings.mode != FT_MODE_TRACE || is_word(value, "trace");
}

/* Strings one after another, for when `environ` is not set or not meant. */
static char *initial;
static long initial_size;
static bool ignores_environment;

void settings_take_from(char *variables, size_t size) {
    initial = variables;
    initial_size = (long)size;
    ignores_environment = true;
}

/* Not getenv(): a program may define its own, and `environ` is not set yet in a
 * preinit function. */
const char *settings_variable(const char *name) {
    if (getauxval(AT_SECURE) && !ignores_environment)
        return NULL;
    if (!environ && !initial && (initial = system_allocate(MAX_ENVIRONMENT)))
        initial_size = system_read_file("/proc/self/environ", initial, MAX_ENVIRONMENT);
    size_t length = strlen(name);
    char **next = ignores_environment ? NULL : environ;
    for (long at = 0; next ? *next != NULL : initial && at < initial_size;) {
        const char *entry = next ? *next++ : initial + at;
        if (strncmp(entry, name, length) == 0 && entry[length] == '=')
            return entry[length + 1] ? arena_copy(entry + length + 1, strlen(entry + length + 1))
                                     : NULL;
        at += next ? 0 : (long)strlen(entry) + 1;
    }
    return NULL;
}

bool settings_may_need_patcher(void) {
    return settings_variable("FTRACE_PATCH") || settings_variable("FTRACE_LIBCALLS") ||
           settings_variable("FTRACE_ARGS");
}

typedef struct {
    const char *name;
    const char *value;
    bool complain;
} Variable;

static bool is_set(Variable *variable, const char *name) {
    variable->name = name;
    variable->value = settings_variable(name);
    return variable->value != NULL;
}

static bool expect(const Variable *variable, bool valid, const char *expected) {
    if (!valid && variable->complain)
        COMPLAIN("ignoring ", variable->name, ": expected ", expected, ", not \"", variable->value,
                 "\"");
    return valid;
}

static void note_filter(const Variable *variable, bool active) {
    if (active)
        settings.filters[settings.filter_count++] =
            (FilterSetting){variable->name, variable->value};
}

static void read_filters(Variable *it, const char *directory) {
    if (is_set(it, "FTRACE_EXCLUDE") &&
        expect(it, read_patterns(it->value, directory, &settings.exclude), PATTERNS))
        note_filter(it, settings.exclude.count);
    if (is_set(it, "FTRACE_FOCUS") &&
        expect(it, read_patterns(it->value, directory, &settings.focus), PATTERNS))
        note_filter(it, settings.focus.count);
    if (is_set(it, "FTRACE_MAX_DEPTH"))
        note_filter(
            it,
            expect(it, read_quantity(it->value, no_units, 1, MAX_DEPTH_LIMIT, &settings.max_depth),
                   "a number from 1 to 1000000"));
    if (is_set(it, "FTRACE_MIN_TIME") &&
        expect(it, settings.mode != FT_MODE_SUMMARY,
               "no value in summary mode, which times no single call") &&
        expect(it, read_quantity(it->value, time_units, 0, NS_PER_SECOND, &settings.min_time_ns),
               "a time of at most 1s, with a unit, such as 10us"))
        note_filter(it, settings.min_time_ns);
}

static bool read_time(const char *value, uint64_t *ns) {
    return read_quantity(value, time_units, 0, MAX_SECONDS * NS_PER_SECOND, ns);
}

static bool read_slow_call(const char *value, const char *directory) {
    const char *limit = strrchr(value, '=');
    const char *globs = limit ? arena_copy(value, (size_t)(limit - value)) : NULL;
    return globs && read_time(limit + 1, &settings.slow_ns) &&
           read_patterns(globs, directory, &settings.timed) && settings.timed.count;
}

static void read_schedule(Variable *it, const char *directory) {
    const char *time = "a time with a unit, such as 30s";
    if (is_set(it, "FTRACE_PAUSED"))
        expect(it, read_choice(it->value, "0", "1", &settings.start_paused), "0 or 1");
    if (is_set(it, "FTRACE_DELAY") && expect(it, read_time(it->value, &settings.delay_ns), time))
        note_filter(it, settings.delay_ns);
    if (is_set(it, "FTRACE_START_AT") &&
        expect(it, read_patterns(it->value, directory, &settings.start_at), PATTERNS))
        note_filter(it, settings.start_at.count);
    if (is_set(it, "FTRACE_DURATION") &&
        expect(it, read_time(it->value, &settings.duration_ns), time))
        note_filter(it, settings.duration_ns);
    if (is_set(it, "FTRACE_SNAPSHOT_IF") &&
        expect(it, settings.mode == FT_MODE_RING, "no value outside ring mode"))
        expect(it, read_slow_call(it->value, directory), "globs and a time, such as serve=50ms");
}

/* Dropped functions get their time from samples, which may cost half of the budget. */
static void read_overhead(Variable *it) {
    enum { LEAST_PPM = 1000, MOST_PPM = 1000000, PPM_PER_HZ = 50, MOST_HZ = 4000 };
    if (is_set(it, "FTRACE_OVERHEAD") &&
        expect(it,
               read_quantity(it->value, share_units, LEAST_PPM, MOST_PPM, &settings.overhead_ppm),
               "a share from 0.1% to 100%, such as 5%") &&
        !settings.sample_hz) {
        uint64_t hz = settings.overhead_ppm / PPM_PER_HZ;
        settings.sample_hz = hz < MOST_HZ ? hz : MOST_HZ;
        settings.budget_chose_rate = true;
    }
}

static void read_args(Variable *it, const char *directory) {
    if (!is_set(it, "FTRACE_ARGS"))
        return;
    char *list = read_list(it->value, directory);
    expect(it, list && patterns_split_by(list, ft_args_end_of_entry, &settings.args),
           "functions, or @ and a readable text file of at most 4 MiB");
}

void settings_read(const char *directory, bool complain) {
    Variable variable = {.complain = complain}, *it = &variable;
    settings.directory = directory;
    settings.may_complain = complain;
    if (is_set(it, "FTRACE_PATCH") && !is_word(it->value, "0"))
        expect(it, read_patterns(it->value, directory, &settings.patch),
               "1, or globs on the names of modules");
    if (is_set(it, "FTRACE_LIBCALLS"))
        expect(it, read_choice(it->value, "0", "1", &settings.libcalls), "0 or 1");
    if (is_set(it, "FTRACE_OUTPUT"))
        settings.output = it->value;
    if (is_set(it, "FTRACE_MODE"))
        expect(it, read_mode(it->value), "trace, summary or ring");
    if (is_set(it, "FTRACE_MAX_SIZE"))
        expect(it, read_quantity(it->value, size_units, 16 * KIB, GIB * GIB, &settings.max_size),
               "a size of at least 16K, such as 500M");
    if (is_set(it, "FTRACE_RING_SIZE"))
        expect(it, read_quantity(it->value, size_units, 64 * KIB, GIB, &settings.ring_size),
               "a size from 64K to 1G");
    if (is_set(it, "FTRACE_SAMPLE"))
        expect(it, read_quantity(it->value, rate_units, 0, 20000, &settings.sample_hz),
               "a rate of at most 20000 Hz, such as 1000");
    if (is_set(it, "FTRACE_SAMPLE_SOURCE"))
        expect(it, read_choice(it->value, "perf", "timer", &settings.sample_by_timer),
               "perf or timer");
    if (is_set(it, "FTRACE_SWITCHES"))
        expect(it, read_choice(it->value, "0", "1", &settings.switches), "0 or 1");
    if (is_set(it, "FTRACE_LOCKS"))
        expect(it, read_choice(it->value, "0", "1", &settings.locks), "0 or 1");
#ifdef FTRACE_ARCHIVE
    settings.locks &= expect(it, !settings.locks, "0 with libftrace.a, which cannot see locks");
#endif
    if (is_set(it, "FTRACE_CLOCK"))
        expect(it, read_choice(it->value, "auto", "monotonic", &settings.monotonic_clock),
               "auto or monotonic");
    read_filters(it, directory);
    read_schedule(it, directory);
    read_overhead(it);
    read_args(it, directory);
}
