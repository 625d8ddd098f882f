#include "output/text.h"

#include <json_object.h>
#include <string.h>

enum { WIDEST_PARAGRAPH = 100 };

static bool is_numbered(const Function *function, const char *shown) {
    return (strstr(shown, " #") || strstr(shown, "[#")) && !g_str_equal(shown, function->name);
}

const char *text_function_name(const Output *output, const Function *function) {
    const char *name = output->full_names ? function->long_name : function->short_name;
    if (output->owes_legend && output->format == FORMAT_TEXT && is_numbered(function, name))
        *output->owes_legend = true;
    return name;
}

static bool is_harmless(gunichar character) {
    bool is_noncharacter = (character & 0xfffe) == 0xfffe; /* XML forbids them */
    if (!g_unichar_validate(character) || is_noncharacter)
        return false;
    GUnicodeType type = g_unichar_type(character);
    return type != G_UNICODE_CONTROL && type != G_UNICODE_FORMAT &&
           type != G_UNICODE_LINE_SEPARATOR && type != G_UNICODE_PARAGRAPH_SEPARATOR;
}

char *text_safe(const char *text) {
    const char *next = text;
    while (g_ascii_isprint(*next))
        next++;
    GString *safe = g_string_new_len(text, next - text);
    while (*next) {
        if (is_harmless(g_utf8_get_char_validated(next, -1))) {
            const char *end = g_utf8_next_char(next);
            g_string_append_len(safe, next, end - next);
            next = end;
        } else {
            g_string_append_printf(safe, "\\x%02x", (unsigned char)*next++);
        }
    }
    return g_string_free(safe, FALSE);
}

static unsigned character_width(const char *at) {
    if (g_ascii_isprint(*at))
        return 1;
    gunichar character = g_utf8_get_char(at);
    if (g_unichar_iszerowidth(character))
        return 0;
    return g_unichar_iswide(character) ? 2 : 1;
}

unsigned text_width(const char *safe) {
    unsigned width = 0;
    for (; *safe; safe = g_utf8_next_char(safe))
        width += character_width(safe);
    return width;
}

/* The end of the longest start of `safe` that fits in `width`. */
static const char *advance(const char *safe, unsigned width) {
    for (; *safe && character_width(safe) <= width; safe = g_utf8_next_char(safe))
        width -= character_width(safe);
    return safe;
}

char *text_fit(const char *safe, unsigned width) {
    unsigned whole = text_width(safe);
    if (whole <= width)
        return g_strdup(safe);
    if (width == 0)
        return g_strdup("");
    unsigned head_width = (width - 1) / 3, tail_width = width - 1 - head_width;
    const char *tail = advance(safe, whole - tail_width);
    if (text_width(tail) > tail_width)
        tail = g_utf8_next_char(tail);
    return g_strdup_printf("%.*s…%s", (int)(advance(safe, head_width) - safe), safe, tail);
}

char *text_fit_start(const char *safe, unsigned width) {
    if (text_width(safe) <= width || width == 0)
        return text_fit(safe, width);
    return g_strdup_printf("%.*s…", (int)(advance(safe, width - 1) - safe), safe);
}

/* What follows the first "::" outside brackets, or NULL. */
static const char *after_scope(const char *name) {
    int depth = 0;
    for (const char *next = name; *next; next++) {
        if (depth == 0 && g_str_has_prefix(next, "::"))
            return next + strlen("::");
        depth += (strchr("<({", *next) != NULL) - (strchr(">)}", *next) != NULL);
    }
    return NULL;
}

char *text_fit_name(const char *safe, unsigned width) {
    if (text_width(safe) <= width || width < 2)
        return text_fit(safe, width);
    for (const char *rest = safe; rest; rest = after_scope(rest)) {
        const char *lead = rest == safe ? "" : "…";
        unsigned room = width - text_width(lead);
        if (text_width(rest) <= room)
            return g_strconcat(lead, rest, NULL);
        /* The class says more than the arguments do. */
        const char *member = after_scope(rest);
        if (member && after_scope(member))
            continue;
        const char *arguments = strpbrk(member ? member : rest, "<(");
        const char *end = advance(rest, room - 1);
        if (arguments && end > arguments)
            return g_strdup_printf("%s%.*s…", lead, (int)(end - rest), rest);
    }
    return text_fit(safe, width);
}

