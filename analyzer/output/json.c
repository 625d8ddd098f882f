#include "output/json.h"

#include <math.h>
#include <string.h>
#include <yajl/yajl_gen.h>

enum { SCHEMA_VERSION = 1 };

struct Json {
    yajl_gen generator;
    FILE *stream;
    bool in_html;
    bool after_object;
    bool lent; /* to a view that writes one part of the document */
};

static void print(void *data, const char *text, size_t length) {
    Json *json = data;
    /* A line for each row keeps a large document usable with grep, diff and an editor. */
    bool ends_row = json->after_object && length == 1 && *text == ',';
    json->after_object = false;
    for (size_t i = 0; i < length; i++) {
        if (text[i] == '<' && json->in_html)
            fputs_unlocked("\\u003c", json->stream);
        else
            putc_unlocked(text[i], json->stream);
    }
    if (ends_row)
        putc_unlocked('\n', json->stream);
}

Json *json_new(FILE *stream, bool in_html) {
    Json *json = g_new(Json, 1);
    *json = (Json){.generator = yajl_gen_alloc(NULL), .stream = stream, .in_html = in_html};
    yajl_gen_config(json->generator, yajl_gen_print_callback, print, json);
    return json;
}

void json_free(Json *json) {
    if (json)
        yajl_gen_free(json->generator);
    g_free(json);
}

static void write_text(Json *json, const char *text) {
    g_autofree char *repaired =
        g_utf8_validate(text, -1, NULL) ? NULL : g_utf8_make_valid(text, -1);
    const char *valid = repaired ? repaired : text;
    yajl_gen_string(json->generator, (const unsigned char *)valid, strlen(valid));
}

/* Writes the key, if there is one. False if there is no document. */
static bool begin_value(Json *json, const char *key) {
    if (json && key)
        write_text(json, key);
    return json != NULL;
}

void json_begin_object(Json *json, const char *key) {
    if (begin_value(json, key))
        yajl_gen_map_open(json->generator);
}

void json_end_object(Json *json) {
    if (json) {
        yajl_gen_map_close(json->generator);
        json->after_object = true;
    }
}

void json_begin_array(Json *json, const char *key) {
    if (begin_value(json, key))
        yajl_gen_array_open(json->generator);
}

void json_end_array(Json *json) {
    if (json)
        yajl_gen_array_close(json->generator);
}

static void json_null(Json *json, const char *key) {
    if (begin_value(json, key))
        yajl_gen_null(json->generator);
}

void json_string(Json *json, const char *key, const char *text) {
    if (!text)
        json_null(json, key);
    else if (begin_value(json, key))
        write_text(json, text);
}

void json_integer(Json *json, const char *key, int64_t value) {
    if (begin_value(json, key))
        yajl_gen_integer(json->generator, value);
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
        yajl_gen_number(json->generator, literal, strlen(literal));
}

void json_bool(Json *json, const char *key, bool value) {
    if (begin_value(json, key))
        yajl_gen_bool(json->generator, value);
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
