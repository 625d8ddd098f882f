/* Calls summed by the value of an argument, a tag or the result. */
#ifndef ANALYZER_VALUE_GROUPS_H
#define ANALYZER_VALUE_GROUPS_H

#include "calls/survey.h"
#include "output/value_forms.h"

typedef struct {
    const Function *function; /* or NULL, to sum over functions and names */
    Value value;
    uint64_t calls;
    int64_t total_ns, self_ns, max_ns;
    CallId slowest;
} ValueGroup;

/* A set of ValueGroups, which owns them and their texts. */
GHashTable *value_groups_new(void);

void value_groups_add_call(GHashTable *groups, const Function *function, const Value *value,
                           const SurveyedCall *found);

/* Empties `part`. */
void value_groups_merge(GHashTable *whole, GHashTable *part);

/* By function and name, and then costliest first. Free the array alone. */
ValueGroup **value_groups_sorted(GHashTable *groups, guint *count);

/* 0 if they are of the same argument of the same function. */
int value_group_compare_fields(const ValueGroup *left, const ValueGroup *right);

void value_group_add(ValueGroup *sum, const ValueGroup *more);

#endif
