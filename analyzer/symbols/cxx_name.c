#include "symbols/cxx_name.h"

#include <string.h>

static inline bool starts_with(Span text, const char *prefix) {
    size_t length = strlen(prefix);
    return (size_t)(text.end - text.start) >= length && *text.start == *prefix &&
           memcmp(text.start, prefix, length) == 0;
}

static inline bool skip(Span *text, const char *prefix) {
    bool found = starts_with(*text, prefix);
    if (found)
        text->start += strlen(prefix);
    return found;
}

static bool is_word_byte(char byte) {
    return g_ascii_isalnum(byte) || byte == '_' || byte == '$' || (byte & 0x80);
}

static void append_span(GString *string, Span span) {
    g_string_append_len(string, span.start, span.end - span.start);
}

/* ---- Matching brackets ---- */

/* The length of the operator's symbol at the start of `text`, which follows the word "operator". */
static size_t operator_length(Span text) {
    static const char *const longest_first[] = {
        "<=>", "<<=", ">>=", "->*", "()", "[]", "<<", ">>", "<=", ">=", "->", "++", "--",
        "&&",  "||",  "==",  "!=",  "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "\"\" "};
    for (size_t i = 0; i < G_N_ELEMENTS(longest_first); i++)
        if (starts_with(text, longest_first[i]))
            return strlen(longest_first[i]);
    return text.start < text.end && strchr("<>+-*/%&|^~!=,", *text.start) ? 1 : 0;
}

/* `limit` is how far back it may look, and must not be inside a word. */
static bool follows_operator_keyword(const char *at, const char *limit) {
    const ptrdiff_t length = (ptrdiff_t)strlen("operator");
    return at - limit >= length && at[-1] == 'r' && memcmp(at - length, "operator", length) == 0 &&
           (at - limit == length || !is_word_byte(at[-length - 1]));
}

/* The first of `stops` that is outside all brackets in `text`, or its end. Inside parentheses,
 * angle brackets may be comparisons and do not count. */
static const char *find_outside_brackets(Span text, const char *stops) {
    /* Names run to kilobytes, in stretches too short for strcspn() to pay off. */
    static const bool matters[UCHAR_MAX + 1] = {
        ['\0'] = 1, ['<'] = 1, ['>'] = 1, ['('] = 1, [')'] = 1, ['{'] = 1, ['}'] = 1, [','] = 1};
    size_t angles = 0, parentheses = 0;
    for (const char *at = text.start; at < text.end; at++) {
        while (!matters[(unsigned char)*at])
            at++;
        if (at >= text.end)
            break;
        if (follows_operator_keyword(at, text.start) && operator_length((Span){at, text.end})) {
            at += operator_length((Span){at, text.end}) - 1;
        } else if (!angles && !parentheses && strchr(stops, *at)) {
            return at;
        } else if (*at == '(' || *at == '{') {
            parentheses++;
        } else if (parentheses) {
            parentheses -= *at == ')' || *at == '}';
        } else if (*at == '<') {
            bool is_operator = at[-1] == ')' || at[-1] == '<' || at[1] == '<' || at[1] == '=';
            angles += !is_operator;
        } else if (*at == '>' && angles) {
            angles--;
        }
    }
    return text.end;
}

bool cxx_list_take_item(Span *contents, Span *item) {
    while (skip(contents, " ") || skip(contents, ","))
        continue;
    *item = (Span){contents->start, find_outside_brackets(*contents, ",")};
    contents->start = item->end;
    while (item->end > item->start && item->end[-1] == ' ')
        item->end--;
    return item->start < item->end;
}

/* ---- Outlines ---- */

typedef struct {
    Span rest;
    CxxName *name;
    bool is_item;
    size_t kept; /* how much of the outline is a prefix such as "virtual thunk to " */
} Parser;

static void read_list(Parser *parser) {
    Span *rest = &parser->rest;
    CxxList list = {.position = parser->name->outline->len, .bracket = *rest->start++};
    const char *closer = list.bracket == '<' ? ">" : ")";
    list.contents = (Span){rest->start, find_outside_brackets(*rest, closer)};
    rest->start = list.contents.end;
    skip(rest, closer);

    list.qualifiers.start = rest->start;
    while (list.bracket == '(' && (skip(rest, " const") || skip(rest, " volatile") ||
                                   skip(rest, " &&") || skip(rest, " &")))
        continue;
    list.qualifiers.end = rest->start;
    g_array_append_val(parser->name->lists, list);
}

/* Mangling does not mark inline namespaces, but libraries name them after a version. */
static bool is_inline_namespace(Span word) {
    static const char *const prefixes[] = {"__cxx", "__ndk", "__n", "__", "_V", "_v", "v", "lts_"};
    if (starts_with(word, "json_abi"))
        return true;
    for (size_t i = 0; i < G_N_ELEMENTS(prefixes); i++) {
        Span version = word;
        if (skip(&version, prefixes[i]) && g_ascii_isdigit(*version.start) &&
            version.start + strspn(version.start, "0123456789_") == version.end)
            return true;
    }
    return false;
}

static bool can_drop_scope(const Parser *parser, Span word) {
    if (parser->is_item) /* a lambda is known by its function */
        return !starts_with(parser->rest, "::{");
    return parser->name->outline->len > parser->kept && is_inline_namespace(word);
}

