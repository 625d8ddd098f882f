#include "compare/budget.h"

#include <math.h>
#include <sys/stat.h>

#include "base/error.h"
#include "base/units.h"
#include "calls/function_match.h"

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"
#define NO_BREAK_SPACE "\xC2\xA0"

enum { LARGEST_FILE = 1 << 20 };

static const Limits built_in = {.threshold = 0.05,
                                .floor = 0.005,
                                .calls_increase = INFINITY,
                                .self_ns = INFINITY,
                                .total_ns = INFINITY,
                                .calls = INFINITY};

typedef enum { IN_DEFAULTS = 1 << 0, IN_TOTAL = 1 << 1, IN_FUNCTION = 1 << 2 } Scope;
typedef enum { VALUE_PERCENT, VALUE_TIME, VALUE_COUNT, VALUE_SWITCH } ValueType;

typedef struct {
    const char *name;
    ValueType type;
    size_t offset; /* in Limits */
    Scope scopes;
} Key;

static const Key keys[] = {
    {"threshold", VALUE_PERCENT, offsetof(Limits, threshold), IN_DEFAULTS | IN_TOTAL | IN_FUNCTION},
    {"floor", VALUE_PERCENT, offsetof(Limits, floor), IN_DEFAULTS | IN_FUNCTION},
    {"max-calls-increase", VALUE_PERCENT, offsetof(Limits, calls_increase),
     IN_DEFAULTS | IN_TOTAL | IN_FUNCTION},
    {"max-self-time", VALUE_TIME, offsetof(Limits, self_ns), IN_FUNCTION},
    {"max-total-time", VALUE_TIME, offsetof(Limits, total_ns), IN_TOTAL | IN_FUNCTION},
    {"max-calls", VALUE_COUNT, offsetof(Limits, calls), IN_TOTAL | IN_FUNCTION},
    {"ignore", VALUE_SWITCH, offsetof(Limits, ignore), IN_TOTAL | IN_FUNCTION},
};

typedef struct {
    Scope scope;
    char *pattern; /* in a [function PATTERN] */
    unsigned line;
    double values[G_N_ELEMENTS(keys)]; /* NAN where the section is silent */
} Section;

struct Budget {
    char *path;
    Section defaults;
    GPtrArray *sections; /* the others, in file order: later ones win */
};

static Section section_new(Scope scope) {
    Section section = {.scope = scope};
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        section.values[i] = NAN;
    return section;
}

static void free_section(void *section) {
    g_free(((Section *)section)->pattern);
    g_free(section);
}

Budget *budget_new(void) {
    Budget *budget = g_new(Budget, 1);
    *budget = (Budget){.defaults = section_new(IN_DEFAULTS),
                       .sections = g_ptr_array_new_with_free_func(free_section)};
    return budget;
}

void budget_free(Budget *budget) {
    g_ptr_array_unref(budget->sections);
    g_free(budget->path);
    g_free(budget);
}

/* ---- Values ---- */

static bool parse_switch(const char *text, double *value, GError **error) {
    g_autofree char *word = g_ascii_strdown(text, -1);
    *value = g_strv_contains((const char *[]){"true", "yes", "1", NULL}, word);
    return *value != 0 || g_strv_contains((const char *[]){"false", "no", "0", NULL}, word) ||
           fail(error, "'%s' is neither true nor false", text);
}

/* Takes a count as reports print it, too. */
static bool parse_count(const char *text, double *value, GError **error) {
    if (!g_regex_match_simple("^([0-9]+|[0-9]{1,3}(,[0-9]{3})+)$", text, 0, 0))
        return fail(error, "'%s' is not a count: give a whole number, as in 25000", text);
    g_autoptr(GString) digits = g_string_new(text);
    g_string_replace(digits, ",", "", 0);
    *value = g_ascii_strtod(digits->str, NULL);
    return true;
}

