#include "output/value_groups.h"

#include <stdlib.h>

#include "trace/clock.h"

static void free_group(void *group) {
    g_free((char *)((ValueGroup *)group)->value.text);
    g_free(group);
}

static guint hash_group(const void *key) {
    const ValueGroup *group = key;
    return value_hash(&group->value) +
           (group->function ? 31 * g_str_hash(group->value.name) + group->function->index : 0);
}

int value_group_compare_fields(const ValueGroup *left, const ValueGroup *right) {
    if (left->function != right->function)
        return left->function->index < right->function->index ? -1 : 1;
    return left->function ? strcmp(left->value.name, right->value.name) : 0;
}

static gboolean same_group(const void *left, const void *right) {
    const ValueGroup *a = left, *b = right;
    return value_group_compare_fields(a, b) == 0 && value_equal(&a->value, &b->value);
}

GHashTable *value_groups_new(void) {
    return g_hash_table_new_full(hash_group, same_group, free_group, NULL);
}

void value_group_add(ValueGroup *sum, const ValueGroup *more) {
    if (!sum->calls || more->max_ns > sum->max_ns ||
        (more->max_ns == sum->max_ns && call_id_compare(more->slowest, sum->slowest) < 0)) {
        sum->max_ns = more->max_ns;
        sum->slowest = more->slowest;
    }
    sum->calls += more->calls;
    sum->total_ns = MIN(sum->total_ns + more->total_ns, MAX_NS);
    sum->self_ns = MIN(sum->self_ns + more->self_ns, MAX_NS);
}

static void add_group(GHashTable *groups, const ValueGroup *more) {
    ValueGroup *group = g_hash_table_lookup(groups, more);
    if (group)
        return value_group_add(group, more);
    const Value *value = &more->value;
    group = g_memdup2(more, sizeof *more);
    group->value.text = value->text ? g_memdup2(value->text, value->length + 1) : NULL;
    g_hash_table_add(groups, group);
}

void value_groups_add_call(GHashTable *groups, const Function *function, const Value *value,
                           const SurveyedCall *found) {
    const Call *call = &found->call;
    add_group(groups, &(ValueGroup){function, *value, 1, call->total_ns, call->self_ns,
                                    call->total_ns, found->id});
}

void value_groups_merge(GHashTable *whole, GHashTable *part) {
    GHashTableIter each;
    g_hash_table_iter_init(&each, part);
    for (void *group; g_hash_table_iter_next(&each, &group, NULL); g_hash_table_iter_remove(&each))
        add_group(whole, group);
}

static int by_field_and_falling_time(const void *left, const void *right) {
    const ValueGroup *a = *(ValueGroup *const *)left, *b = *(ValueGroup *const *)right;
    int order = value_group_compare_fields(a, b);
    if (order)
        return order;
    if (a->total_ns != b->total_ns)
        return a->total_ns > b->total_ns ? -1 : 1;
    return call_id_compare(a->slowest, b->slowest);
}

ValueGroup **value_groups_sorted(GHashTable *groups, guint *count) {
    ValueGroup **sorted = (ValueGroup **)g_hash_table_get_keys_as_array(groups, count);
    qsort(sorted, *count, sizeof(ValueGroup *), by_field_and_falling_time);
    return sorted;
}
