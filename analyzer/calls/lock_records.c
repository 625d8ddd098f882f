#include "calls/lock_records.h"

static void *lookup(GHashTable *table, uint32_t id) {
    return table ? g_hash_table_lookup(table, GUINT_TO_POINTER(id)) : NULL;
}

static void define(GHashTable **table, uint32_t id, const void *value, size_t size) {
    if (!*table)
        *table = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    if (id && !lookup(*table, id))
        g_hash_table_insert(*table, GUINT_TO_POINTER(id), g_memdup2(value, size));
}

void lock_records_add(LockRecords *records, const Record *record, GHashTable *modules) {
    if (record->kind == FT_RECORD_LOCKS) {
        records->are_recorded = true;
    } else if (record->kind == FT_RECORD_LOCK_SITE) {
        const FtLockSiteRecord *fields = &record->as.lock_site;
        SiteFrame frame = {fields->inner, lookup(modules, fields->module), fields->offset,
                           .is_short = fields->is_short};
        define(&records->frames, fields->id, &frame, sizeof frame);
    } else if (record->kind == FT_RECORD_LOCK_AREA) {
        const FtLockAreaRecord *fields = &record->as.lock_area;
        LockArea area = {lookup(modules, fields->module), fields->bias};
        define(&records->areas, fields->id, &area, sizeof area);
    } else if (record->kind == FT_RECORD_LOCK_ROLE) {
        SiteFrame *frame = lookup(records->frames, record->as.lock_role.site);
        if (frame) {
            frame->release = record->as.lock_role.release;
            frame->is_wrapper = !frame->release;
        }
    }
}

void lock_records_clear(LockRecords *records) {
    g_clear_pointer(&records->frames, g_hash_table_unref);
    g_clear_pointer(&records->areas, g_hash_table_unref);
}

const SiteFrame *lock_records_frame(const LockRecords *records, uint32_t site) {
    return lookup(records->frames, site);
}

const LockArea *lock_records_area(const LockRecords *records, uint32_t area) {
    return lookup(records->areas, area);
}