static bool parse_value(ValueType type, const char *text, double *value, GError **error) {
    if (type == VALUE_SWITCH)
        return parse_switch(text, value, error);
    if (g_ascii_strcasecmp(text, "none") == 0) {
        *value = INFINITY;
        return true;
    }
    if (type == VALUE_COUNT)
        return parse_count(text, value, error);
    int64_t ns = 0;
    double percent = 0;
    bool valid = type == VALUE_TIME ? parse_duration(text, &ns, error)
                                    : parse_percent(text, &percent, error);
    *value = type == VALUE_TIME ? (double)ns : percent / 100;
    return valid;
}

static bool set_key(Section *section, const char *name, const char *value, GError **error) {
    g_autofree char *spelling = g_strdelimit(g_ascii_strdown(name, -1), "_ ", '-');
    g_autoptr(GString) allowed = g_string_new("");
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        if (!(keys[i].scopes & section->scope))
            continue;
        if (strcmp(keys[i].name, spelling) == 0)
            return parse_value(keys[i].type, value, &section->values[i], error);
        g_string_append_printf(allowed, "%s%s", allowed->len ? ", " : "", keys[i].name);
    }
    return fail(error, "this section has no key '%s'. It takes %s", name, allowed->str);
}

bool budget_set_default(Budget *budget, const char *key, const char *value, GError **error) {
    return set_key(&budget->defaults, key, value, error);
}

/* ---- The file ---- */

static Section *begin_section(Budget *budget, const char *title, unsigned line, GError **error) {
    g_auto(GStrv) words = g_regex_split_simple("^\\s*(\\w+)\\s*(.*?)\\s*$", title, 0, 0);
    const char *kind = g_strv_length(words) > 2 ? words[1] : "";
    const char *pattern = *kind ? words[2] : "";
    if (!*pattern && g_ascii_strcasecmp(kind, "defaults") == 0)
        return &budget->defaults;
    if (g_ascii_strcasecmp(kind, *pattern ? "function" : "total") != 0) {
        fail(error, "[%s] is none of [defaults], [total] and [function PATTERN]", title);
        return NULL;
    }
    Section section = section_new(*pattern ? IN_FUNCTION : IN_TOTAL);
    section.pattern = g_strdup(pattern);
    section.line = line;
    g_ptr_array_add(budget->sections, g_memdup2(&section, sizeof section));
    return budget->sections->pdata[budget->sections->len - 1];
}

/* GKeyFile keeps no line numbers, so it is given one line at a time, under a heading of ours. */
static bool read_line(Budget *budget, Section **section, const char *line, unsigned number,
                      GError **error) {
    g_autoptr(GKeyFile) parsed = g_key_file_new();
    g_autofree char *text = g_strconcat(*line == '[' ? "" : "[line]\n", line, NULL);
    if (!g_utf8_validate(line, -1, NULL))
        return fail(error, "this is not UTF-8 text");
    if (!g_key_file_load_from_data(parsed, text, strlen(text), G_KEY_FILE_KEEP_TRANSLATIONS, NULL))
        return fail(error, "'%s' is neither a [section] nor key = value", line);

    g_autofree char *group = g_key_file_get_start_group(parsed);
    if (*line == '[') {
        *section = begin_section(budget, group, number, error);
        return *section != NULL;
    }
    if (!*section)
        return fail(error, "put [defaults], [total] or [function PATTERN] above this line");
    g_auto(GStrv) names = g_key_file_get_keys(parsed, group, NULL, NULL);
    g_autofree char *value = g_key_file_get_value(parsed, group, names[0], NULL);
    g_autofree char *unquoted = g_shell_unquote(value, NULL);
    return set_key(*section, names[0], unquoted ? unquoted : value, error);
}

