/* What the views share: the frame around a report, and cells that mean the same in each. */
#ifndef OUTPUT_VIEWS_VIEW_H
#define OUTPUT_VIEWS_VIEW_H

#include "output/report.h"
#include "output/table.h"

/* Starts a view: in text with the heading, in JSON with the document, which it returns. */
Json *view_begin(const Report *report);
void view_end(const Report *report, Json *json);

/* The time that is 100%. */
static inline int64_t view_whole_ns(const Profile *profile) {
    return profile_node(profile, PROFILE_ROOT)->total_ns;
}

uint64_t view_call_count(const Profile *profile);
bool view_has_partial_calls(const Profile *profile);
uint64_t view_thread_count(const Profile *profile);

/* The set of Functions that the view's argument names. Fails if it names none. */
GHashTable *view_chosen_functions(const Report *report, GError **error);

/* The least time that --min-time and --min-percent let a row have. */
int64_t view_min_time_ns(const Report *report);

/* Whether the trace tells running from blocked and pre-empted time. */
bool view_knows_waits(const Profile *profile);

/* How to get CPU times, as the start of a sentence. */
const char *view_cpu_clock_advice(const Profile *profile);

/* The title of a column of blocked or pre-empted time, or NULL if waiting is at most 1% of all. */
const char *view_wait_title(const Report *report, const char *title);

/* Without context-switch records, time spent waiting for a CPU hides in the functions' own. This is
 * how much, or 0 if it is too little to mention. */
int64_t view_contention_ns(const Report *report);

/* The filters as options, "--focus parse --thread 12", or "". */
char *view_selection_text(const Selection *selection);

/* "Set aside 3 idle threads: ...", or NULL if none was. */
char *view_idle_text(const Report *report);

const char *view_source_name(FtSource source);

/* "thread 4012 (worker, serve)" and "process 4010 (./app -v)". */
char *view_thread_label(const Output *output, const ThreadInfo *thread);
char *view_process_label(const ProcessInfo *process);

/* "main > parse > next_token"; of a long stack, only its two ends. */
char *view_stack_text(const Output *output, const Function *const *frames, size_t count);

/* The marks that a table has used, and that its foot must explain. */
typedef struct {
    bool uncertain;
    bool sampled;
} Legend;

void view_share_cell(Table *table, int64_t ns, int64_t whole_ns);
void view_calls_cell(Table *table, const Function *function, uint64_t calls);
void view_known_time_cell(Table *table, int64_t ns); /* negative for unknown */
void view_self_cell(Table *table, int64_t self_ns, bool uncertain, Legend *legend);
void view_name_cell(Table *table, const char *before, const Function *function, const char *after,
                    Legend *legend);

bool view_is_uncertain(const Profile *profile, const Function *function, int64_t self_ns,
                       uint64_t calls);

/* What #2 means, if a name has shown it since the last call; or NULL. */
const char *view_take_names_legend(const Output *output);

/* These write text only. */
void view_legend(const Report *report, const Legend *legend);
void view_idle_lines(const Report *report);
void view_names_legend(const Output *output);
void view_open_frames(const Report *report); /* where threads stood when they ended */
void view_blank_line(const Output *output);
void view_note(const Output *output, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* "1 thread", "1,200 threads". `plural` may be NULL if it only adds an s. */
typedef struct {
    char text[64];
} Amount;
Amount view_amount(uint64_t count, const char *singular, const char *plural);

#endif