Style text_heat(double part, double whole) {
    if (whole <= 0 || part < NOTABLE_SHARE_OF_TIME * whole)
        return STYLE_PLAIN;
    return part < 0.1 * whole ? STYLE_YELLOW : STYLE_RED;
}

void text_put(const Output *output, Style style, const char *safe) {
    static const int codes[] = {
        [STYLE_BOLD] = 1,    [STYLE_DIM] = 2,    [STYLE_RED] = 31,
        [STYLE_YELLOW] = 33, [STYLE_GREEN] = 32,
    };
    if (output->colour && style != STYLE_PLAIN && *safe)
        fprintf(output->stream, "\033[%dm%s\033[0m", codes[style], safe);
    else
        fputs(safe, output->stream);
}

G_GNUC_PRINTF(1, 0) static char *format_safely(const char *format, va_list arguments) {
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    return text_safe(text);
}

void text_line(const Output *output, Style style, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *safe = format_safely(format, arguments);
    va_end(arguments);
    g_autofree char *fitted = text_fit(safe, output->width ? output->width : G_MAXUINT);
    text_put(output, style, fitted);
    fputc('\n', output->stream);
}

unsigned text_paragraph_width(const Output *output) {
    return output->width ? MIN(output->width, WIDEST_PARAGRAPH) : WIDEST_PARAGRAPH;
}

/* Where to end a line: at the last space that fits. Only a `strict` width splits a long word. */
static const char *line_end(const char *safe, unsigned width, bool strict) {
    const char *limit = advance(safe, width);
    if (!*limit)
        return limit;
    const char *space = memrchr(safe, ' ', limit - safe + 1);
    if (space)
        return space;
    return strict && limit > safe ? limit : strchrnul(limit, ' ');
}

/* The first line is indented by `indent`, and the others by twice that. */
static void wrap(const Output *output, Style style, const char *safe, unsigned width,
                 unsigned indent) {
    const char *rest = safe;
    do {
        unsigned margin = MIN(rest == safe ? indent : 2 * indent, width - 1);
        const char *end = line_end(rest, width - margin, output->width != 0);
        g_autofree char *line = g_strndup(rest, end - rest);
        fprintf(output->stream, "%*s", (int)margin, "");
        text_put(output, style, line);
        fputc('\n', output->stream);
        rest = end + strspn(end, " ");
    } while (*rest);
}

void text_paragraph(const Output *output, Style style, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *safe = format_safely(format, arguments);
    va_end(arguments);
    wrap(output, style, safe, text_paragraph_width(output), 0);
}

void text_item(const Output *output, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *safe = format_safely(format, arguments);
    va_end(arguments);
    wrap(output, STYLE_PLAIN, safe, output->width ? output->width : G_MAXUINT, 2);
}

char *text_markdown(const char *text) {
    g_autofree char *safe = text_safe(text);
    GString *escaped = g_string_new(NULL);
    for (const char *next = safe; *next; next++) {
        if (strchr("\\`*_[]<>|&~#@$!", *next))
            g_string_append_c(escaped, '\\');
        g_string_append_c(escaped, *next);
    }
    return g_string_free(escaped, FALSE);
}

char *text_markdown_code(const char *text) {
    g_autofree char *safe = text_safe(text);
    GString *code = g_string_new(safe);
    /* Nothing can be escaped in a code span, so a backtick is shown as other unsafe bytes are. A
     * table takes the backslash off a bar before it reads the span. */
    g_string_replace(code, "`", "\\x60", 0);
    g_string_replace(code, "\\|", "\\x5c|", 0);
    g_string_replace(code, "|", "\\|", 0);
    if (code->len > 0)
        g_string_append_c(g_string_prepend_c(code, '`'), '`');
    return g_string_free(code, FALSE);
}

char *text_json(const char *text) {
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    json_object *string = json_object_new_string(valid);
    char *quoted = g_strdup(json_object_to_json_string_ext(string, JSON_C_TO_STRING_NOSLASHESCAPE));
    json_object_put(string);
    return quoted;
}