static char *read_text(const char *path, GError **error) {
    struct stat status;
    if (stat(path, &status) == 0 && (status.st_size > LARGEST_FILE || S_ISCHR(status.st_mode))) {
        fail(error, "%s is no budget file: those are text files of at most 1 MiB", path);
        return NULL;
    }
    g_autofree char *text = NULL;
    size_t size = 0;
    if (!g_file_get_contents(path, &text, &size, error))
        return NULL;
    if (strlen(text) != size) {
        fail(error, "%s is not UTF-8 text. Save it as UTF-8", path);
        return NULL;
    }
    return g_strdup(text + (g_str_has_prefix(text, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0));
}

bool budget_load(Budget *budget, const char *path, GError **error) {
    g_autofree char *text = read_text(path, error);
    if (!text)
        return false;
    budget->path = g_strdup(path);
    g_autoptr(GString) spaced = g_string_new(text);
    g_string_replace(spaced, NO_BREAK_SPACE, " ", 0);
    /* A line's comment goes with its end. */
    g_auto(GStrv) lines = g_regex_split_simple("(?:[ \t][#;][^\r\n]*)?(?:\r\n|\r|\n|\\z)",
                                               spaced->str, G_REGEX_RAW, 0);
    Section *section = NULL;
    for (unsigned i = 0; lines[i]; i++) {
        const char *line = g_strstrip(lines[i]);
        if (*line && !strchr("#;", *line) && !read_line(budget, &section, line, i + 1, error)) {
            g_prefix_error(error, "%s:%u: ", path, i + 1);
            return false;
        }
    }
    return section || fail(error, "%s has no section, and so sets no limit", path);
}

/* ---- Look-up ---- */

static void apply(const Section *section, Limits *limits) {
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        void *place = (char *)limits + keys[i].offset;
        if (isnan(section->values[i]))
            continue;
        if (keys[i].type == VALUE_SWITCH)
            *(bool *)place = section->values[i] != 0;
        else
            *(double *)place = section->values[i];
    }
}

Limits budget_defaults(const Budget *budget) {
    Limits limits = built_in;
    apply(&budget->defaults, &limits);
    return limits;
}

GPtrArray *budget_patterns(const Budget *budget, const GPtrArray *functions) {
    GPtrArray *patterns = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < budget->sections->len; i++) {
        const Section *section = budget->sections->pdata[i];
        g_ptr_array_add(patterns, section->scope == IN_FUNCTION
                                      ? function_pattern_complete(functions, section->pattern)
                                      : NULL);
    }
    return patterns;
}

Limits budget_limits(const Budget *budget, const GPtrArray *patterns, const Function *function) {
    Limits limits = budget_defaults(budget);
    if (!function)
        limits.calls_increase = INFINITY; /* the functions' own counts say it better */
    for (guint i = 0; i < budget->sections->len; i++) {
        const Section *section = budget->sections->pdata[i];
        if (section->scope == IN_TOTAL ? !function
                                       : function && function_matches(function, patterns->pdata[i]))
            apply(section, &limits);
    }
    return limits;
}

bool budget_needs_every_call(const Budget *budget) {
    bool needs = isfinite(budget_defaults(budget).calls_increase);
    for (guint i = 0; i < budget->sections->len; i++) {
        Limits limits = built_in;
        apply(budget->sections->pdata[i], &limits);
        needs |=
            isfinite(limits.calls_increase) || isfinite(limits.calls) || isfinite(limits.total_ns);
    }
    return needs;
}

void budget_warn_unmatched(const Budget *budget, const GPtrArray *functions, GPtrArray *warnings) {
    for (guint i = 0; i < budget->sections->len; i++) {
        const Section *section = budget->sections->pdata[i];
        if (section->scope != IN_FUNCTION)
            continue;
        g_autoptr(GError) error = NULL;
        g_autoptr(GPtrArray) matches = functions_matching(functions, section->pattern, &error);
        if (!matches)
            g_ptr_array_add(warnings, g_strdup_printf("%s:%u: %s", budget->path, section->line,
                                                      error->message));
    }
}