static void read_operator(Parser *parser) {
    Span *rest = &parser->rest;
    Span symbol = {rest->start, rest->start + operator_length(*rest)};
    append_span(parser->name->outline, symbol);
    rest->start = symbol.end;
    if (starts_with(*rest, " <")) { /* as in operator< <int> */
        rest->start++;
    } else if (symbol.start == symbol.end && skip(rest, " ")) { /* new, delete or a conversion */
        g_string_append_c(parser->name->outline, ' ');
        parser->is_item = true;
    }
}

static void read_word(Parser *parser) {
    Span *rest = &parser->rest;
    Span word = {rest->start, rest->start};
    while (word.end < rest->end && is_word_byte(*word.end))
        word.end++;
    rest->start = word.end;
    if (starts_with(*rest, "::") && can_drop_scope(parser, word)) {
        skip(rest, "::");
        return;
    }
    append_span(parser->name->outline, word);
    if (follows_operator_keyword(word.end, word.start))
        read_operator(parser);
}

static bool at_list(const Parser *parser) {
    const GString *outline = parser->name->outline;
    if (*parser->rest.start != '(')
        return *parser->rest.start == '<';
    /* Other parentheses belong to a cast or to a function type, and stay. */
    return outline->len > 0 && outline->str[outline->len - 1] != ' ' &&
           (!parser->is_item || outline->str[outline->len - 1] != ')' ||
            g_str_has_suffix(outline->str, "operator()"));
}

/* A return type may be any expression, which is passed over as a list. */
static bool skip_to_decltype_list(Parser *parser) {
    return !parser->is_item && starts_with(parser->rest, "decltype (") &&
           skip(&parser->rest, "decltype ");
}

/* Outside lists, these end a return type, unless they are inside {unnamed type#1} and its kin. */
static bool at_separator(const Parser *parser) {
    Span rest = parser->rest;
    return !parser->is_item && strchr(" *&()", *rest.start) && !starts_with(rest, " type#") &&
           !starts_with(rest, " arg#");
}

static void read_separator(Parser *parser) {
    Span *rest = &parser->rest;
    if (starts_with(*rest, " [clone ")) {
        append_span(parser->name->outline, *rest);
        rest->start = rest->end;
    } else if (starts_with(*rest, ")")) { /* the rest of the return type in void (*f(int))(char) */
        rest->start = rest->end;
    } else {
        rest->start++;
        g_string_truncate(parser->name->outline, parser->kept);
        g_array_set_size(parser->name->lists, 0);
    }
}

static void read_next(Parser *parser) {
    Span *rest = &parser->rest;
    GString *outline = parser->name->outline;
    if (skip(rest, "(anonymous namespace)::"))
        return;
    if (parser->is_item &&
        skip(rest, "basic_string<char, std::char_traits<char>, std::allocator<char> >")) {
        g_string_append(outline, "string");
    } else if (skip(rest, "decltype(nullptr)")) {
        g_string_append(outline, "nullptr_t");
    } else if (skip(rest, "[abi:")) {
        while (rest->start < rest->end && *rest->start++ != ']')
            continue;
    } else if (at_list(parser) || skip_to_decltype_list(parser)) {
        read_list(parser);
    } else if (is_word_byte(*rest->start)) {
        read_word(parser);
    } else if (at_separator(parser)) {
        read_separator(parser);
    } else {
        g_string_append_c(outline, *rest->start++);
    }
}

static CxxName *parse(Span text, Span prefix, bool is_item) {
    CxxName *name = g_new(CxxName, 1);
    name->outline = g_string_new_len(prefix.start, prefix.end - prefix.start);
    name->lists = g_array_new(FALSE, FALSE, sizeof(CxxList));
    Parser parser = {text, name, is_item, name->outline->len};
    while (parser.rest.start < parser.rest.end)
        read_next(&parser);
    return name;
}

static void add_missing_template_list(CxxName *name) {
    size_t count = name->lists->len;
    if (count == 0)
        return;
    const CxxList *last = &g_array_index(name->lists, CxxList, count - 1);
    if (count == 1 || last[-1].position != last->position) {
        Span nothing = {last->contents.start, last->contents.start};
        CxxList empty = {last->position, '<', nothing, nothing};
        g_array_insert_val(name->lists, count - 1, empty);
    }
}

CxxName *cxx_name_of_function(const char *demangled) {
    static const char *const prefixes[] = {"non-virtual thunk to ",      "virtual thunk to ",
                                           "covariant return thunk to ", "TLS init function for ",
                                           "TLS wrapper function for ",  "transaction clone for "};
    Span text = {demangled, demangled + strlen(demangled)};
    for (size_t i = 0; i < G_N_ELEMENTS(prefixes); i++)
        skip(&text, prefixes[i]);
    CxxName *name = parse(text, (Span){demangled, text.start}, false);
    add_missing_template_list(name);
    return name;
}

CxxName *cxx_name_of_item(Span item) {
    return parse(item, (Span){item.start, item.start}, true);
}

void cxx_name_free(CxxName *name) {
    if (!name)
        return;
    g_string_free(name->outline, TRUE);
    g_array_unref(name->lists);
    g_free(name);
}
