#include "calls/values.h"

struct Values {
    gatomicrefcount references;
    const Signature *signature;
    guint count, tag_count, capacity;
    Value *items;
};

Signature *signature_new(void) {
    return g_new0(Signature, 1);
}

void signature_free(void *signature) {
    ValueField *fields = ((Signature *)signature)->fields;
    for (size_t i = 0; i <= FT_PLACE_RESULT; i++)
        g_clear_pointer(&fields[i].enumerators, g_hash_table_unref);
    g_free(signature);
}

void signature_add(Signature *signature, const FtValueRecord *record, const char *name,
                   const char *enumerators) {
    if (record->place > FT_PLACE_RESULT || signature->fields[record->place].name)
        return;
    ValueField *field = &signature->fields[record->place];
    *field =
        (ValueField){name, record->type <= FT_TYPE_TEXT ? record->type : FT_TYPE_UNKNOWN, NULL};
    if (*enumerators)
        field->enumerators = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, g_free);
    g_auto(GStrv) pairs = g_strsplit(enumerators, ";", -1);
    for (char **pair = pairs; *pair; pair++) {
        char *end;
        gint64 number = g_ascii_strtoll(*pair, &end, 10);
        if (*end == '=' && !g_hash_table_contains(field->enumerators, &number))
            g_hash_table_insert(field->enumerators, g_memdup2(&number, sizeof number),
                                g_strdup(end + 1));
    }
}

Values *values_ref(Values *values) {
    if (values)
        g_atomic_ref_count_inc(&values->references);
    return values;
}

void values_unref(void *data) {
    Values *values = data;
    if (!values || !g_atomic_ref_count_dec(&values->references))
        return;
    for (guint i = 0; i < values->count; i++)
        g_free((char *)values->items[i].text);
    g_free(values->items);
    g_free(values);
}

/* NULL if there are too many tags. */
static Value *place_for(Values *values, const Value *value) {
    bool is_tag = value->place == FT_PLACE_TAG;
    for (Value *item = values->items; item && item < values->items + values->count; item++)
        if (item->place == value->place && (!is_tag || g_str_equal(item->name, value->name))) {
            g_free((char *)item->text);
            return item;
        }
    if (is_tag && values->tag_count == MOST_TAGS)
        return NULL;
    values->tag_count += is_tag;
    if (values->count == values->capacity)
        values->items = g_renew(Value, values->items, values->capacity += 4);
    return &values->items[values->count++];
}

void values_add(Values **values, const Signature *signature, const Value *value) {
    if (!*values) {
        *values = g_new0(Values, 1);
        g_atomic_ref_count_init(&(*values)->references);
    }
    (*values)->signature = signature;
    Value *item = place_for(*values, value);
    if (!item)
        return;
    *item = *value;
    item->text = value->text ? g_memdup2(value->text, value->length + 1) : NULL;
}

void values_merge(Values **values, Values *later) {
    if (!*values) {
        *values = later;
        return;
    }
    for (guint i = 0; later && i < later->count; i++)
        values_add(values, later->signature, &later->items[i]);
    values_unref(later);
}

static Value value_at(const Values *values, const ValueField *field, uint32_t place) {
    for (guint i = 0; values && i < values->count; i++)
        if (values->items[i].place == place)
            return values->items[i];
    return (Value){.name = field->name, .place = place};
}

bool values_list(const Values *values, const Function *function, ValueList *list) {
    const Signature *signature =
        values && values->signature ? values->signature : function->signature;
    list->count = 0;
    list->result = signature
                       ? value_at(values, &signature->fields[FT_PLACE_RESULT], FT_PLACE_RESULT)
                       : (Value){0};
    for (uint32_t place = 0; signature && place < FT_MOST_ARGUMENTS; place++)
        if (signature->fields[place].name)
            list->arguments[list->count++] = value_at(values, &signature->fields[place], place);
    for (guint i = 0; values && i < values->count; i++)
        if (values->items[i].place == FT_PLACE_TAG)
            list->arguments[list->count++] = values->items[i];
    return list->count || list->result.name;
}

bool value_equal(const Value *a, const Value *b) {
    return a->type == b->type && a->number == b->number && a->length == b->length &&
           a->is_cut == b->is_cut && !a->text == !b->text &&
           g_strcmp0(a->enumerator, b->enumerator) == 0 &&
           (!a->text || memcmp(a->text, b->text, a->length) == 0);
}

guint value_hash(const Value *value) {
    uint64_t hash = value->number;
    for (uint32_t i = 0; i < value->length; i++)
        hash = hash * 1000003 + (uint8_t)value->text[i];
    return (guint)((hash ^ hash >> 32) * UINT64_C(0x9E3779B97F4A7C15) >> 32);
}

bool values_equal(const Values *a, const Values *b) {
    if (!a || !b || a->count != b->count)
        return a == b;
    for (guint i = 0; i < a->count; i++)
        if (!g_str_equal(a->items[i].name, b->items[i].name) ||
            !value_equal(&a->items[i], &b->items[i]))
            return false;
    return true;
}
