#include "base/cxx_forms.h"

#include <string.h>

static bool starts_with(const char *text, const char *prefix) {
    return *text == *prefix && strncmp(text, prefix, strlen(prefix)) == 0;
}

static bool skip(const char **text, const char *prefix) {
    bool found = starts_with(*text, prefix);
    *text += found ? strlen(prefix) : 0;
    return found;
}

static bool is_word_byte(char byte) {
    return ((byte | ' ') >= 'a' && (byte | ' ') <= 'z') || (byte >= '0' && byte <= '9') ||
           byte == '_' || byte == '$' || (byte & 0x80);
}

const char *cxx_past_word(const char *at) {
    static const char longest_first[][4] = {"<=>", "<<=", ">>=", "->*", "()", "<<",
                                            ">>",  "<=",  ">=",  "->",  "<",  ">"};
    const char *end = at;
    while (is_word_byte(*end))
        end++;
    if (end - at != (ptrdiff_t)strlen("operator") || !starts_with(at, "operator"))
        return end;
    for (size_t i = 0; i < COUNT_OF(longest_first); i++)
        if (skip(&end, longest_first[i]))
            return end;
    return end + starts_with(end, ",(");
}

/* Past the bracket that closes the list that `at` is in. Inside parentheses, angle brackets may be
 * comparisons and do not count. */
static const char *past_end(const char *at, bool is_angled) {
    size_t angles = is_angled, others = !is_angled;
    while (angles || others) {
        if (!*at || *at == '\n')
            return NULL;
        if (is_word_byte(*at)) {
            at = cxx_past_word(at);
            continue;
        }
        if (*at == '(' || *at == '{')
            others++;
        else if (others)
            others -= *at == ')' || *at == '}';
        else if (*at == '<')
            angles += at[-1] != ')';
        else
            angles -= *at == '>' && at[-1] != '-';
        at++;
    }
    return at;
}

const char *cxx_past_list(const char *at) {
    return past_end(at + 1, *at == '<');
}

/* Libraries name their inline namespaces after a version. */
static bool is_inline_namespace(const char *word, const char *end) {
    static const char prefixes[][6] = {"__cxx", "__ndk", "__n", "__", "_V", "_v", "v", "lts_"};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++) {
        const char *version = word;
        if (skip(&version, prefixes[i]) && *version != '_' && version < end &&
            version + strspn(version, "0123456789_") == end)
            return true;
    }
    return starts_with(word, "json_abi");
}

/* Past what a shorter form may leave out at `at`, or `at`. */
static const char *past_omissible(const char *at, bool is_first, bool is_in_list) {
    const char *end = cxx_past_word(at);
    if (end > at)
        return starts_with(end, "::") && (is_in_list || (!is_first && is_inline_namespace(at, end)))
                   ? end + 2
                   : at;
    if (skip(&end, "(anonymous namespace)::"))
        return end;
    if (starts_with(at, "[abi:"))
        return at + strcspn(at, "]") + (strchr(at, ']') != NULL);
    end += starts_with(at, " <"); /* as in operator< <int> */
    if (*end != '<' && *end != '(')
        return at;
    if (!(end = cxx_past_list(end)))
        return at + strlen(at);
    while (*at == '(' && (skip(&end, " const") || skip(&end, " volatile") || skip(&end, " &&") ||
                          skip(&end, " &")))
        continue;
    return end;
}

static const char *past_token(const char *at) {
    return is_word_byte(*at) ? cxx_past_word(at) : at + (*at != '\0');
}

void cxx_add_outline(Text *outline, const char *name) {
    for (const char *at = name, *next; *at; at = next)
        if ((next = past_omissible(at, outline->length == 0, false)) == at) {
            next = past_token(at);
            text_add_bytes(outline, at, (size_t)(next - at));
        }
}

/* A parenthesis that opens no list must not be taken for one that does. */
static bool have_same_token(const char *form, const char *name) {
    const char *anonymous = "(anonymous namespace)";
    size_t length = (size_t)(past_token(name) - name);
    return past_token(form) == form + length && strncmp(form, name, length) == 0 &&
           starts_with(form, anonymous) == starts_with(name, anonymous);
}

static bool skip_synonyms(const char **form, const char **name) {
    static const char *const pairs[][2] = {
        {"string", "basic_string<char, std::char_traits<char>, std::allocator<char> >"},
        {"nullptr_t", "decltype(nullptr)"}};
    for (size_t i = 0; i < COUNT_OF(pairs); i++)
        if (starts_with(*form, pairs[i][0]) && skip(name, pairs[i][1]))
            return skip(form, pairs[i][0]);
    return false;
}

bool cxx_is_form_of(const char *form, const char *name) {
    const char *first = name;
    for (int depth = 0; name;) {
        form += strspn(form, " ");
        name += strspn(name, " ");
        if (!*name || (depth == 0 && strcmp(form, "*") == 0))
            return !*form || strcmp(form, "*") == 0;
        if (skip_synonyms(&form, &name))
            continue;
        if (starts_with(form, ", ...>") && *name == ',')
            form += strlen(", ...");
        if (have_same_token(form, name)) {
            depth += (*name == '<' || *name == '(') - (*name == '>' || *name == ')');
            form = past_token(form);
            name = past_token(name);
        } else if (*form == '>' && *name == ',') {
            name = past_end(name, true);
            name -= name != NULL;
        } else {
            const char *next = past_omissible(name, name == first, depth > 0);
            name = next > name ? next : NULL;
        }
    }
    return false;
}
