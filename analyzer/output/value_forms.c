#include "output/value_forms.h"

#include <inttypes.h>
#include <math.h>

double value_real(const Value *value) {
    double wide;
    float narrow;
    uint32_t low = (uint32_t)value->number;
    memcpy(&wide, &value->number, sizeof wide);
    memcpy(&narrow, &low, sizeof narrow);
    return value->type == FT_TYPE_FLOAT ? narrow : wide;
}

static bool is_real(const Value *value) {
    return value->type == FT_TYPE_FLOAT || value->type == FT_TYPE_DOUBLE;
}

/* With as few digits as give the same number back. */
static char *real_text(const Value *value) {
    static const char *const formats[] = {"%.6g",  "%.7g",  "%.8g", "%.9g",
                                          "%.15g", "%.16g", "%.17g"};
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    double real = value_real(value);
    for (size_t i = value->type == FT_TYPE_FLOAT ? 0 : 4; i < G_N_ELEMENTS(formats); i++) {
        double back = g_ascii_strtod(g_ascii_formatd(text, sizeof text, formats[i], real), NULL);
        if ((value->type == FT_TYPE_FLOAT ? (float)back : back) == real)
            break;
    }
    return g_strdup(isnan(real) ? "nan" : text);
}

static char *string_text(const Value *value, bool quotes) {
    GString *text = g_string_new(quotes ? "\"" : "");
    for (uint32_t i = 0; i < value->length; i++) {
        static const char special[] = "\n\r\t\"\\", letters[] = "nrt\"\\";
        char byte = value->text[i];
        const char *found = byte && quotes ? strchr(special, byte) : NULL;
        if (found)
            g_string_append_c(g_string_append_c(text, '\\'), letters[found - special]);
        else if (!byte)
            g_string_append(text, "\\x00");
        else
            g_string_append_c(text, byte);
    }
    g_string_append(g_string_append(text, quotes ? "\"" : ""), value->is_cut ? "…" : "");
    g_autofree char *raw = g_string_free(text, false);
    return text_safe(raw);
}

char *value_text(const Value *value, bool quotes) {
    if (value->enumerator)
        return text_safe(value->enumerator);
    switch (value->type) {
    case FT_TYPE_SIGNED:
        return g_strdup_printf("%" PRId64, (int64_t)value->number);
    case FT_TYPE_UNSIGNED:
        return g_strdup_printf("%" PRIu64, value->number);
    case FT_TYPE_BOOLEAN:
        return g_strdup(value->number ? "true" : "false");
    case FT_TYPE_FLOAT:
    case FT_TYPE_DOUBLE:
        return real_text(value);
    case FT_TYPE_POINTER:
        return g_strdup_printf("0x%" PRIx64, value->number);
    case FT_TYPE_TEXT:
        return value->text ? string_text(value, quotes) : g_strdup("NULL");
    default:
        return g_strdup("?");
    }
}

char *value_arguments_text(const ValueList *list) {
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < list->count; i++) {
        g_autofree char *name = text_safe(list->arguments[i].name);
        g_autofree char *value = value_text(&list->arguments[i], true);
        g_string_append_printf(text, "%s%s=%s", i ? ", " : "", name, value);
    }
    return g_string_free(text, false);
}

char *values_text(const Values *values, const Function *function, bool has_returned) {
    ValueList list;
    if (!values_list(values, function, &list))
        return g_strdup("");
    g_autofree char *arguments = value_arguments_text(&list);
    g_autofree char *result =
        list.result.name && has_returned ? value_text(&list.result, true) : NULL;
    return g_strconcat("(", arguments, ")", result ? " = " : NULL, result, NULL);
}

static char *string_literal(const Value *value) {
    GString *literal = g_string_new("\"");
    for (const char *at = value->text; at <= value->text + value->length; at += strlen(at) + 1) {
        g_autofree char *piece = text_json(at);
        g_string_append(literal, at > value->text ? "\\u0000" : "");
        g_string_append_len(literal, piece + 1, (gssize)strlen(piece) - 2);
    }
    return g_string_free(g_string_append_c(literal, '"'), false);
}

char *value_literal(const Value *value) {
    if (value->type == FT_TYPE_UNKNOWN || (value->type == FT_TYPE_TEXT && !value->text))
        return g_strdup("null");
    if (value->type == FT_TYPE_TEXT)
        return string_literal(value);
    g_autofree char *text = value_text(value, false);
    bool is_word = value->enumerator || value->type == FT_TYPE_POINTER ||
                   (is_real(value) && !isfinite(value_real(value)));
    return is_word ? text_json(text) : g_steal_pointer(&text);
}

void values_write_json(Json *json, const Values *values, const Function *function) {
    ValueList list;
    values_list(values, function, &list);
    json_begin_array(json, "args");
    for (const Value *value = list.arguments; value < list.arguments + list.count; value++) {
        g_autofree char *literal = value_literal(value);
        json_begin_object(json, NULL);
        json_string(json, "name", value->name);
        json_number(json, "value", literal);
        if (value->is_cut)
            json_bool(json, "cut", true);
        json_end_object(json);
    }
    json_end_array(json);
    g_autofree char *result = list.result.type ? value_literal(&list.result) : NULL;
    json_number(json, "result", result ? result : "null");
    if (list.result.is_cut)
        json_bool(json, "result_cut", true);
}

void values_write_cells(Table *table, Json *json, const Values *values, const Function *function) {
    ValueList list;
    bool has_any = !json && !table_is_for_people(table) && values_list(values, function, &list);
    g_autofree char *arguments = has_any ? value_arguments_text(&list) : NULL;
    g_autofree char *result = has_any && list.result.name ? value_text(&list.result, true) : NULL;
    if (json)
        values_write_json(json, values, function);
    table_text(table, arguments ? arguments : "");
    table_text(table, result ? result : "");
}
