/* Streaming JSON. Text may hold any bytes: what is not UTF-8 becomes U+FFFD.
 *
 * `key` names a member of an object, and is NULL for an element of an array. Every function accepts
 * a NULL `json` and then does nothing, so that one piece of code can serve all formats. */
#ifndef OUTPUT_JSON_H
#define OUTPUT_JSON_H

#include <glib.h>

#include "output/output.h"

typedef struct Json Json;

/* Opens one of our documents, with its "schema". NULL unless the output's format is JSON.
 * For a Part, this and the next function only borrow and return the enclosing document. */
Json *json_begin_document(const Output *output);

/* Adds "warnings" (strings, or NULL for none), closes the document and frees `json`. */
void json_end_document(Json *json, const GPtrArray *warnings);

/* A bare writer, for other people's formats. With `in_html`, it writes no "<", so that the result
 * can stand inside a script element. */
Json *json_new(FILE *stream, bool in_html);
void json_free(Json *json);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Json, json_free)

void json_begin_object(Json *json, const char *key);
void json_end_object(Json *json);
void json_begin_array(Json *json, const char *key);
void json_end_array(Json *json);

void json_string(Json *json, const char *key, const char *text); /* NULL gives null */
void json_integer(Json *json, const char *key, int64_t value);
void json_real(Json *json, const char *key, double value);          /* null unless it is finite */
void json_number(Json *json, const char *key, const char *literal); /* such as "12.345" */
void json_bool(Json *json, const char *key, bool value);

#endif
