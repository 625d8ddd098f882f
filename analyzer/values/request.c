#include "values/request.h"

#include "base/error.h"
#include "ftrace_args.h"
#include "ftrace_format.h"

#define TEXT_CAST "(char*)"
#define NAME "[A-Za-z_$\\x80-\\xff][\\w$\\x80-\\xff]*"
#define CHOICE "^(\\(char\\*\\))?\\**" NAME "((->|\\.)" NAME "|\\[\\d{1,9}\\])*$"

static void request_free(void *data) {
    Request *request = data;
    g_free(request->glob);
    g_strfreev(request->choices);
    g_free(request);
}

/* The bracket that the entry's last character closes, or NULL. */
static const char *find_list(const char *entry) {
    int depth = 0;
    if (!g_str_has_suffix(entry, ")") || g_str_has_suffix(entry, "operator()"))
        return NULL;
    for (const char *at = entry + strlen(entry); at-- > entry;)
        if ((depth += (*at == ')') - (*at == '(')) == 0)
            return at;
    return NULL;
}

char *request_glob(const char *entry) {
    const char *list = find_list(entry);
    return g_strchomp(list ? g_strndup(entry, (size_t)(list - entry)) : g_strdup(entry));
}

static bool read_choices(Request *request, const char *list, GError **error) {
    g_autoptr(GString) text = g_string_new_len(list + 1, (gssize)strlen(list) - 2);
    g_string_replace(text, " ", "", 0);
    g_string_replace(text, "\t", "", 0);
    request->choices = g_strsplit(text->str, ",", -1);
    if (g_strv_length(request->choices) > FT_MOST_ARGUMENTS)
        return fail(error, "--args takes at most %d values of one function", FT_MOST_ARGUMENTS);
    for (char **choice = request->choices; *choice; choice++)
        if (!g_regex_match_simple(CHOICE, *choice, G_REGEX_RAW, 0))
            return fail(error,
                        "--args: '%s' is no parameter or member. Write something like "
                        "serve(key, request->id, argv[1], (char *)item.data)",
                        *choice);
    return true;
}

static bool add_request(GPtrArray *requests, char *entry, guint index, GError **error) {
    int depth = 0;
    for (const char *at = entry; *at && depth >= 0; at++)
        depth += (*at == '(') - (*at == ')');
    const char *list = find_list(entry);
    if (depth || list == entry)
        return fail(error, "--args: '%s' %s", entry,
                    depth ? "has an unmatched bracket" : "names no function");
    if (ft_args_is_explicit(entry))
        return true;
    Request *request = g_new0(Request, 1);
    g_ptr_array_add(requests, request);
    request->index = index;
    request->glob = request_glob(entry);
    return !list || read_choices(request, list, error);
}

/* Counts the entries just as the shim does. */
GPtrArray *requests_parse(const char *list, GError **error) {
    g_autofree char *stripped = g_strstrip(g_strdup(list));
    g_autofree char *contents = NULL;
    if (*stripped == '@' && !g_file_get_contents(stripped + 1, &contents, NULL, error))
        return NULL;
    const char *at = contents ? contents : stripped;
    at += g_str_has_prefix(at, "\xEF\xBB\xBF") ? 3 : 0;
    g_autoptr(GPtrArray) requests = g_ptr_array_new_with_free_func(request_free);
    for (guint index = 0; *(at += strspn(at, ", \t\r\n"));) {
        const char *end = ft_args_end_of_entry(at);
        g_autofree char *entry = g_strchomp(g_strndup(at, (size_t)(end - at)));
        if (*entry && !add_request(requests, entry, index++, error))
            return NULL;
        at = end + (*end == '#' ? strcspn(end, "\r\n") : 0);
    }
    return g_steal_pointer(&requests);
}

char *choice_name(const char *choice) {
    return g_strdup(choice + (g_str_has_prefix(choice, TEXT_CAST) ? strlen(TEXT_CAST) : 0));
}

static char *take_name(const char **at) {
    const char *start = *at;
    *at += strcspn(start, "-.[");
    return g_strndup(start, (size_t)(*at - start));
}

static bool find_root(const char *name, const Parameters *parameters, Object *object) {
    const Parameter *all = (const Parameter *)parameters->list->data;
    for (guint i = 0; i < parameters->list->len; i++)
        if (g_str_equal(all[i].name, name)) {
            *object = all[i].object;
            return true;
        }
    if (!parameters->list->len || !g_str_equal(all->name, "this"))
        return false;
    *object = all->object;
    return object_select(object, name);
}

bool choice_find(const char *choice, const Parameters *parameters, Object *object, GError **error) {
    bool is_text = g_str_has_prefix(choice, TEXT_CAST);
    const char *at = choice + (is_text ? strlen(TEXT_CAST) : 0);
    size_t stars = strspn(at, "*");
    at += stars;
    g_autofree char *root = take_name(&at);
    if (!find_root(root, parameters, object))
        return fail(error, "it has no parameter '%s'", root);
    while (*at) {
        int length = (int)(at - choice);
        if (*at == '[') {
            if (!object_index(object, g_ascii_strtoll(at + 1, NULL, 10)))
                return fail(error, "%.*s has no elements of a known size", length, choice);
            at = strchr(at, ']') + 1;
            continue;
        }
        at += *at == '.' ? 1 : strlen("->");
        g_autofree char *member = take_name(&at);
        if (!object_select(object, member))
            return fail(error, "the debug information has no member '%s' in %.*s", member, length,
                        choice);
    }
    for (; stars > 0; stars--)
        if (!object_index(object, 0))
            return fail(error, "it is no pointer to a known type");
    object->is_text = is_text;
    return true;
}
