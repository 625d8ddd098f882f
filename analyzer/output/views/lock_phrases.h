/* Words for waits, which --locks and --slowest share. */
#ifndef OUTPUT_VIEWS_LOCK_PHRASES_H
#define OUTPUT_VIEWS_LOCK_PHRASES_H

#include "locks/ranking.h"
#include "output/json.h"
#include "output/report.h"

const char *lock_site_name(const Output *output, const LockSite *site);

/* "cache.cc:31" or "", and "Cache::find (cache.cc:31)". The caller frees them. */
char *lock_site_place(const LockSite *site);
char *lock_site_text(const Output *output, const LockSite *site);

/* These add members to the open object: a site's, and the lists `locks` and `conditions`. */
void lock_site_write_json(Json *json, const LockSite *site);
void lock_rows_write_json(Json *json, LockClass class, const GPtrArray *rows, guint count);

/* What a thread waited for during one call, if locks were recorded: a sentence for each of at most
 * `most` notable locks, or those two lists. */
void call_waits_write_text(const Report *report, const ThreadInfo *thread, const Call *call,
                           guint most, bool is_indented);
void call_waits_write_json(const Report *report, const ThreadInfo *thread, const Call *call,
                           Json *json);

#endif
