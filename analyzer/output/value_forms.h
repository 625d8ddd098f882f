/* A call's values, for people and for programs. The caller frees the texts, which are safe. */
#ifndef OUTPUT_VALUE_FORMS_H
#define OUTPUT_VALUE_FORMS_H

#include "calls/values.h"
#include "output/table.h"

/* Of a float or a double. */
double value_real(const Value *value);

/* 7, "key", RED, 0x7ffc10 or ?. Without `quotes`, a text is just itself. */
char *value_text(const Value *value, bool quotes);

/* id=7, key="a" */
char *value_arguments_text(const ValueList *list);

/* (id=7, key="a") = 3, to follow the function's name; or "". `has_returned` allows the result. */
char *values_text(const Values *values, const Function *function, bool has_returned);

/* A JSON number, string, boolean or null. */
char *value_literal(const Value *value);

/* Adds `args` and `result` to the open object. */
void values_write_json(Json *json, const Values *values, const Function *function);

/* The same as two cells, for columns that have a key only in CSV. */
void values_write_cells(Table *table, Json *json, const Values *values, const Function *function);

#endif
