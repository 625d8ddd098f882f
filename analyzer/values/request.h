/* The entries of --args that leave the types to the debug information. */
#ifndef VALUES_REQUEST_H
#define VALUES_REQUEST_H

#include "values/parameters.h"

typedef struct {
    guint index; /* among all entries */
    char *glob;
    char **choices; /* such as request->id; NULL for every parameter */
} Request;

/* Of Request. `list` is the value of FTRACE_ARGS, which may name a file. Fails on bad syntax. */
GPtrArray *requests_parse(const char *list, GError **error);

/* An entry without the list in brackets at its end. The caller frees it. */
char *request_glob(const char *entry);

/* What a choice is called in reports. The caller frees it. */
char *choice_name(const char *choice);

/* Fails with the reason, such as "there is no member 'id'". */
bool choice_find(const char *choice, const Parameters *parameters, Object *object, GError **error);

#endif
