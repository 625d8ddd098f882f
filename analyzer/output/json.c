#include "output/json.h"

#include <inttypes.h>
#include <math.h>

#include "output/text.h"

enum { SCHEMA_VERSION = 1 };

/* json-c writes only whole trees, and a document may have millions of rows. So it quotes the
 * strings (text_json()), and the punctuation between the values is written here. */
struct Json {
    FILE *stream;
    bool in_html;
    const char *separator; /* to write before the next value */
    bool lent;             /* to a view that writes one part of the document */
};

Json *json_new(FILE *stream, bool in_html) {
    Json *json = g_new(Json, 1);
    *json = (Json){.stream = stream, .in_html = in_html, .separator = ""};
    return json;
}

void json_free(Json *json) {
    g_free(json);
}

static void print(Json *json, const char *text) {
    for (; *text; text++) {
        if (*text == '<' && json->in_html)
            fputs_unlocked("\\u003c", json->stream);
        else
            putc_unlocked(*text, json->stream);
    }
}

/* Nearly every key and name is printable ASCII with nothing to escape. */
static bool is_plain(const char *text) {
    while (*text >= ' ' && *text <= '~' && *text != '"' && *text != '\\')
        text++;
    return !*text;
}

static void write_text(Json *json, const char *text) {
    if (!is_plain(text)) {
        g_autofree char *quoted = text_json(text);
        print(json, quoted);
        return;
    }
    putc_unlocked('"', json->stream);
    print(json, text);
    putc_unlocked('"', json->stream);
}

/* Writes the key, if there is one. False if there is no document. */
static bool begin_value(Json *json, const char *key) {
    if (!json)
        return false;
    print(json, json->separator);
    json->separator = ",";
    if (key) {
        write_text(json, key);
        putc_unlocked(':', json->stream);
    }
    return true;
}

static void open_bracket(Json *json, const char *key, char bracket) {
    if (begin_value(json, key)) {
        putc_unlocked(bracket, json->stream);
        json->separator = "";
    }
}

static void close_bracket(Json *json, char bracket, const char *separator) {
    if (json) {
        putc_unlocked(bracket, json->stream);
        json->separator = separator;
    }
}

void json_begin_object(Json *json, const char *key) {
    open_bracket(json, key, '{');
}

/* A line for each row keeps a large document usable with grep, diff and an editor. */
void json_end_object(Json *json) {
    close_bracket(json, '}', ",\n");
}

void json_begin_array(Json *json, const char *key) {
    open_bracket(json, key, '[');
}

void json_end_array(Json *json) {
    close_bracket(json, ']', ",");
}

static void json_null(Json *json, const char *key) {
    json_number(json, key, "null");
}

void json_string(Json *json, const char *key, const char *text) {
    if (!text)
        json_null(json, key);
    else if (begin_value(json, key))
        write_text(json, text);
}

void json_integer(Json *json, const char *key, int64_t value) {
    char literal[sizeof "-9223372036854775808"];
    snprintf(literal, sizeof literal, "%" PRId64, value);
    json_number(json, key, literal);
}

void json_real(Json *json, const char *key, double value) {
    char literal[G_ASCII_DTOSTR_BUF_SIZE];
    if (isfinite(value))
        json_number(json, key, g_ascii_formatd(literal, sizeof literal, "%.12g", value));
    else
        json_null(json, key);
}

void json_number(Json *json, const char *key, const char *literal) {
    if (begin_value(json, key))
        print(json, literal);
}

void json_bool(Json *json, const char *key, bool value) {
    json_number(json, key, value ? "true" : "false");
}

Json *json_begin_document(const Output *output) {
    if (output->format != FORMAT_JSON)
        return NULL;
    if (output->part) {
        output->part->json->lent = true;
        return output->part->json;
    }
    Json *json = json_new(output->stream, false);
    json_begin_object(json, NULL);
    json_integer(json, "schema", SCHEMA_VERSION);
    return json;
}

void json_end_document(Json *json, const GPtrArray *warnings) {
    if (!json)
        return;
    if (json->lent) {
        json->lent = false;
        return;
    }
    json_begin_array(json, "warnings");
    for (guint i = 0; warnings && i < warnings->len; i++)
        json_string(json, NULL, warnings->pdata[i]);
    json_end_array(json);
    json_end_object(json);
    fputc('\n', json->stream);
    json_free(json);
}
