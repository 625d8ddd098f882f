#include "attach/edits.h"

#include <string.h>

typedef struct {
    const Target *target;
    Editing *editing;
    GPtrArray *threads;    /* of Tracee */
    GArray *interruptions; /* program counters that signal handlers will return to */
    bool has_left_any;

    /* Edits are written a page at a time. The second is for one that crosses into it. */
    uint64_t page;
    uint8_t bytes[2 * PAGE_BYTES];
    size_t valid, changed_begin, changed_end;
} Writer;

static int compare_edits(const void *left, const void *right) {
    const FtEdit *first = left, *second = right;
    return (first->address > second->address) - (first->address < second->address);
}

/* The kernel can give up between two pages if it has to fetch the second, so it has that first. */
static void flush(Writer *writer) {
    if (writer->changed_end > PAGE_BYTES) {
        uint8_t byte;
        if (target_read(writer->target, writer->page + PAGE_BYTES, &byte, 1))
            target_write(writer->target, writer->page + PAGE_BYTES, &byte, 1);
    }
    if (writer->changed_end && !target_write(writer->target, writer->page + writer->changed_begin,
                                             writer->bytes + writer->changed_begin,
                                             writer->changed_end - writer->changed_begin))
        writer->has_left_any = true;
    writer->page = writer->changed_end = 0;
}

/* NULL if nothing is mapped there. */
static uint8_t *bytes_of(Writer *writer, const FtEdit *edit) {
    uint64_t offset = edit->address % PAGE_BYTES, page = edit->address - offset;
    if (page != writer->page) {
        flush(writer);
        writer->page = page;
        writer->valid = 0;
    }
    for (; writer->valid < offset + edit->size; writer->valid += PAGE_BYTES)
        if (!target_read(writer->target, page + writer->valid, writer->bytes + writer->valid,
                         PAGE_BYTES))
            return NULL;
    return writer->bytes + offset;
}

/* The addresses at which no thread may go on once the edit is made, or undone. */
static bool is_in_the_way(const Writer *writer, const FtEdit *edit, uint64_t pc) {
    if (edit->stage == FT_EDIT_ISLAND)
        return pc - edit->address < edit->size;
    return !writer->editing->undoes && edit->function && pc - edit->address - 1 < edit->size - 1u;
}

static bool clear_the_way(Writer *writer, const FtEdit *edit) {
    for (guint i = 0; i < writer->interruptions->len; i++)
        if (is_in_the_way(writer, edit, g_array_index(writer->interruptions, uint64_t, i)))
            return false;
    for (guint i = 0; i < writer->threads->len; i++) {
        Tracee *thread = writer->threads->pdata[i];
        uint64_t pc = tracee_next_pc(thread);
        /* If a handler makes its system call fail, it goes on after that instead. */
        if (pc == edit->address && is_in_the_way(writer, edit, tracee_pc(thread)) &&
            tracee_is_waiting(thread))
            return false;
        bool has_copy = edit->stage != FT_EDIT_ISLAND || writer->editing->undoes;
        if (is_in_the_way(writer, edit, pc) &&
            !(has_copy && tracee_move(thread, edit->elsewhere + (pc - edit->address))))
            return false;
    }
    return true;
}

static void carry_out(Writer *writer, const FtEdit *edit) {
    bool undoes = writer->editing->undoes;
    const uint8_t *before = undoes ? edit->patched : edit->original;
    const uint8_t *after = undoes ? edit->original : edit->patched;
    uint8_t *bytes = edit->size <= sizeof edit->patched ? bytes_of(writer, edit) : NULL;
    if (!bytes || memcmp(bytes, after, edit->size) == 0)
        return;
    bool is_import = edit->size == sizeof(uint64_t); /* the loader may have bound it meanwhile */
    if (memcmp(bytes, before, edit->size) != 0 || !clear_the_way(writer, edit)) {
        writer->has_left_any |= !is_import;
        writer->editing->functions_left += edit->function != 0;
        return;
    }
    memcpy(bytes, after, edit->size);
    size_t offset = (size_t)(bytes - writer->bytes);
    writer->changed_begin = writer->changed_end ? writer->changed_begin : offset;
    writer->changed_end = offset + edit->size;
}

/* A stage is begun only if all before it are complete. */
static FtEditsOutcome write_stages(Writer *writer, const FtEdit *edits, size_t count) {
    bool undoes = writer->editing->undoes;
    for (int step = 0; step < FT_EDIT_STAGES; step++) {
        if (writer->has_left_any && !undoes)
            return FT_EDITS_UNTOUCHED;
        int stage = undoes ? FT_EDIT_STAGES - 1 - step : step;
        if (writer->has_left_any && stage == FT_EDIT_ISLAND)
            break;
        for (const FtEdit *edit = edits; edit < edits + count; edit++)
            if (edit->stage == stage)
                carry_out(writer, edit);
        flush(writer);
    }
    return writer->has_left_any ? FT_EDITS_MOSTLY_MADE : FT_EDITS_MADE;
}

static FtEditsOutcome write_while_stopped(Session *session, GArray *others, const FtEdit *edits,
                                          size_t count) {
    g_autoptr(GPtrArray) threads = g_ptr_array_new();
    g_autoptr(GArray) interruptions = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    g_ptr_array_add(threads, &session->tracee);
    for (guint i = 0; i < others->len; i++)
        g_ptr_array_add(threads, &g_array_index(others, Tracee, i));
    for (guint i = 0; i < threads->len; i++)
        tracee_find_interruptions(threads->pdata[i], interruptions);
    Writer writer = {.target = session->tracee.target,
                     .editing = session->data,
                     .threads = threads,
                     .interruptions = interruptions};
    return write_stages(&writer, edits, count);
}

void edits_carry_out(Session *session, const uint64_t *arguments) {
    enum { MOST_EDITS = 1 << 24 };
    const Target *target = session->tracee.target;
    Editing *editing = session->data;
    size_t count = MIN(arguments[1], MOST_EDITS);
    g_autofree FtEdit *edits = g_new(FtEdit, count + 1);
    if (!target_read(target, arguments[0], edits, count * sizeof *edits))
        return;
    qsort(edits, count, sizeof *edits, compare_edits);

    g_autoptr(GArray) others = g_array_new(FALSE, FALSE, sizeof(Tracee));
    editing->stop = tracees_stop_all(others, target, session->tracee.tid);
    if (editing->stop == TRACEE_STOPPED)
        editing->outcome = write_while_stopped(session, others, edits, count);
    uint64_t outcome = editing->outcome;
    target_write(target, arguments[2], &outcome, sizeof outcome);
    for (guint i = 0; i < others->len; i++)
        tracee_release(&g_array_index(others, Tracee, i));
}
