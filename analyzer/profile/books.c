#include "profile/books.h"

#include "base/units.h"
#include "calls/excerpt.h"
#include "calls/thread_times.h"

/* How far honest measurements differ. */
enum {
    LEAST_NS = 10000000,
    LIFETIME_PERCENT = 2,
    CPU_PERCENT = 10,       /* interrupts, and a hypervisor, take time that only one clock counts */
    NS_PER_SWITCH = 20000,  /* the two clocks start and stop at different points of one */
    NS_PER_THREAD = 500000, /* it runs before it is first recorded, and after it is last */
    SAMPLES_HELD = 8,       /* time that was waiting for a sample when the process ended */
};

typedef struct {
    double ns_in[FT_STATE_PREEMPTED + 1];
    double switches;
} Sums;

static double ns_of(const Thread *thread, uint64_t ticks) {
    return (double)ticks * thread->process->trace->clock.ns_per_tick;
}

static Sums sum_up(const Thread *thread, const Tally *tally) {
    Sums sums = {0};
    for (uint32_t i = 0; i < tally->count; i++) {
        const TreeNode *node = &tally->nodes[i];
        FtEventKind kind = ft_code_kind(node->code);
        FtState state =
            kind == FT_STATE ? state_from_operand(node->code & FT_OPERAND_MASK) : FT_STATE_RUNNING;
        if (kind == FT_ENTER || kind == FT_STATE)
            sums.ns_in[state] += ns_of(thread, node->ticks);
        if (state == FT_STATE_BLOCKED || state == FT_STATE_PREEMPTED)
            sums.switches += (double)node->count;
    }
    return sums;
}

/* Losses and damage have warnings of their own. */
static bool can_check(const Thread *thread, const Selection *selection) {
    Trace *trace = thread->process->trace;
    const Stream *stream = thread->stream;
    return !selection_has_window(selection) && !thread->process->info.running &&
           !thread->times.was_followed && !trace_lost_events(trace) &&
           !trace_damaged_bytes(trace) && !trace->failed_reads && stream->chunks->len &&
           stream_chunk(stream, stream->chunks->len - 1)->header.sequence < stream->chunks->len;
}

static int64_t beyond(double ns, double tolerance_ns) {
    return ns > tolerance_ns ? (int64_t)MIN(ns, (double)MAX_NS) : 0;
}

static double slack_ns(const Thread *thread) {
    FtSource source = thread_time_source(thread);
    const FtSamplingRecord *sampling = &thread->process->time_sampling;
    double period_ns = source == sampling->source ? (double)sampling->period_ns : LEAST_NS;
    return LEAST_NS + SAMPLES_HELD * period_ns + (double)thread->info.merged * NS_PER_THREAD;
}

/* The tracer may have run or waited, so its time can stand on either side. */
static void check_cpu_clock(Thread *thread, const Sums *sums, double running_ns) {
    const ThreadTimes *times = &thread->times;
    double cpu_ns = (double)thread->info.cpu_ns;
    double tolerance_ns =
        slack_ns(thread) + cpu_ns * CPU_PERCENT / 100 + sums->switches * NS_PER_SWITCH;
    double unknown_ns = ns_of(thread, times->unknown_ticks);
    /* It may have gone on after the clock was last read. */
    double late_ns =
        ns_of(thread, MAX(times->tail_ticks, times->described_ticks) - times->described_ticks);
    Books *books = &thread->books;
    books->missing_cpu_ns =
        beyond(cpu_ns - running_ns - sums->ns_in[FT_STATE_TRACER] - unknown_ns, tolerance_ns);
    if (thread_has_switches(thread))
        books->excess_cpu_ns = beyond(running_ns - late_ns - cpu_ns, tolerance_ns);
    if (books->excess_cpu_ns)
        books->true_share = (cpu_ns + late_ns) / running_ns;
}

