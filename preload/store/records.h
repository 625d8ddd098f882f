/* The process's stream of records: all that is no event. Only inside a section. */
#ifndef PRELOAD_RECORDS_H
#define PRELOAD_RECORDS_H

#include "base/text.h"
#include "ftrace_record_format.h"

/* Starts the stream of a new process. */
void records_begin(void);

/* `strings` ends with NULL; one longer than 30,000 bytes is cut. Dropped if the file is full. */
void records_add(FtRecordKind kind, const void *fields, size_t size, const char *const *strings);
#define RECORD(kind, fields, ...) records_add(kind, &(fields), sizeof(fields), STRINGS(__VA_ARGS__))
#define RECORD_TEXT(kind, ...) records_add(kind, "", 0, STRINGS(__VA_ARGS__))

/* A warning for the report, once however often this place is reached. */
#define RECORD_NOTE_ONCE(text)                                                                     \
    do {                                                                                           \
        static bool noted;                                                                         \
        if (!noted)                                                                                \
            RECORD_TEXT(FT_RECORD_NOTE, text);                                                     \
        noted = true;                                                                              \
    } while (0)

/* A warning that holds for this process and its forked children, whenever they begin to record.
 * False if it has been given before, or too many have. With the lock held. */
bool records_note_for_good(const char *const *parts);
void records_repeat_notes(void);

/* For a trace that is not mapped: tells the reader at once whether calls would be lost if the
 * process were killed now. Does nothing if that has not changed. */
void records_note_holding(bool is_holding);

/* Packs what there is, and gives up the live block until the next record. */
void records_flush(void);

#endif
