#include "symbols/generated_names.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST_PARSED_LABEL = 4096 };

/* V8: "JS:*name /path/app.js:12:5". The mark after the colon is the tier. Names and paths may both
 * hold spaces, so a path starts at a slash or a scheme if there is one, and else is one word. */
#define V8_PATTERN                                                                                 \
    "^(?:JS|LazyCompile|Function|InterpretedFunction|Script|Eval):(?:[~^+*]'?)?"                   \
    "(?<symbol>(?<name>.*?) (?<file>(?:/|[a-z]+:).*?|\\S*):(?<line>\\d{1,9})(?::\\d+)?)$"

/* The JVM: "int java.util.List.indexOf(java.lang.Object)". */
#define JAVA_PATTERN "^[^\\s(:]+ (?<name>[^\\s(]+\\.[^(]+)\\((?<parameters>[^()]*)\\)$"

/* The class of a lambda has its address in its name, which differs from run to run. */
#define JAVA_ADDRESS_PATTERN "[./+]0x[0-9a-f]+"
#define JAVA_PACKAGE_PATTERN "[^\\s,]*\\."

static const GRegex *compiled(GRegex **regex, const char *pattern) {
    if (!*regex)
        *regex = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
    return *regex;
}

static char *without(const GRegex *regex, const char *text) {
    char *rest = g_regex_replace_literal(regex, text, -1, 0, "", 0, NULL);
    return rest ? rest : g_strdup(text);
}

static bool parse_v8(const char *label, GeneratedName *parsed) {
    static GRegex *form;
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(compiled(&form, V8_PATTERN), label, 0, &match))
        return false;
    g_autofree char *symbol = g_match_info_fetch_named(match, "symbol");
    g_autofree char *name = g_match_info_fetch_named(match, "name");
    g_autofree char *place = g_match_info_fetch_named(match, "file");
    g_autofree char *line = g_match_info_fetch_named(match, "line");
    g_autofree char *path = g_filename_from_uri(place, NULL, NULL);
    const char *slash = strrchr(place, '/');
    *parsed = (GeneratedName){
        .symbol = g_strconcat("JS:", symbol, NULL),
        .name = g_strdup(*name ? name : "(anonymous)"),
        .unit = g_strconcat(slash ? slash + 1 : place, ":", line, NULL),
        .file = g_strdup(path ? path : place),
        .line = (unsigned)strtoul(line, NULL, 10),
    };
    return true;
}

static bool parse_java(const char *label, GeneratedName *parsed) {
    static GRegex *form, *address, *package;
    g_autofree char *symbol = without(compiled(&address, JAVA_ADDRESS_PATTERN), label);
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(compiled(&form, JAVA_PATTERN), symbol, 0, &match))
        return false;
    g_autofree char *parameters = g_match_info_fetch_named(match, "parameters");
    *parsed = (GeneratedName){
        .symbol = g_strdup(symbol),
        .name = g_match_info_fetch_named(match, "name"),
        .unit = without(compiled(&package, JAVA_PACKAGE_PATTERN), parameters),
        .file = g_strdup(""),
    };
    return true;
}

GeneratedName generated_name_parse(const char *label) {
    GeneratedName parsed;
    if (strlen(label) <= LONGEST_PARSED_LABEL &&
        (parse_v8(label, &parsed) || parse_java(label, &parsed)))
        return parsed;
    return (GeneratedName){g_strdup(label), g_strdup(label), g_strdup(""), g_strdup(""), 0};
}

void generated_name_clear(GeneratedName *name) {
    g_free(name->symbol);
    g_free(name->name);
    g_free(name->unit);
    g_free(name->file);
}