void books_check(Thread *thread, const Tally *tally, const Selection *selection) {
    Books *books = &thread->books;
    *books = (Books){.true_share = 1};
    thread->info.unexplained_ns = 0;
    if (!can_check(thread, selection))
        return;
    Sums sums = sum_up(thread, tally);
    double unknown_ns = ns_of(thread, thread->times.unknown_ticks);
    double running_ns = sums.ns_in[FT_STATE_RUNNING] - (selection->cpu_clock ? 0 : unknown_ns);
    double booked_ns = running_ns + unknown_ns + sums.ns_in[FT_STATE_TRACER] +
                       sums.ns_in[FT_STATE_BLOCKED] + sums.ns_in[FT_STATE_PREEMPTED];
    double lifetime_ns = ns_of(thread, thread_lifetime_ticks(thread));
    double tolerance_ns = slack_ns(thread) + lifetime_ns * LIFETIME_PERCENT / 100;
    books->unbooked_ns = beyond(lifetime_ns - booked_ns, tolerance_ns);
    books->unknown_tail_ns = beyond(unknown_ns, LEAST_NS);
    if (thread->info.cpu_ns >= 0)
        check_cpu_clock(thread, &sums, running_ns);
    thread->info.unexplained_ns = MIN(MAX(books->unbooked_ns, books->missing_cpu_ns) +
                                          books->excess_cpu_ns + books->unknown_tail_ns,
                                      MAX_NS);
}

static int64_t unseen_cpu_ns(const Process *process) {
    const FtCpuRecord *cpu = &process->cpu;
    if (!process->address_sampling.source)
        return 0; /* nothing was promised of threads that make no traced call */
    return beyond((double)cpu->process_ns - (double)cpu->threads_ns,
                  LEAST_NS + (double)cpu->process_ns * LIFETIME_PERCENT / 100 +
                      (double)cpu->thread_count * NS_PER_THREAD);
}

/* ---- Warnings ---- */

typedef struct {
    size_t offset; /* in Books */
    const char *meaning;
} Finding;

static const Finding findings[] = {
    {offsetof(Books, unbooked_ns),
     "no function, wait or work of the tracer's accounts for that much of the lifetime, so some "
     "times are too low"},
    {offsetof(Books, missing_cpu_ns),
     "the kernel's CPU clock shows that much more running than the trace does, so some running "
     "counts as waiting, or not at all"},
    {offsetof(Books, excess_cpu_ns),
     "the trace shows that much more running than the kernel's CPU clock does. Some waits went "
     "unseen, or a hypervisor took the CPU away; --clock cpu scales times down to the CPU clock"},
    {offsetof(Books, unknown_tail_ns),
     "the process ended without saying whether that last stretch was running or waiting. It counts "
     "for the frames that were open, but not with --clock cpu"},
};

static void warn_of_finding(Profile *profile, const GPtrArray *threads, const Finding *finding) {
    const Thread *worst = NULL;
    int64_t sum_ns = 0, most_ns = 0;
    guint count = 0;
    for (guint i = 0; i < threads->len; i++) {
        const Thread *thread = threads->pdata[i];
        int64_t ns = G_STRUCT_MEMBER(int64_t, &thread->books, finding->offset);
        sum_ns = MIN(sum_ns + ns, MAX_NS);
        count += ns > 0;
        worst = ns > most_ns ? thread : worst;
        most_ns = MAX(most_ns, ns);
    }
    if (!worst)
        return;
    g_autofree char *others =
        count > 1 ? g_strdup_printf(" and %s more", format_count(count - 1).text) : g_strdup("");
    g_ptr_array_add(profile->warnings,
                    g_strdup_printf("%s is unexplained in thread %u (%s)%s: %s.",
                                    format_duration(sum_ns).text, worst->info.tid, worst->info.name,
                                    others, finding->meaning));
}

static void warn_of_unseen_threads(Profile *profile, const GPtrArray *threads) {
    g_autoptr(GHashTable) counted = g_hash_table_new(NULL, NULL);
    int64_t *sum_ns = &profile->run.unseen_cpu_ns;
    for (guint i = 0; i < threads->len; i++) {
        Process *process = ((const Thread *)threads->pdata[i])->process;
        if (g_hash_table_add(counted, process))
            *sum_ns = MIN(*sum_ns + unseen_cpu_ns(process), MAX_NS);
    }
    if (*sum_ns)
        g_ptr_array_add(
            profile->warnings,
            g_strdup_printf("%s of CPU time went unseen, and is in no row: it was used by threads "
                            "that were not sampled, such as those that the C library starts for "
                            "itself or that come from clone().",
                            format_duration(*sum_ns).text));
}

void books_warn(Profile *profile, const GPtrArray *threads) {
    for (size_t i = 0; i < G_N_ELEMENTS(findings); i++)
        warn_of_finding(profile, threads, &findings[i]);
    warn_of_unseen_threads(profile, threads);
}
